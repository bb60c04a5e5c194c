package io.belfry.cli.bulk;

import java.io.IOException;

/** Something is wrong at a line of a file, and reading cannot go on past it. */
final class BadLineException extends IOException {
  private static final long serialVersionUID = 1L;

  final long line;

  BadLineException(long line, String cause) {
    super(cause);
    this.line = line;
  }
}
