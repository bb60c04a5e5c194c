package io.belfry.node.raft;

import com.alipay.sofa.jraft.core.NodeImpl;
import com.alipay.sofa.jraft.entity.PeerId;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.function.Predicate;

/**
 * Ends the election time-out early for a silent leader whose link stays down, as it does when its
 * process has died. JRaft then holds its usual pre-vote, so a majority must have lost the leader.
 * One thread calls it.
 *
 * <p>It needs reflection: JRaft's setting also paces heartbeats and votes, and asking it for the
 * leader takes a lock that it holds while it syncs a vote.
 */
final class LeaderWatch {
  static final VarHandle LEADER = JraftFields.open(NodeImpl.class, "leaderId");
  static final VarHandle HEARD_MS = JraftFields.open(NodeImpl.class, "lastLeaderTimestamp");

  private final NodeImpl node;
  private final Predicate<String> isDown;
  private final long timeoutMs;

  /** A link that was only reset is back within this, and a resting leader's next heartbeat due. */
  private final long patienceMs;

  /** The leader whose link was down at the last tick, or empty. */
  private String unlinked = "";

  private long unlinkedSinceMs;

  LeaderWatch(NodeImpl node, Duration electionTimeout, Predicate<String> isDown) {
    this.node = node;
    this.isDown = isDown;
    this.timeoutMs = electionTimeout.toMillis();
    this.patienceMs = timeoutMs * 3 / (2 * Jraft.HEARTBEATS_PER_TIMEOUT);
  }

  /** Takes the time by JRaft's monotonic clock. */
  void tick(long nowMs) {
    long heardMs = (long) HEARD_MS.getVolatile(node);
    PeerId peer = (PeerId) LEADER.getVolatile(node);
    String leader = Jraft.memberId(peer.getEndpoint());
    if (!isDown.test(leader)) {
      unlinked = "";
    } else if (!leader.equals(unlinked)) {
      unlinked = leader;
      unlinkedSinceMs = nowMs;
    } else if (nowMs - Math.max(heardMs, unlinkedSinceMs) > patienceMs) {
      HEARD_MS.compareAndSet(node, heardMs, nowMs - timeoutMs);
    }
  }
}
