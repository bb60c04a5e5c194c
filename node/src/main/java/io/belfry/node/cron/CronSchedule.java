package io.belfry.node.cron;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.Optional;

/**
 * A cron expression in a time zone. Immutable, so any thread may use it.
 *
 * <p>Five fields are read as in crontab, six as in Spring and seven as in Quartz. A time in a
 * daylight-saving gap fires at the first instant after the gap. In a repeated hour a fixed time
 * fires in the first pass only, and an expression with {@code *}, a range or a step in its time
 * fields fires in both.
 *
 * <p>The parser is our own because the libraries fit only parts of this. Those of Spring and Quartz
 * each read one dialect, and they and cron-utils choose for themselves what happens in a gap and in
 * a repeated hour. The rule above, like the refusal of an ambiguous weekday number, depends on how
 * a field was written, so a library would still have needed a second parser and search around it.
 */
public final class CronSchedule {
  private static final Instant EARLIEST = Instant.parse("0001-01-01T00:00:00Z");
  private static final Instant LATEST = Instant.parse("9999-12-31T23:59:59Z");

  private final CronExpression expression;
  private final ZoneRules rules;

  private CronSchedule(CronExpression expression, ZoneRules rules) {
    this.expression = expression;
    this.rules = rules;
  }

  /**
   * Parses an expression. This reads no clock, so an expression whose years have all passed is
   * accepted here, and has no {@link #next} time.
   *
   * @throws IllegalArgumentException if it is malformed or ambiguous, or matches no date at all
   */
  public static CronSchedule parse(String expression, ZoneId zone) {
    return new CronSchedule(CronExpression.parse(expression), zone.getRules());
  }

  /** Returns the first occurrence strictly after a time, if there is one up to the year 9999. */
  public Optional<Instant> next(Instant after) {
    if (after.isAfter(LATEST)) {
      return Optional.empty();
    }
    Instant from = after.isBefore(EARLIEST) ? EARLIEST : after;
    ZoneOffset offset = rules.getOffset(from);
    LocalDateTime local = LocalDateTime.ofEpochSecond(from.getEpochSecond(), 0, offset);
    // A local time that exists belongs to a transition only if the clocks show it twice.
    ZoneOffsetTransition overlap = rules.getTransition(local);
    if (overlap == null) {
      return expression.firstFrom(local.plusSeconds(1)).map(this::firstInstant);
    }
    LocalDateTime overlapEnd = overlap.getDateTimeBefore();
    boolean inFirstPass = offset.equals(overlap.getOffsetBefore());
    Optional<Instant> found = Optional.empty();
    if (inFirstPass || !expression.hasFixedTimes()) {
      found = firstBetween(local.plusSeconds(1), overlapEnd, offset);
    }
    if (found.isEmpty() && inFirstPass && !expression.hasFixedTimes()) {
      found = firstBetween(overlap.getDateTimeAfter(), overlapEnd, overlap.getOffsetAfter());
    }
    return found.or(() -> expression.firstFrom(overlapEnd).map(this::firstInstant));
  }

  private Optional<Instant> firstBetween(LocalDateTime from, LocalDateTime end, ZoneOffset offset) {
    return expression.firstFrom(from).filter(end::isAfter).map(time -> time.toInstant(offset));
  }

  /** The instant at which the clocks first show a local time, or jump over it. */
  private Instant firstInstant(LocalDateTime local) {
    ZoneOffsetTransition transition = rules.getTransition(local);
    return transition != null && transition.isGap()
        ? transition.getInstant()
        : local.toInstant(rules.getOffset(local));
  }
}
