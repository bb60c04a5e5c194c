package io.belfry.cli;

import io.belfry.client.OutcomeUnknownException;
import io.belfry.client.RefusedException;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.concurrent.CompletionException;

/** Ends a command with one line for the user and an exit code. */
final class Failure extends RuntimeException {
  private static final long serialVersionUID = 1L;

  final Exit exit;

  Failure(Exit exit, String message) {
    super(message);
    this.exit = exit;
  }

  static Failure badInput(String message) {
    return new Failure(Exit.BAD_INPUT, message);
  }

  static Failure noQueue(String name) {
    return new Failure(Exit.NOT_FOUND, "there is no queue " + name);
  }

  /** Sorts whatever a command threw. */
  static Failure of(Throwable error) {
    String message = String.valueOf(error.getMessage());
    if (error instanceof Failure failure) {
      return failure;
    } else if ((error instanceof CompletionException || error instanceof UncheckedIOException)
        && error.getCause() != null) {
      return of(error.getCause());
    } else if (error instanceof RefusedException refused) {
      return new Failure(exitFor(refused.reason()), message);
    } else if (error instanceof StatusRuntimeException call) {
      Status status = call.getStatus();
      return new Failure(exitFor(status.getCode()), String.valueOf(status.getDescription()));
    } else if (error instanceof OutcomeUnknownException) {
      return new Failure(Exit.UNKNOWN, message);
    } else if (error instanceof IllegalArgumentException) {
      return badInput(message);
    } else if (error instanceof NoSuchFileException || error instanceof AccessDeniedException) {
      String cause = error instanceof NoSuchFileException ? "no such file" : "permission denied";
      return badInput(((FileSystemException) error).getFile() + ": " + cause);
    }
    return new Failure(Exit.FAILED, error instanceof IOException ? message : error.toString());
  }

  private static Exit exitFor(Status.Code code) {
    return switch (code) {
      case INVALID_ARGUMENT -> Exit.BAD_INPUT;
      case NOT_FOUND -> Exit.NOT_FOUND;
      case RESOURCE_EXHAUSTED -> Exit.UNAVAILABLE;
      case UNAVAILABLE, DEADLINE_EXCEEDED -> Exit.UNKNOWN;
      default -> Exit.FAILED;
    };
  }

  private static Exit exitFor(RefusedException.Reason reason) {
    return switch (reason) {
      case INVALID -> Exit.BAD_INPUT;
      case NOT_FOUND -> Exit.NOT_FOUND;
      case OVERLOADED, UNAVAILABLE -> Exit.UNAVAILABLE;
      default -> Exit.FAILED;
    };
  }
}
