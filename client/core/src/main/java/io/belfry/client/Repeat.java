package io.belfry.client;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How a job repeats. Immutable: each {@code with…} returns a changed copy.
 *
 * <p>A repeating job keeps its id and has one lease at a time. The next occurrence is scheduled
 * when one is acked or runs out of attempts. Cancelling the job ends the series.
 */
public final class Repeat {
  private final @Nullable String cron;
  private final ZoneId zone;
  private final @Nullable Duration fixedRate;
  private final @Nullable Duration fixedDelay;
  private final int limit;
  private final @Nullable Instant endTime;
  private final boolean catchUp;

  Repeat(
      @Nullable String cron,
      ZoneId zone,
      @Nullable Duration fixedRate,
      @Nullable Duration fixedDelay,
      int limit,
      @Nullable Instant endTime,
      boolean catchUp) {
    this.cron = cron;
    this.zone = zone;
    this.fixedRate = fixedRate;
    this.fixedDelay = fixedDelay;
    this.limit = limit;
    this.endTime = endTime;
    this.catchUp = catchUp;
  }

  /** By a cron expression in UTC: five fields as in crontab, or six or seven with seconds first. */
  public static Repeat cron(String expression) {
    return cron(expression, ZoneOffset.UTC);
  }

  /** By a cron expression in a time zone. */
  public static Repeat cron(String expression, ZoneId zone) {
    return new Repeat(
        requireNonNull(expression, "expression"),
        requireNonNull(zone, "zone"),
        null,
        null,
        0,
        null,
        false);
  }

  /** From due time to due time, without drift. At least 10 ms. */
  public static Repeat fixedRate(Duration interval) {
    return new Repeat(
        null, ZoneOffset.UTC, requireNonNull(interval, "interval"), null, 0, null, false);
  }

  /** From the end of one occurrence to the next. At least 10 ms. */
  public static Repeat fixedDelay(Duration interval) {
    return new Repeat(
        null, ZoneOffset.UTC, null, requireNonNull(interval, "interval"), 0, null, false);
  }

  /** Ends the series after this many occurrences in all; 0 for no limit. */
  public Repeat withLimit(int occurrences) {
    if (occurrences < 0) {
      throw new IllegalArgumentException("limit is " + occurrences + "; it must not be negative");
    }
    return new Repeat(cron, zone, fixedRate, fixedDelay, occurrences, endTime, catchUp);
  }

  /** Ends the series at this time. */
  public Repeat withEndTime(Instant endTime) {
    return new Repeat(
        cron, zone, fixedRate, fixedDelay, limit, requireNonNull(endTime, "endTime"), catchUp);
  }

  /** Sets whether every missed occurrence is delivered. Normally they collapse into one. */
  public Repeat withCatchUp(boolean catchUp) {
    return new Repeat(cron, zone, fixedRate, fixedDelay, limit, endTime, catchUp);
  }

  /** The expression, if it repeats by cron. */
  public Optional<String> cronExpression() {
    return Optional.ofNullable(cron);
  }

  /** The zone of the cron expression. */
  public ZoneId zone() {
    return zone;
  }

  /** The interval, if it repeats at a fixed rate. */
  public Optional<Duration> fixedRateInterval() {
    return Optional.ofNullable(fixedRate);
  }

  /** The interval, if it repeats with a fixed delay. */
  public Optional<Duration> fixedDelayInterval() {
    return Optional.ofNullable(fixedDelay);
  }

  /** The most occurrences; 0 for no limit. */
  public int limit() {
    return limit;
  }

  /** When the series ends. */
  public Optional<Instant> endTime() {
    return Optional.ofNullable(endTime);
  }

  /** Whether every missed occurrence is delivered. */
  public boolean catchUp() {
    return catchUp;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Repeat that
        && Objects.equals(cron, that.cron)
        && zone.equals(that.zone)
        && Objects.equals(fixedRate, that.fixedRate)
        && Objects.equals(fixedDelay, that.fixedDelay)
        && limit == that.limit
        && Objects.equals(endTime, that.endTime)
        && catchUp == that.catchUp;
  }

  @Override
  public int hashCode() {
    return Objects.hash(cron, zone, fixedRate, fixedDelay, limit, endTime, catchUp);
  }

  @Override
  public String toString() {
    String rule =
        cron != null
            ? "cron \"" + cron + "\" in " + zone
            : fixedRate != null ? "fixed rate " + fixedRate : "fixed delay " + fixedDelay;
    return rule
        + (limit == 0 ? "" : ", " + limit + " times")
        + (endTime == null ? "" : ", until " + endTime)
        + (catchUp ? ", catching up" : "");
  }
}
