package io.belfry.node.engine;

import io.belfry.node.model.When;

/**
 * An entry's time, rounded both ways, so that nothing is ever early by a part of a millisecond.
 *
 * @param nowMs rounded down: what is due by this time is due
 * @param nextMs rounded up: delays count from here
 */
record Moment(long nowMs, long nextMs) {
  static Moment of(long timeNanos) {
    long nowMs = Math.floorDiv(timeNanos, 1_000_000);
    return new Moment(nowMs, Math.floorMod(timeNanos, 1_000_000) == 0 ? nowMs : nowMs + 1);
  }

  long after(long delayMs) {
    return delayMs > 0 ? nextMs + delayMs : nowMs;
  }

  long resolve(When when) {
    return when.hasTimeMs() ? when.getTimeMs() : after(when.getDelayMs());
  }
}
