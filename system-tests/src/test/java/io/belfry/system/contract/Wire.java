package io.belfry.system.contract;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.google.protobuf.ByteString;
import com.google.protobuf.Duration;
import com.google.protobuf.Timestamp;
import io.belfry.v1.Delivery;
import io.belfry.v1.Repeat;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Short ways to write and read the contract's values. */
final class Wire {
  static final int MIB = 1 << 20;
  static final long SECOND = 1_000;
  static final long MINUTE = 60 * SECOND;
  static final long HOUR = 60 * MINUTE;
  static final long DAY = 24 * HOUR;
  static final long CENTURY = 36_525 * DAY;

  private Wire() {}

  static Duration duration(long ms) {
    return duration(ms, 0);
  }

  static Duration duration(long ms, int extraNanos) {
    java.time.Duration sum = java.time.Duration.ofMillis(ms).plusNanos(extraNanos);
    int sign = sum.isNegative() ? -1 : 1;
    return Duration.newBuilder()
        .setSeconds(sign * sum.abs().toSeconds())
        .setNanos(sign * sum.abs().toNanosPart())
        .build();
  }

  static Timestamp time(long epochMs) {
    return Timestamp.newBuilder()
        .setSeconds(Math.floorDiv(epochMs, 1000))
        .setNanos(Math.floorMod(epochMs, 1000) * 1_000_000)
        .build();
  }

  static long ms(Timestamp time) {
    return time.getSeconds() * 1000 + time.getNanos() / 1_000_000;
  }

  static long ms(Duration duration) {
    return duration.getSeconds() * 1000 + duration.getNanos() / 1_000_000;
  }

  static long now() {
    return System.currentTimeMillis();
  }

  /** For tests in which time itself is the condition, such as the length of an outage. */
  static void sleepUntil(long epochMs) {
    while (now() < epochMs) {
      LockSupport.parkUntil(epochMs);
    }
  }

  /** Waits for a condition, long enough for a busy machine. */
  static ConditionFactory eventually() {
    return Awaitility.await().atMost(60, SECONDS).pollInterval(20, MILLISECONDS);
  }

  static ByteString text(String text) {
    return ByteString.copyFromUtf8(text);
  }

  static ByteString bytes(int size) {
    return ByteString.copyFrom(new byte[size]);
  }

  static Repeat.Builder every(long ms) {
    return Repeat.newBuilder().setFixedRate(duration(ms));
  }

  static Repeat.Builder cron(String expression) {
    return Repeat.newBuilder().setCron(expression);
  }

  /** Ids that sort in the order of their numbers. */
  static List<String> numbered(String prefix, int count) {
    return IntStream.range(0, count).mapToObj(i -> prefix + (10_000_000 + i)).toList();
  }

  static List<String> ids(List<Delivery> deliveries) {
    return deliveries.stream().map(delivery -> delivery.getJob().getId()).toList();
  }

  static List<String> receipts(List<Delivery> deliveries) {
    return deliveries.stream().map(Delivery::getReceipt).toList();
  }

  static long occurrence(Delivery delivery) {
    return ms(delivery.getJob().getOccurrenceTime());
  }

  static void assertFails(Status.Code code, ThrowingCallable call, String... words) {
    StatusRuntimeException thrown = catchThrowableOfType(StatusRuntimeException.class, call);
    assertThat(thrown).as("a call that should fail with %s %s", code, List.of(words)).isNotNull();
    assertThat(thrown.getStatus().getCode()).as(thrown.getMessage()).isEqualTo(code);
    assertThat(thrown.getStatus().getDescription()).isNotBlank();
    for (String word : words) {
      assertThat(thrown.getStatus().getDescription()).contains(word);
    }
  }

  static void assertInvalid(ThrowingCallable call, String... words) {
    assertFails(Status.Code.INVALID_ARGUMENT, call, words);
  }
}
