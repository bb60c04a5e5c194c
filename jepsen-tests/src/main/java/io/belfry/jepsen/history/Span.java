package io.belfry.jepsen.history;

/** The values that a time may have, in milliseconds since the epoch, both ends included. */
public record Span(long minMs, long maxMs) {
  /** Later than any time in a history, yet safe to add to. */
  public static final long NEVER_MS = Long.MAX_VALUE / 2;

  public static final Span ANY = new Span(0, NEVER_MS);

  public static Span at(long timeMs) {
    return new Span(timeMs, timeMs);
  }

  public boolean contains(long timeMs) {
    return minMs <= timeMs && timeMs <= maxMs;
  }

  public Span plus(long delayMs) {
    return new Span(minMs + delayMs, maxMs + delayMs);
  }
}
