package io.belfry.client;

import org.jspecify.annotations.Nullable;

/** Anything that can go wrong in the client. The subclass tells what the failure means. */
public abstract class BelfryException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  BelfryException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
