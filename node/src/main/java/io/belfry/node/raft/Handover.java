package io.belfry.node.raft;

import com.alipay.sofa.jraft.Node;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Passes the leadership to a member that votes and has a good clock. One thread calls it. */
final class Handover {
  private static final Logger log = LoggerFactory.getLogger(Handover.class);

  /** When all clocks step together, new reports restore the leader's trust within this time. */
  private static final long PATIENCE_NANOS = Duration.ofMillis(250).toNanos();

  private final Node node;
  private final Peers peers;
  private final Duration electionTimeout;
  private long fitNanos = System.nanoTime();

  Handover(Node node, Peers peers, Duration electionTimeout) {
    this.node = node;
    this.peers = peers;
    this.electionTimeout = electionTimeout;
  }

  /** Hands over once this node has been unfit to lead for a while, for the reason given. */
  void tick(Optional<String> unfit) {
    long nowNanos = System.nanoTime();
    if (unfit.isEmpty()) {
      fitNanos = nowNanos;
    } else if (nowNanos - fitNanos > PATIENCE_NANOS
        && start(nowNanos - 2 * PATIENCE_NANOS, unfit.get())) {
      fitNanos = nowNanos;
    }
  }

  /** Hands over if anyone can take over, and waits a while for that to succeed. */
  void beforeStop(BooleanSupplier anotherLeads) {
    long askedNanos = System.nanoTime();
    peers.askAll();
    Threads.await(electionTimeout.dividedBy(2), () -> peers.allHeardSince(askedNanos));
    if (start(askedNanos, "this node is stopping")) {
      Threads.await(electionTimeout.multipliedBy(2), anotherLeads);
    }
  }

  private boolean start(long heardSinceNanos, String reason) {
    Optional<String> successor = peers.successor(heardSinceNanos);
    if (successor.isEmpty() || !node.transferLeadershipTo(Jraft.peerId(successor.get())).isOk()) {
      return false;
    }
    log.info("Handing the leadership to {}, because {}.", successor.get(), reason);
    return true;
  }
}
