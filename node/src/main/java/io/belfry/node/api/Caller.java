package io.belfry.node.api;

import io.grpc.Deadline;
import org.jspecify.annotations.Nullable;

/**
 * A transport's end of one call. It is told one thing, on the call's {@link Lane}: the answer or
 * the failure. With that comes the leader's client address, if it was another node that decided.
 */
interface Caller<R> {
  /** For a call that the node makes of itself, and whose outcome does not matter. */
  static <R> Caller<R> nobody(Access onBehalfOf) {
    return new Caller<>() {
      @Override
      public Access access() {
        return onBehalfOf;
      }

      @Override
      public @Nullable Deadline deadline() {
        return null;
      }

      @Override
      public boolean isPeer() {
        return false;
      }

      @Override
      public boolean answer(R response, @Nullable String leaderAddress) {
        return true;
      }

      @Override
      public void fail(Failure failure, @Nullable String leaderAddress) {}
    };
  }

  Access access();

  @Nullable Deadline deadline();

  /** Whether the caller is a follower, which does the waiting and retrying itself. */
  boolean isPeer();

  /** Returns false if the response could not be passed on. */
  boolean answer(R response, @Nullable String leaderAddress);

  void fail(Failure failure, @Nullable String leaderAddress);
}
