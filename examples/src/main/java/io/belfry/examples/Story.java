package io.belfry.examples;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Prints what happens in an example, and lets the example wait for it. Thread-safe. */
public final class Story {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private final long startNanos = System.nanoTime();
  private final List<String> lines = new ArrayList<>();

  /** Prints a line with the seconds since the start. */
  public synchronized void tell(String line) {
    System.out.printf("%5.1f s  %s%n", (System.nanoTime() - startNanos) / 1e9, line);
    lines.add(line);
    notifyAll();
  }

  /** Waits until a line with this beginning has been told. */
  public synchronized void waitFor(String beginning) throws InterruptedException {
    long deadlineNanos = System.nanoTime() + PATIENCE.toNanos();
    while (!hasTold(beginning)) {
      long leftNanos = deadlineNanos - System.nanoTime();
      if (leftNanos <= 0) {
        throw new IllegalStateException("\"" + beginning + "\" did not happen within a minute");
      }
      TimeUnit.NANOSECONDS.timedWait(this, leftNanos);
    }
  }

  synchronized boolean hasTold(String beginning) {
    return lines.stream().anyMatch(line -> line.startsWith(beginning));
  }

  synchronized List<String> lines() {
    return List.copyOf(lines);
  }
}
