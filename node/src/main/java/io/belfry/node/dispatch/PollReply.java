package io.belfry.node.dispatch;

import io.belfry.node.model.Leased;

/** Where a poll's one answer goes. */
interface PollReply {
  /** The leases have committed. */
  void deliver(Leased leased);

  /** The wait is over, and nothing was leased. */
  void empty();

  void fail(Throwable cause);
}
