package io.belfry.cli;

import io.belfry.cli.text.Json;
import io.belfry.cli.text.Table;
import io.belfry.client.ClusterStatus;
import io.belfry.v1.AdminGrpc;
import io.belfry.v1.GetClusterRequest;
import io.belfry.v1.GetClusterResponse;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;

@Command(
    description = {
      "Show the cluster's nodes and its leader.",
      "Each node is asked for its own view. The exit code is 4 if there is no leader."
    },
    footer = {"  belfry status", "  belfry status --json | jq -r .leader_id"})
final class StatusCommand extends Action {
  private static final long PROBE_SECONDS = 2;

  StatusCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() {
    ClusterStatus cluster = session.client().cluster();
    List<CompletableFuture<Optional<GetClusterResponse>>> probes =
        cluster.members().stream()
            .map(
                member ->
                    CompletableFuture.supplyAsync(
                        () -> probe(member), task -> new Thread(task).start()))
            .toList();

    Table table = Table.headed(shell::say, "NODE", "ADDRESS", "ROLE", "TERM", "APPLIED");
    List<Json> members = new ArrayList<>();
    for (int i = 0; i < probes.size(); i++) {
      ClusterStatus.Member member = cluster.members().get(i);
      Optional<GetClusterResponse> view = probes.get(i).join();
      String role = view.map(StatusCommand::role).orElse("unreachable");
      Optional<Object> term = view.map(GetClusterResponse::getTerm);
      Optional<Object> applied = view.map(GetClusterResponse::getAppliedIndex);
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

  /** Asks one node. The client will not do for that, as it moves its calls to the leader. */
  private Optional<GetClusterResponse> probe(ClusterStatus.Member member) {
    ManagedChannel channel = session.channel(member.address());
    try {
      return Optional.of(
              AdminGrpc.newBlockingStub(channel)
                  .withDeadlineAfter(PROBE_SECONDS, TimeUnit.SECONDS)
                  .getCluster(GetClusterRequest.getDefaultInstance()))
          .filter(view -> view.getNodeId().equals(member.id()));
    } catch (StatusRuntimeException e) {
      return Optional.empty();
    } finally {
      channel.shutdownNow();
    }
  }

  private static String role(GetClusterResponse view) {
    if (view.getLeaderId().isEmpty()) {
      return "waiting";
    }
    return view.getLeaderId().equals(view.getNodeId()) ? "leader" : "follower";
  }
}
