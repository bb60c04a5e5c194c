package io.belfry.node.raft;

import com.alipay.sofa.jraft.Node;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Passes the leadership to a member that votes and has a good clock. One thread calls {@link
 * #tick}, and any may call the rest.
 */
final class Handover {
  private static final Logger log = LoggerFactory.getLogger(Handover.class);

  /** When all clocks step together, new reports restore the leader's trust within this time. */
  private static final long PATIENCE_NANOS = Duration.ofMillis(200).toNanos();

  /** A successor must have answered a question that was put this lately. */
  private static final long FRESH_NANOS = Duration.ofMillis(500).toNanos();

  private final Node node;
  private final Peers peers;
  private final Supplier<Optional<String>> leaderId;
  private final String self;
  private final Duration electionTimeout;
  private boolean wasUnfit;
  private long patientSinceNanos;

  Handover(Node node, Peers peers, Supplier<Optional<String>> leaderId, RaftSettings settings) {
    this.node = node;
    this.peers = peers;
    this.leaderId = leaderId;
    this.self = settings.nodeId();
    this.electionTimeout = settings.tuning().electionTimeout();
  }

  /** Hands over once this node has been seen unfit to lead for a while, for the reason given. */
  void tick(Optional<String> unfit) {
    long nowNanos = System.nanoTime();
    if (unfit.isEmpty() || !wasUnfit) {
      wasUnfit = unfit.isPresent();
      patientSinceNanos = nowNanos;
    } else if (nowNanos - patientSinceNanos > PATIENCE_NANOS
        && peers
            .successor(nowNanos - FRESH_NANOS)
            .filter(id -> start(id, unfit.get()))
            .isPresent()) {
      patientSinceNanos = nowNanos;
    }
  }

  /** Asks the others, and names the one that could take over soonest. */
  Optional<String> chooseSuccessor() {
    return peers.successor(peers.askAndWait(electionTimeout.dividedBy(2)));
  }

  /** Hands over, and says whether another member has taken the lead within a while. */
  boolean to(String successor, String reason) {
    return start(successor, reason)
        && Threads.await(
            electionTimeout.multipliedBy(2),
            () -> leaderId.get().filter(id -> !id.equals(self)).isPresent());
  }

  private boolean start(String successor, String reason) {
    if (!node.transferLeadershipTo(Jraft.peerId(successor)).isOk()) {
      return false;
    }
    log.info("Handing the leadership to {}, because {}.", successor, reason);
    return true;
  }
}
