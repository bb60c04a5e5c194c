package io.belfry.node.dispatch;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import io.belfry.node.cron.CronSchedule;
import io.belfry.node.engine.Recurrence;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lease;
import io.belfry.node.model.Rule;
import io.belfry.node.model.Series;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Names jobs for a lease, and reads the calendar for them, which the engine must not. */
final class Candidates {
  private static final Logger LOG = LoggerFactory.getLogger(Candidates.class);

  private final LoadingCache<Rule, CronSchedule> schedules =
      CacheBuilder.newBuilder()
          .concurrencyLevel(1)
          .maximumSize(1_000)
          .build(CacheLoader.from(rule -> CronSchedule.parse(rule.getCron(), zone(rule))));

  Lease.Candidate of(JobRecord job, long nowMs) {
    Lease.Candidate.Builder candidate =
        Lease.Candidate.newBuilder().setId(job.getId()).setVersion(job.getVersion());
    Series series = job.getSeries();
    if (series.getRule().hasCron()) {
      long afterMs = Recurrence.coveredUntilMs(series, nowMs);
      schedules
          .getUnchecked(series.getRule())
          .next(Instant.ofEpochMilli(afterMs))
          .ifPresent(next -> candidate.setCronNextMs(next.toEpochMilli()));
    }
    return candidate.build();
  }

  private static ZoneId zone(Rule rule) {
    try {
      return rule.getTimeZone().isEmpty() ? ZoneOffset.UTC : ZoneId.of(rule.getTimeZone());
    } catch (DateTimeException unknown) {
      // A leader with newer time-zone data accepted it. Stopping would stop every other job too.
      LOG.error(
          "This Java does not know time zone {}, so UTC stands in; update it", rule.getTimeZone());
      return ZoneOffset.UTC;
    }
  }
}
