package io.belfry.testkit;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/** Waits for the cluster, long enough for a machine that is busy with other work. */
final class Polling {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final Duration INTERVAL = Duration.ofMillis(50);

  private Polling() {}

  static <T> T await(String what, Supplier<Optional<T>> probe, Supplier<String> diagnosis) {
    long startNanos = System.nanoTime();
    while (System.nanoTime() - startNanos < TIMEOUT.toNanos()) {
      Optional<T> found = probe.get();
      if (found.isPresent()) {
        return found.get();
      }
      Uninterruptibles.sleepUninterruptibly(INTERVAL);
    }
    throw new IllegalStateException(
        "waited " + TIMEOUT.toSeconds() + " s for " + what + "\n" + diagnosis.get());
  }
}
