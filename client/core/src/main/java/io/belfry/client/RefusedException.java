package io.belfry.client;

import org.jspecify.annotations.Nullable;

/** A call failed, and it is certain that it changed nothing and never will. */
public final class RefusedException extends BelfryException {
  private static final long serialVersionUID = 1L;

  /** Why a call was refused. */
  public enum Reason {
    /** An argument is malformed or outside its limits. The message names it. */
    INVALID,
    /** There is no such job. */
    NOT_FOUND,
    /** The job or the queue is in a state that does not allow the call. */
    WRONG_STATE,
    /** The cluster or this client is out of room for now. Try again later. */
    OVERLOADED,
    /** The call could not be sent in time, or it was a read and got no answer. Try again later. */
    UNAVAILABLE,
    /** The client's token is not good for the call, or it does not trust the node's certificate. */
    DENIED,
    /** The server does not know the call: it is an older release, or not Belfry. */
    UNSUPPORTED,
    /** The client was closed. */
    CLOSED
  }

  private final Reason reason;

  /** Public so that an application's tests can make one. */
  public RefusedException(Reason reason, String message) {
    this(reason, message, null);
  }

  RefusedException(Reason reason, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.reason = reason;
  }

  /** Why the call was refused. */
  public Reason reason() {
    return reason;
  }
}
