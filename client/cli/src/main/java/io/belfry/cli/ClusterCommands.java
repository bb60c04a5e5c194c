package io.belfry.cli;

import static io.belfry.v1.MemberStatus.Role.ROLE_FOLLOWER;
import static io.belfry.v1.MemberStatus.Role.ROLE_JOINING;

import io.belfry.cli.text.Durations;
import io.belfry.cli.text.Json;
import io.belfry.cli.text.Table;
import io.belfry.v1.AddMemberRequest;
import io.belfry.v1.MemberStatus;
import io.belfry.v1.RemoveMemberRequest;
import io.belfry.v1.TransferLeaderRequest;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "List, add or remove the cluster's nodes, or move its leadership.",
    synopsisSubcommandLabel = "COMMAND",
    footer = {"  belfry cluster list", "  belfry cluster remove node-2"})
record ClusterCommands(Session session) implements Action.Group {
  @Override
  public List<Action> actions() {
    return List.of(
        new ListMembers(session), new Add(session), new Remove(session), new Transfer(session));
  }

  private static Optional<MemberStatus> find(List<MemberStatus> members, String id) {
    return members.stream().filter(member -> member.getId().equals(id)).findAny();
  }

  private static Failure noMember(String id, List<MemberStatus> members) {
    List<String> ids = members.stream().map(MemberStatus::getId).toList();
    return new Failure(
        Exit.NOT_FOUND, id + " is not a member; the members are " + String.join(", ", ids));
  }

  private static String role(MemberStatus member) {
    return switch (member.getRole()) {
      case ROLE_LEADER -> "leader";
      case ROLE_FOLLOWER -> "follower";
      case ROLE_JOINING -> "joining";
      default -> "unknown";
    };
  }

  private static Json json(List<MemberStatus> members) {
    return new Json().with("members", members.stream().map(ClusterCommands::json).toList());
  }

  private static Json json(MemberStatus member) {
    return new Json()
        .with("id", member.getId())
        .with("role", role(member))
        .with("peer_address", member.getPeerAddress())
        .with("client_address", member.getClientAddress())
        .with("reachable", member.getReachable())
        .with("entries_behind", member.getEntriesBehind())
        .with("problem", Optional.of(member.getProblem()).filter(text -> !text.isEmpty()));
  }

  private static String tolerance(List<MemberStatus> members) {
    long voters = members.stream().filter(member -> member.getRole() != ROLE_JOINING).count();
    long spare = (voters - 1) / 2;
    return voters == 1
        ? "The cluster has one voter."
        : "The cluster has %d voters, of which %s may fail."
            .formatted(voters, spare == 0 ? "none" : spare);
  }

  @Command(
      name = "list",
      description = {
        "List the members as the leader sees them.",
        "BEHIND counts log entries. Without a leader, use belfry status."
      },
      footer = "  belfry cluster list")
  static final class ListMembers extends Action {
    ListMembers(Session session) {
      super(session);
    }

    @Override
    Exit run() {
      List<MemberStatus> members;
      try (MembershipCaller cluster = new MembershipCaller(session)) {
        members = cluster.list();
      }
      if (session.json) {
        shell.say(json(members).toString());
        return Exit.OK;
      }
      Table table =
          Table.headed(
              shell::say, "NODE", "ROLE", "PEER ADDRESS", "CLIENT ADDRESS", "BEHIND", "PROBLEM");
      for (MemberStatus member : members) {
        table.add(
            List.of(
                member.getId(),
                role(member),
                member.getPeerAddress(),
                member.getClientAddress(),
                member.getEntriesBehind(),
                member.getProblem()));
      }
      table.flush();
      return Exit.OK;
    }
  }

  @Command(
      name = "add",
      description = {
        "Add a node that is running with join = true.",
        "It copies the data and then votes, even if this command is interrupted."
      },
      footer = "  belfry cluster add node-4 --peer-address db4:7411 --client-address db4:7401")
  static final class Add extends Action {
    private static final Duration POLL = Duration.ofMillis(200);
    private static final Duration PROGRESS_INTERVAL = Duration.ofSeconds(10);

    @Parameters(index = "0", paramLabel = "NODE", description = "Its node-id.")
    String id = "";

    @Option(
        names = "--peer-address",
        required = true,
        paramLabel = "HOST:PORT",
        description = "Where the other members reach it.")
    String peerAddress = "";

    @Option(
        names = "--client-address",
        required = true,
        paramLabel = "HOST:PORT",
        description = "Where clients reach it.")
    String clientAddress = "";

    @Option(
        names = "--wait",
        paramLabel = "DURATION",
        description = "How long to wait for it to vote; 0s not to wait. Default: 1h.")
    Duration wait = Duration.ofHours(1);

    Add(Session session) {
      super(session);
    }

    @Override
    Exit run() {
      AddMemberRequest request =
          AddMemberRequest.newBuilder()
              .setId(id)
              .setPeerAddress(peerAddress)
              .setClientAddress(clientAddress)
              .build();
      try (MembershipCaller cluster = new MembershipCaller(session)) {
        List<MemberStatus> members = cluster.change(it -> it.addMember(request)).getMembersList();
        if (members.size() == 2) {
          shell.warn(
              "set join = true on the first node too; if it lost its data, it would otherwise found"
                  + " a second cluster");
        }
        long startNanos = System.nanoTime();
        Duration nextProgress = PROGRESS_INTERVAL;
        while (newcomer(members).getRole() == ROLE_JOINING) {
          Duration waited = Duration.ofNanos(System.nanoTime() - startNanos);
          if (wait.isZero()) {
            session.report(json(members), id + " is joining; belfry cluster list shows how far.");
            return Exit.OK;
          }
          if (waited.compareTo(wait) > 0) {
            throw stillJoining("after " + Durations.format(wait) + ", " + progress(members));
          }
          if (waited.compareTo(nextProgress) > 0) {
            nextProgress = waited.plus(PROGRESS_INTERVAL);
            shell.warn(progress(members));
          }
          MembershipCaller.pause(POLL);
          members = poll(cluster);
        }
        session.report(json(members), id + " votes. " + tolerance(members));
        return Exit.OK;
      }
    }

    private List<MemberStatus> poll(MembershipCaller cluster) {
      try {
        return cluster.list();
      } catch (RuntimeException e) {
        throw stillJoining(
            "cannot follow the progress of " + id + ": " + Failure.of(e).getMessage());
      }
    }

    private Failure stillJoining(String why) {
      return new Failure(
          Exit.UNKNOWN, why + "; it goes on joining, unless belfry cluster remove gives it up");
    }

    private MemberStatus newcomer(List<MemberStatus> members) {
      return find(members, id)
          .orElseThrow(() -> new Failure(Exit.FAILED, id + " was removed while it was joining"));
    }

    private String progress(List<MemberStatus> members) {
      MemberStatus member = newcomer(members);
      return "%s is %d entries behind%s"
          .formatted(
              id,
              member.getEntriesBehind(),
              member.getProblem().isEmpty() ? "" : " (" + member.getProblem() + ")");
    }
  }

  @Command(
      name = "remove",
      description = {
        "Remove a node, dead or alive, or give up on one that is joining.",
        "It is refused if the others would be left without a working majority."
      },
      footer = "  belfry cluster remove node-2")
  static final class Remove extends Action {
    @Parameters(index = "0", paramLabel = "NODE", description = "Its node-id.")
    String id = "";

    Remove(Session session) {
      super(session);
    }

    @Override
    Exit run() {
      try (MembershipCaller cluster = new MembershipCaller(session)) {
        List<MemberStatus> before = cluster.list();
        if (find(before, id).isEmpty()) {
          session.report(json(before), "Nothing to do: " + noMember(id, before).getMessage() + ".");
          return Exit.OK;
        }
        RemoveMemberRequest request = RemoveMemberRequest.newBuilder().setId(id).build();
        List<MemberStatus> members =
            cluster.change(it -> it.removeMember(request)).getMembersList();
        session.report(json(members), "Removed " + id + ". " + tolerance(members));
        return Exit.OK;
      }
    }
  }

  @Command(
      name = "transfer-leader",
      description = "Make another node the leader.",
      footer = {"  belfry cluster transfer-leader", "  belfry cluster transfer-leader node-3"})
  static final class Transfer extends Action {
    @Parameters(
        index = "0",
        arity = "0..1",
        paramLabel = "NODE",
        description = "The new leader. Default: the follower that is least behind.")
    @Nullable String id;

    Transfer(Session session) {
      super(session);
    }

    @Override
    Exit run() {
      try (MembershipCaller cluster = new MembershipCaller(session)) {
        String target = choose(cluster.list());
        TransferLeaderRequest request = TransferLeaderRequest.newBuilder().setId(target).build();
        var unused = cluster.change(it -> it.transferLeader(request));
        session.report(new Json().with("leader_id", target), target + " leads.");
        return Exit.OK;
      }
    }

    private String choose(List<MemberStatus> members) {
      String named = id;
      if (named != null) {
        return find(members, named).orElseThrow(() -> noMember(named, members)).getId();
      }
      return members.stream()
          .filter(member -> member.getRole() == ROLE_FOLLOWER && member.getProblem().isEmpty())
          .min(Comparator.comparingLong(MemberStatus::getEntriesBehind))
          .orElseThrow(
              () -> new Failure(Exit.FAILED, "no follower is fit to lead; see belfry cluster list"))
          .getId();
    }
  }
}
