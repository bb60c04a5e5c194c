package io.belfry.node.api;

import io.belfry.node.model.Refusal;
import io.belfry.node.raft.ConsensusException;
import io.grpc.Status;
import java.util.concurrent.CompletionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Why a call, or one attempt at it, has no answer. The message is written for the caller. */
final class Failure extends RuntimeException {
  private static final long serialVersionUID = 1;
  private static final Logger log = LoggerFactory.getLogger(Failure.class);

  /** Even percent-encoded, this many characters fit in the 8 KiB that clients allow a trailer. */
  private static final int MAX_DESCRIPTION_CHARS = 620;

  /** What is known of the attempt. */
  enum Outcome {
    /** It changed nothing, and this is the call's answer. */
    REFUSED,
    /** It changed nothing, and another attempt may succeed. */
    NOT_TRIED,
    /** It may have taken effect, or may yet. */
    UNKNOWN
  }

  private final Status.Code code;
  private final Outcome outcome;

  Failure(Status.Code code, Outcome outcome, String message) {
    super(message, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
    this.code = code;
    this.outcome = outcome;
  }

  /** A wrong request. The message begins with the field's name. */
  static Failure invalid(String message) {
    return new Failure(Status.Code.INVALID_ARGUMENT, Outcome.REFUSED, message);
  }

  static Failure exhausted(String message) {
    return new Failure(Status.Code.RESOURCE_EXHAUSTED, Outcome.REFUSED, message);
  }

  static Failure notTried(String message) {
    return new Failure(Status.Code.UNAVAILABLE, Outcome.NOT_TRIED, message);
  }

  static Failure unknown(String message) {
    return new Failure(Status.Code.UNAVAILABLE, Outcome.UNKNOWN, message);
  }

  static Failure of(Refusal refusal) {
    Status.Code code =
        switch (refusal.getCode()) {
          case CODE_INVALID_ARGUMENT -> Status.Code.INVALID_ARGUMENT;
          case CODE_NOT_FOUND -> Status.Code.NOT_FOUND;
          case CODE_FAILED_PRECONDITION -> Status.Code.FAILED_PRECONDITION;
          case CODE_RESOURCE_EXHAUSTED -> Status.Code.RESOURCE_EXHAUSTED;
          case CODE_UNSPECIFIED, UNRECOGNIZED -> Status.Code.INTERNAL;
        };
    return new Failure(code, Outcome.REFUSED, refusal.getMessage());
  }

  /** What a caller is told of anything that was thrown. A bug of ours is logged too. */
  static Failure of(Throwable thrown) {
    if (thrown instanceof CompletionException && thrown.getCause() != null) {
      return of(thrown.getCause());
    }
    if (thrown instanceof Failure failure) {
      return failure;
    }
    if (thrown instanceof ConsensusException e) {
      String message = String.valueOf(e.getMessage());
      return switch (e.reason()) {
        case NOT_LEADER, CLOCK_UNTRUSTED -> notTried(message);
        case OVERLOADED -> exhausted(message);
        case UNKNOWN -> unknown(message);
      };
    }
    log.error("A call failed unexpectedly", thrown);
    return new Failure(Status.Code.INTERNAL, Outcome.UNKNOWN, "internal error; see the node's log");
  }

  /** The same complaint about a field, seen from the message that holds it. */
  Failure within(String parentField) {
    return new Failure(code, outcome, parentField + "." + getMessage());
  }

  Status.Code code() {
    return code;
  }

  Outcome outcome() {
    return outcome;
  }

  /** The message, short and safe to print, though it may quote a caller's text. */
  String description() {
    String message = String.valueOf(getMessage());
    StringBuilder out = new StringBuilder();
    message
        .codePoints()
        .limit(MAX_DESCRIPTION_CHARS)
        .forEach(c -> out.appendCodePoint(Character.isISOControl(c) ? '?' : c));
    return out.length() < message.length() ? out + "..." : out.toString();
  }

  Status status() {
    return code.toStatus().withDescription(description());
  }
}
