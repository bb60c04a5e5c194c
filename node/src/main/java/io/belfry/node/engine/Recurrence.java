package io.belfry.node.engine;

import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Rule;
import io.belfry.node.model.Series;
import java.util.OptionalLong;

/** The arithmetic of repeating jobs. A cron's times come from the leader, inside the command. */
public final class Recurrence {
  private Recurrence() {}

  static Series start(Rule rule, long firstTimeMs) {
    return Series.newBuilder().setRule(rule).setOccurrenceTimeMs(firstTimeMs).setCount(1).build();
  }

  /** The current occurrence stands for all up to this time, and the next is the first after it. */
  public static long coveredUntilMs(Series series, long nowMs) {
    long occurrenceMs = series.getOccurrenceTimeMs();
    if (!series.getRule().getCatchUp()) {
      return Math.max(occurrenceMs, nowMs);
    }
    return series.hasRuleChangeTimeMs()
        ? Math.max(occurrenceMs, series.getRuleChangeTimeMs())
        : occurrenceMs;
  }

  /** Settles what follows the current occurrence. */
  static Series plan(Series series, OptionalLong cronNextMs, long nowMs) {
    Rule rule = series.getRule();
    Series.Builder planned = series.toBuilder().clearNextTimeMs();
    if (rule.hasCron()) {
      cronNextMs.ifPresent(planned::setNextTimeMs);
    } else if (rule.hasFixedRateMs()) {
      long fromMs = series.getOccurrenceTimeMs();
      long missed = (coveredUntilMs(series, nowMs) - fromMs) / rule.getFixedRateMs();
      planned.setNextTimeMs(fromMs + (missed + 1) * rule.getFixedRateMs());
    }
    return planned.build();
  }

  /** When the job's next occurrence is due if the current one ends now. Empty if it has none. */
  static OptionalLong following(JobRecord job, Moment time) {
    Series series = job.getSeries();
    Rule rule = series.getRule();
    if (!rule.hasFixedDelayMs() && !series.hasNextTimeMs()) {
      return OptionalLong.empty();
    }
    long nextMs =
        rule.hasFixedDelayMs() ? time.after(rule.getFixedDelayMs()) : series.getNextTimeMs();
    boolean counted =
        rule.getLimit() != 0 && series.getCount() >= Integer.toUnsignedLong(rule.getLimit());
    boolean ended = rule.hasEndTimeMs() && nextMs > rule.getEndTimeMs();
    return counted || ended ? OptionalLong.empty() : OptionalLong.of(nextMs);
  }

  /** Whether the next occurrence is due by the time of a retry, and so takes its place. */
  static boolean overtakes(JobRecord job, long retryTimeMs, Moment time) {
    Series series = job.getSeries();
    return series.hasNextTimeMs()
        && !series.getRule().getCatchUp()
        && series.getNextTimeMs() <= retryTimeMs
        && following(job, time).isPresent();
  }

  static Series advance(Series series, long occurrenceTimeMs) {
    return series.toBuilder()
        .setOccurrenceTimeMs(occurrenceTimeMs)
        .setCount(series.getCount() + 1)
        .clearNextTimeMs()
        .build();
  }
}
