package io.belfry.client;

import org.jspecify.annotations.Nullable;

/**
 * The calls that the {@link Outbox} has to time out, earliest first. All calls have the same
 * time-out, so that is the order of their arrival. They are linked to each other, since a hash set
 * would cost more than anything else that happens to a call. Loop only.
 */
final class Deadlines {
  private @Nullable Op<?> first;
  private @Nullable Op<?> last;

  @Nullable Op<?> earliest() {
    return first;
  }

  void add(Op<?> op) {
    op.timed = true;
    op.earlier = last;
    if (last == null) {
      first = op;
    } else {
      last.later = op;
    }
    last = op;
  }

  /** Does nothing if the call is not here. */
  void remove(Op<?> op) {
    if (!op.timed) {
      return;
    }
    if (op.earlier == null) {
      first = op.later;
    } else {
      op.earlier.later = op.later;
    }
    if (op.later == null) {
      last = op.earlier;
    } else {
      op.later.earlier = op.earlier;
    }
    op.timed = false;
    op.earlier = null;
    op.later = null;
  }
}
