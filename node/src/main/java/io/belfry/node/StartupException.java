package io.belfry.node;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;

/** Why a node does not start. The message is all that an operator is shown. */
final class StartupException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  StartupException(String message) {
    super(message);
  }

  StartupException(String message, Throwable cause) {
    super(message, cause);
  }

  /** Says what could not be done, and why. */
  static StartupException cannot(String action, IOException cause) {
    return new StartupException("cannot " + action + ": " + explain(cause), cause);
  }

  // The message of these three is no more than the file's name.
  private static String explain(IOException e) {
    if (e instanceof AccessDeniedException denied) {
      return "no permission for " + denied.getFile();
    }
    if (e instanceof NoSuchFileException missing) {
      return missing.getFile() + " does not exist";
    }
    if (e instanceof FileAlreadyExistsException inTheWay) {
      return inTheWay.getFile() + " is not a directory";
    }
    return e.getMessage() == null ? e.toString() : e.getMessage();
  }
}
