package io.belfry.jepsen.model;

import io.belfry.jepsen.history.Span;
import io.belfry.jepsen.history.Times;
import io.belfry.v1.Repeat;

/**
 * Where a repeating job stands.
 *
 * @param ended how many occurrences are over
 * @param earliestMs the first time that the current occurrence can have
 * @param started whether the current occurrence has been leased
 */
record Series(Repeat rule, int ended, long earliestMs, Known known, boolean started) {
  /** The one cron expression that the model can follow. */
  static final String EVERY_SECOND = "* * * * * *";

  /** What is known of the current occurrence's time. */
  enum Known {
    EXACTLY,
    /** Whole intervals later, because missed occurrences collapse into any one of them. */
    ON_THE_GRID,
    NO_EARLIER
  }

  static Series first(Repeat rule, Span due) {
    if (rule.hasCron()) {
      if (!rule.getCron().equals(EVERY_SECOND)) {
        throw new IllegalArgumentException("the model cannot follow " + rule.getCron());
      }
      return new Series(rule, 0, due.minMs() / 1000 * 1000, Known.ON_THE_GRID, false);
    }
    Known known = due.minMs() == due.maxMs() ? afterExact(rule) : Known.NO_EARLIER;
    return new Series(rule, 0, due.minMs(), known, false);
  }

  boolean isLast() {
    return rule.getLimit() != 0 && ended + 1 >= rule.getLimit();
  }

  /** Whether the next occurrence may cut the retries of this one short. */
  boolean mayGiveWay() {
    return started && !isLast() && !rule.getCatchUp() && !rule.hasFixedDelay();
  }

  boolean allows(long occurrenceMs) {
    return switch (known) {
      case EXACTLY -> occurrenceMs == earliestMs;
      case ON_THE_GRID -> occurrenceMs >= earliestMs && (occurrenceMs - earliestMs) % stepMs() == 0;
      case NO_EARLIER -> occurrenceMs >= earliestMs;
    };
  }

  Series leasedAs(long occurrenceMs) {
    return new Series(rule, ended, occurrenceMs, Known.EXACTLY, true);
  }

  Series leasedUnseen() {
    return new Series(rule, ended, earliestMs, known, true);
  }

  /** The series once the current occurrence has ended, which was no earlier than the given time. */
  Series next(long endedMs) {
    if (rule.hasFixedDelay()) {
      return new Series(rule, ended + 1, endedMs + stepMs(), Known.NO_EARLIER, false);
    }
    Known nextKnown = known == Known.EXACTLY ? afterExact(rule) : known;
    return new Series(rule, ended + 1, earliestMs + stepMs(), nextKnown, false);
  }

  private static Known afterExact(Repeat rule) {
    return rule.getCatchUp() || rule.hasFixedDelay() ? Known.EXACTLY : Known.ON_THE_GRID;
  }

  private long stepMs() {
    return rule.hasCron()
        ? 1000
        : Times.ms(rule.hasFixedRate() ? rule.getFixedRate() : rule.getFixedDelay());
  }
}
