package io.belfry.client;

import org.jspecify.annotations.Nullable;

/**
 * A write was sent but the client gave up without its answer, because time ran out or the thread
 * was interrupted. It may have taken effect, or may yet. Scheduling again under the same id with
 * {@link NewJob#once} is safe, as are cancelling and acking again.
 */
public final class OutcomeUnknownException extends BelfryException {
  private static final long serialVersionUID = 1L;

  /** Public so that an application's tests can make one. */
  public OutcomeUnknownException(String message) {
    this(message, null);
  }

  OutcomeUnknownException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
