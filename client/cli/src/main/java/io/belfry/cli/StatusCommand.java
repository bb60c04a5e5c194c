package io.belfry.cli;

import io.belfry.cli.text.Json;
import io.belfry.cli.text.Table;
import io.belfry.client.Belfry;
import io.belfry.client.BelfryException;
import io.belfry.client.ClusterStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;

@Command(
    description = {
      "Show the cluster's nodes and its leader.",
      "Each node is asked for its own view. The exit code is 4 if there is no leader."
    },
    footer = {"  belfry status", "  belfry status --json | jq -r .leader_id"})
final class StatusCommand extends Action {
  private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(2);

  StatusCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() {
    ClusterStatus cluster = session.client().cluster();
    List<CompletableFuture<Optional<ClusterStatus>>> probes =
        cluster.members().stream().map(member -> probe(member, cluster)).toList();

    Table table = Table.headed(shell::say, "NODE", "ADDRESS", "ROLE", "TERM", "APPLIED");
    List<Json> members = new ArrayList<>();
    for (int i = 0; i < probes.size(); i++) {
      ClusterStatus.Member member = cluster.members().get(i);
      Optional<ClusterStatus> view = probes.get(i).join();
      String role = view.map(StatusCommand::role).orElse("unreachable");
      Optional<Object> term = view.map(ClusterStatus::term);
      Optional<Object> applied = view.map(ClusterStatus::appliedIndex);
      table.add(List.of(member.id(), member.address(), role, term.orElse(""), applied.orElse("")));
      members.add(
          new Json()
              .with("id", member.id())
              .with("address", member.address())
              .with("role", role)
              .with("term", term)
              .with("applied_index", applied));
    }
    if (session.json) {
      shell.say(
          new Json()
              .with("node_id", cluster.nodeId())
              .with("leader_id", cluster.leaderId())
              .with("term", cluster.term())
              .with("applied_index", cluster.appliedIndex())
              .with("members", members)
              .toString());
    } else {
      table.flush();
    }
    if (cluster.leaderId().isEmpty()) {
      shell.warn(cluster.nodeId() + " knows of no leader; a majority of the nodes must be up");
      return Exit.UNAVAILABLE;
    }
    return Exit.OK;
  }

  private CompletableFuture<Optional<ClusterStatus>> probe(
      ClusterStatus.Member member, ClusterStatus known) {
    if (member.id().equals(known.nodeId())) {
      return CompletableFuture.completedFuture(Optional.of(known));
    }
    return CompletableFuture.supplyAsync(
        () -> {
          try (Belfry node = session.connect(member.address(), PROBE_TIMEOUT)) {
            return Optional.of(node.cluster()).filter(view -> view.nodeId().equals(member.id()));
          } catch (BelfryException | IllegalArgumentException e) {
            return Optional.empty();
          }
        },
        task -> new Thread(task, "belfry-status").start());
  }

  private static String role(ClusterStatus view) {
    return view.leaderId()
        .map(leader -> leader.equals(view.nodeId()) ? "leader" : "follower")
        .orElse("waiting");
  }
}
