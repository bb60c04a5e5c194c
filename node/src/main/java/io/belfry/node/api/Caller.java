package io.belfry.node.api;

import io.grpc.Deadline;
import org.jspecify.annotations.Nullable;

/**
 * A transport's end of one call. It is told one thing, on the call's {@link Lane}: the answer or
 * the failure. With that comes the leader's client address, if it was another node that decided.
 */
interface Caller<R> {
  @Nullable Deadline deadline();

  /** Whether the caller is a follower, which does the waiting and retrying itself. */
  boolean isPeer();

  void answer(R response, @Nullable String leaderAddress);

  void fail(Failure failure, @Nullable String leaderAddress);
}
