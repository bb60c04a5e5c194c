package io.belfry.cli;

import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** A line on standard error that counts jobs, if that is a terminal. Closing it wipes the line. */
final class Progress implements AutoCloseable {
  private static final long INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  private final Shell shell;
  private final String format;
  private long nextNanos = System.nanoTime();
  private int width;

  Progress(Shell shell, String format) {
    this.shell = shell;
    this.format = format;
  }

  void show(long count) {
    if (shell.errIsTerminal() && System.nanoTime() - nextNanos >= 0) {
      nextNanos = System.nanoTime() + INTERVAL_NANOS;
      String line = String.format(Locale.ROOT, format, count);
      width = line.length();
      shell.err().print("\r" + line);
      shell.err().flush();
    }
  }

  @Override
  public void close() {
    if (width > 0) {
      shell.err().print("\r" + " ".repeat(width) + "\r");
      shell.err().flush();
    }
  }
}
