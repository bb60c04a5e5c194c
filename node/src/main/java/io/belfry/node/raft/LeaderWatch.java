package io.belfry.node.raft;

import com.alipay.sofa.jraft.core.NodeImpl;
import com.alipay.sofa.jraft.util.Utils;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;

/**
 * Gives up sooner on a silent leader whose link has broken, as it does when its process dies. JRaft
 * then holds its usual pre-vote, so a majority must have given up too. It offers no way in but
 * reflection: its election time-out also paces heartbeats and votes.
 */
final class LeaderWatch {
  private static final VarHandle HEARD_MS = heardMs();

  private final NodeImpl node;
  private final long timeoutMs;

  /** One and a half heartbeats, so that a leader which still gets through is never given up. */
  private final long patienceMs;

  LeaderWatch(NodeImpl node, Duration electionTimeout) {
    this.node = node;
    this.timeoutMs = electionTimeout.toMillis();
    this.patienceMs = timeoutMs * 3 / (2 * Jraft.HEARTBEATS_PER_TIMEOUT);
  }

  /** To be called again and again while this node's link to its leader is down. */
  void linkIsDown() {
    long heardMs = (long) HEARD_MS.getVolatile(node);
    long silentMs = Utils.monotonicMs() - heardMs;
    if (silentMs > patienceMs && silentMs < timeoutMs) {
      HEARD_MS.compareAndSet(node, heardMs, heardMs - timeoutMs);
    }
  }

  private static VarHandle heardMs() {
    try {
      return MethodHandles.privateLookupIn(NodeImpl.class, MethodHandles.lookup())
          .findVarHandle(NodeImpl.class, "lastLeaderTimestamp", long.class);
    } catch (ReflectiveOperationException e) {
      throw JraftPools.otherRelease(e);
    }
  }
}
