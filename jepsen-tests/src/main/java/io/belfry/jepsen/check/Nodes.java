package io.belfry.jepsen.check;

import io.belfry.jepsen.history.History;
import io.belfry.jepsen.history.NodeExit;
import io.belfry.jepsen.history.ReplicaState;
import java.util.List;
import java.util.regex.Pattern;

/** Checks what was seen of the nodes themselves. */
final class Nodes {
  /** The one remedy that the harness knows. After a full disk, it makes room first. */
  private static final String ADVICE = "start the node again";

  /** What harm to a disk can cause. Any other stop is a bug, even on a harmed node. */
  private static final Pattern DISK_TROUBLE =
      Pattern.compile("is damaged|No space left|the state database failed");

  private Nodes() {}

  static void checkReplicas(History history, List<Violation> found) {
    List<ReplicaState> replicas = history.replicas();
    if (replicas.size() < 2 || replicas.stream().anyMatch(state -> state.digest().isEmpty())) {
      found.add(Violation.of("the replicas' end states could not all be read: " + replicas));
    } else if (replicas.stream().map(ReplicaState::appliedIndex).distinct().count() > 1) {
      found.add(Violation.of("the replicas did not reach the same index: " + replicas));
    } else if (replicas.stream().map(ReplicaState::digest).distinct().count() > 1) {
      found.add(Violation.of("the replicas differ at the same index: " + replicas));
    }
  }

  static void checkExits(History history, List<Violation> found) {
    for (NodeExit exit : history.exits()) {
      String what =
          "%s stopped at %.1f s with status %d"
              .formatted(exit.node(), exit.timeUs() / 1e6, exit.status());
      if (!exit.damaged()) {
        found.add(Violation.of(what + " though its disk was sound: " + exit.lastWords()));
      } else if (exit.status() == 0 || !exit.lastWords().contains(ADVICE)) {
        found.add(Violation.of(what + " and did not say what to do: " + exit.lastWords()));
      } else if (!DISK_TROUBLE.matcher(exit.lastWords()).find()) {
        found.add(Violation.of(what + " for a cause that no fault explains: " + exit.lastWords()));
      }
    }
  }
}
