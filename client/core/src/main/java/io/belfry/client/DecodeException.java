package io.belfry.client;

/** A queue's codec could not read a payload. {@link Job#payloadBytes} still has it. */
public final class DecodeException extends BelfryException {
  private static final long serialVersionUID = 1L;

  DecodeException(String message, Throwable cause) {
    super(message, cause);
  }
}
