package io.belfry.system.contract;

import static io.belfry.system.contract.Wire.now;
import static io.belfry.system.contract.Wire.sleepUntil;

import java.util.ArrayList;
import java.util.List;

/** The times when this JVM stood still too, for which a node is not to blame. */
final class Pauses {
  private static final long TICK_MS = 10;
  private static final long MIN_PAUSE_MS = 100;

  private record Pause(long fromMs, long toMs) {}

  private final List<Pause> pauses = new ArrayList<>();
  private long lastTickMs = now();

  /** One thread calls this again and again, and has ended before anything is asked. */
  void watch() {
    sleepUntil(lastTickMs + TICK_MS);
    long tickMs = now();
    if (tickMs - lastTickMs >= MIN_PAUSE_MS) {
      pauses.add(new Pause(lastTickMs, tickMs));
    }
    lastTickMs = tickMs;
  }

  /** The length of a span, less the pauses in it. */
  long runningMs(long fromMs, long toMs) {
    long pausedMs =
        pauses.stream()
            .mapToLong(it -> Math.max(0, Math.min(toMs, it.toMs()) - Math.max(fromMs, it.fromMs())))
            .sum();
    return toMs - fromMs - pausedMs;
  }
}
