package io.belfry.client;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;

/** The contract's limits, checked before a call joins a batch. Each failure is a refusal. */
final class Checks {
  static final int MAX_BATCH = 1_000;
  static final int MAX_PAYLOAD_BYTES = 1 << 20;
  static final int MAX_MESSAGE_BYTES = 4 << 20;

  /** Beyond anything that the cluster takes. It only keeps an item small enough for a batch. */
  static final int MAX_CRON_CHARS = 64 << 10;

  static final Duration MIN_LEASE = Duration.ofMillis(100);
  static final Duration MAX_LEASE = Duration.ofHours(12);

  private static final int MAX_NAME_BYTES = 255;
  private static final int MAX_HEADER_BYTES = 16 << 10;
  private static final Duration MAX_DELAY = Duration.ofDays(36_525);
  private static final Duration MIN_INTERVAL = Duration.ofMillis(10);
  private static final Instant FIRST_TIME = Instant.parse("0001-01-01T00:00:00Z");
  private static final Instant LAST_TIME = Instant.parse("9999-12-31T23:59:59Z");

  private Checks() {}

  /** Checks the name of a queue or a part, an id, or a prefix of ids. */
  static String name(String field, String name) {
    if (requireNonNull(name, field).isEmpty()) {
      throw Failures.invalid(field + " is empty; it must be 1 to " + MAX_NAME_BYTES + " bytes");
    }
    atMost(field, utf8Length(field, name), MAX_NAME_BYTES, "bytes");
    for (int i = 0; i < name.length(); i++) {
      if (Character.isISOControl(name.charAt(i))) {
        throw Failures.invalid(
            "%s has the control character U+%04X".formatted(field, (int) name.charAt(i)));
      }
    }
    return name;
  }

  static Map<String, String> headers(Map<String, String> headers) {
    long bytes = 0;
    for (Map.Entry<String, String> header : headers.entrySet()) {
      bytes += utf8Length("a header", header.getKey()) + utf8Length("a header", header.getValue());
    }
    atMost("the size of the headers", bytes, MAX_HEADER_BYTES, "bytes");
    return headers;
  }

  static com.google.protobuf.Duration delay(String field, Duration delay) {
    if (delay.compareTo(MAX_DELAY) > 0) {
      throw Failures.invalid(field + " is " + delay.toDays() + " days; the limit is 100 years");
    }
    // Any negative delay is due at once, but the wire cannot hold every one.
    return Times.toWire(delay.toSeconds() < -MAX_DELAY.toSeconds() ? MAX_DELAY.negated() : delay);
  }

  static com.google.protobuf.Duration interval(String field, Duration interval) {
    if (interval.compareTo(MIN_INTERVAL) < 0) {
      throw Failures.invalid(field + " is " + interval + "; it must be at least 10 ms");
    }
    return delay(field, interval);
  }

  /**
   * Checks that the wire can hold a time. How far ahead it is, only the cluster's clock can say.
   */
  static Timestamp time(String field, Instant time) {
    if (time.isAfter(LAST_TIME)) {
      throw Failures.invalid(field + " is " + time + "; the limit is 100 years ahead");
    }
    return Times.toWire(time.isBefore(FIRST_TIME) ? FIRST_TIME : time);
  }

  static Duration lease(Duration lease) {
    if (lease.compareTo(MIN_LEASE) < 0 || lease.compareTo(MAX_LEASE) > 0) {
      throw Failures.invalid("lease is " + lease + "; it must be 100 ms to 12 hours");
    }
    return lease;
  }

  static int count(String field, int count) {
    if (count < 1 || count > MAX_BATCH) {
      throw Failures.invalid(field + " is " + count + "; it must be 1 to " + MAX_BATCH);
    }
    return count;
  }

  static void atMost(String field, long found, long limit, String unit) {
    if (found > limit) {
      throw Failures.invalid(field + " is " + found + " " + unit + "; the limit is " + limit);
    }
  }

  /** Refuses half of a surrogate pair, which would be sent as "?" and so name something else. */
  private static long utf8Length(String field, String text) {
    long bytes = 0;
    for (int i = 0; i < text.length(); ) {
      int codePoint = text.codePointAt(i);
      if (codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE) {
        throw Failures.invalid(field + " has half of a surrogate pair, so it is not valid Unicode");
      }
      bytes += codePoint < 0x80 ? 1 : codePoint < 0x800 ? 2 : codePoint < 0x10000 ? 3 : 4;
      i += Character.charCount(codePoint);
    }
    return bytes;
  }
}
