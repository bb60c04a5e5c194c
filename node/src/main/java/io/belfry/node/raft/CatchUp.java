package io.belfry.node.raft;

import com.alipay.sofa.jraft.core.NodeImpl;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Steers JRaft's {@code addPeer}, which replicates to a node until it is within a margin of the
 * leader's log and then makes it a voter. JRaft's learners will not do: one cannot be promoted, and
 * a node that restarts as one has no election timer.
 *
 * <p>The margin cannot be met until {@link #admit} is called. Otherwise a node could become a voter
 * while its {@link VoteGuard} still withholds its vote, and a cluster that grows from one to two
 * would have no way to elect the leader that it needs to catch up with.
 *
 * <p>One thread steers, and any may ask.
 */
final class CatchUp {
  private static final int MARGIN_ENTRIES = 64;

  private final NodeImpl node;
  private volatile @Nullable String running;
  private volatile @Nullable String cutOff;
  private volatile boolean admitted;

  CatchUp(NodeImpl node) {
    this.node = node;
  }

  /** JRaft asks for this once in each election time-out. */
  int marginEntries() {
    return admitted ? MARGIN_ENTRIES : Integer.MIN_VALUE;
  }

  boolean isCutOff(String memberId) {
    return memberId.equals(cutOff);
  }

  boolean isRunning() {
    return running != null;
  }

  /** It ends when the node votes, falls silent, or this node stops leading. */
  void start(String memberId) {
    admitted = false;
    running = memberId;
    try {
      node.addPeer(Jraft.peerId(memberId), status -> running = null);
    } catch (IllegalArgumentException votesAlready) {
      running = null;
    }
  }

  void admit(boolean admitted) {
    this.admitted = admitted;
  }

  /**
   * Ends it, since JRaft allows no other change and no handover meanwhile, and says whether that
   * worked in time. JRaft offers no way but to make the node seem silent.
   */
  boolean end(Duration limit) {
    admitted = false;
    try {
      return Threads.await(
          limit,
          () -> {
            String id = running;
            // Once the node is in the configuration, the change needs it to finish.
            cutOff = id == null || node.getCurrentConf().contains(Jraft.peerId(id)) ? null : id;
            return id == null;
          });
    } finally {
      cutOff = null;
    }
  }
}
