package io.belfry.node.api;

import io.belfry.node.cron.CronSchedule;
import io.belfry.node.model.Body;
import io.belfry.node.model.Header;
import io.belfry.node.model.Limits;
import io.belfry.node.model.Refusal;
import io.belfry.node.model.Rule;
import io.belfry.node.model.Schedule;
import io.belfry.node.model.When;
import io.belfry.v1.Repeat;
import io.belfry.v1.ScheduleRequest;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One checked job of a Schedule or a ScheduleBatch, with its cron expression parsed. */
record NewJob(Schedule.Item item, @Nullable CronSchedule cron) {
  private static final int MAX_HEADER_BYTES = 16 << 10;
  private static final int MAX_CRON_BYTES = 1024;
  private static final Set<String> ZONES = Set.copyOf(ZoneId.getAvailableZoneIds());

  /** Checks all of a job but its queue. The time goes only into a generated id. */
  static NewJob check(ScheduleRequest request, long nowMs) {
    Schedule.Item.Builder item = Schedule.Item.newBuilder();
    if (request.getId().isEmpty()) {
      item.setId(generateId(nowMs)).setGeneratedId(true);
    } else {
      item.setId(Fields.name("id", request.getId()));
    }
    if (request.hasDelay()) {
      item.setWhen(Times.after(request.getDelay()));
    } else if (request.hasDueTime()) {
      item.setWhen(Times.at(request.getDueTime()));
    }
    if (request.getOnce() && request.getReplace()) {
      throw Failure.invalid("once and replace are both set; a job takes at most one of them");
    }
    item.setReplace(request.getReplace()).setOnce(request.getOnce()).setBody(body(request));
    CronSchedule cron = null;
    if (request.hasRepeat()) {
      Repeat repeat = request.getRepeat();
      item.setRule(rule(repeat));
      ZoneId zone = zone(repeat.getTimeZone());
      cron = repeat.hasCron() ? cron(repeat.getCron(), zone) : null;
    }
    return new NewJob(item.build(), cron);
  }

  /**
   * The job as it goes into the log at this time, if it passes the checks that need a clock.
   *
   * @param path what precedes the job's fields in an error, such as {@code jobs[2].}
   */
  Schedule.Item at(long nowMs, Supplier<String> path) {
    When when = item.getWhen();
    if (when.hasTimeMs()) {
      Times.checkReach("due_time", when.getTimeMs(), nowMs);
    }
    if (!item.hasRule()) {
      return item;
    }
    Schedule.Item.Builder timed = item.toBuilder();
    cronAfter(nowMs).ifPresent(timed::setCronNextMs);
    if (timed.hasCronNextMs() && item.getReplace()) {
      cronAfter(timed.getCronNextMs()).ifPresent(timed::setCronThenMs);
    }
    // Only the engine knows whether the rule has to begin, or updates a series that goes on.
    whyItCannotBegin(timed, nowMs)
        .ifPresent(
            why ->
                timed.setCannotBegin(
                    Refusal.newBuilder()
                        .setCode(Refusal.Code.CODE_INVALID_ARGUMENT)
                        .setMessage(path.get() + why)));
    return timed.build();
  }

  private Optional<Long> cronAfter(long timeMs) {
    return cron == null
        ? Optional.empty()
        : cron.next(Instant.ofEpochMilli(timeMs)).map(Instant::toEpochMilli);
  }

  private Optional<String> whyItCannotBegin(Schedule.ItemOrBuilder timed, long nowMs) {
    When when = item.getWhen();
    long firstMs = when.hasTimeMs() ? when.getTimeMs() : nowMs + Math.max(0, when.getDelayMs());
    if (cron != null && !item.hasWhen()) {
      if (!timed.hasCronNextMs()) {
        return Optional.of("repeat.cron never fires again");
      }
      firstMs = timed.getCronNextMs();
      Times.checkReach("repeat.cron's first occurrence", firstMs, nowMs);
    }
    Rule rule = item.getRule();
    if (rule.hasEndTimeMs() && rule.getEndTimeMs() < firstMs) {
      return Optional.of(
          "repeat.end_time is %s, before the first occurrence at %s"
              .formatted(Instant.ofEpochMilli(rule.getEndTimeMs()), Instant.ofEpochMilli(firstMs)));
    }
    return Optional.empty();
  }

  private static Body body(ScheduleRequest request) {
    Fields.size("payload", request.getPayload().size(), Limits.MAX_PAYLOAD_BYTES);
    Body.Builder body = Body.newBuilder().setPayload(request.getPayload());
    if (request.getHeadersCount() > 0) {
      long bytes = 0;
      for (Map.Entry<String, String> header : request.getHeadersMap().entrySet()) {
        bytes += Fields.utf8Bytes("headers", header.getKey());
        bytes += Fields.utf8Bytes("headers", header.getValue());
      }
      Fields.size("headers", bytes, MAX_HEADER_BYTES);
      new TreeMap<>(request.getHeadersMap())
          .forEach(
              (key, value) -> body.addHeaders(Header.newBuilder().setKey(key).setValue(value)));
    }
    return body.build();
  }

  private static Rule rule(Repeat repeat) {
    Rule.Builder rule =
        Rule.newBuilder()
            .setTimeZone(repeat.getTimeZone())
            .setLimit(repeat.getLimit())
            .setCatchUp(repeat.getCatchUp());
    switch (repeat.getRuleCase()) {
      case CRON -> rule.setCron(Fields.text("repeat.cron", repeat.getCron(), MAX_CRON_BYTES));
      case FIXED_RATE ->
          rule.setFixedRateMs(
              Times.Range.INTERVAL.toMs("repeat.fixed_rate", repeat.getFixedRate()));
      case FIXED_DELAY ->
          rule.setFixedDelayMs(
              Times.Range.INTERVAL.toMs("repeat.fixed_delay", repeat.getFixedDelay()));
      case RULE_NOT_SET ->
          throw Failure.invalid("repeat has no rule; it takes cron, fixed_rate or fixed_delay");
    }
    if (repeat.hasEndTime()) {
      rule.setEndTimeMs(Times.timestampMs("repeat.end_time", repeat.getEndTime()));
    }
    return rule.build();
  }

  private static ZoneId zone(String name) {
    if (name.isEmpty()) {
      return ZoneId.of("UTC");
    }
    // ZoneId would also take "GMT+8", whose sign is the opposite of IANA's "Etc/GMT+8".
    if (!ZONES.contains(Fields.name("repeat.time_zone", name))) {
      throw Failure.invalid(
          "repeat.time_zone is \"" + name + "\"; it takes an IANA name, such as Asia/Shanghai");
    }
    return ZoneId.of(name);
  }

  private static CronSchedule cron(String expression, ZoneId zone) {
    try {
      return CronSchedule.parse(expression, zone);
    } catch (IllegalArgumentException e) {
      throw Failure.invalid("repeat.cron: " + e.getMessage());
    }
  }

  /** A version 7 UUID. It begins with the time, so new ids lie together in the store. */
  private static String generateId(long nowMs) {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    long high = (nowMs << 16) | 0x7000 | random.nextInt(1 << 12);
    long low = (random.nextLong() >>> 2) | Long.MIN_VALUE;
    return new UUID(high, low).toString();
  }
}
