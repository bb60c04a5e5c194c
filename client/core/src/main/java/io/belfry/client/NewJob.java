package io.belfry.client;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A job to schedule. Immutable: each {@code with…} returns a changed copy. Without a delay or a due
 * time it is due at once, or at the first occurrence of its cron expression.
 *
 * <pre>{@code
 * queue.schedule(NewJob.of("session-7", session).withDelay(Duration.ofMinutes(5)).replacing());
 * }</pre>
 */
public final class NewJob<T> {
  /** What to do about a job that already has the id. */
  enum Mode {
    KEEP_UNFINISHED,
    REPLACE,
    ONCE
  }

  final @Nullable String id;
  final T payload;
  final @Nullable Duration delay;
  final @Nullable Instant dueTime;
  final Map<String, String> headers;
  final @Nullable Repeat repeat;
  final Mode mode;

  private NewJob(
      @Nullable String id,
      T payload,
      @Nullable Duration delay,
      @Nullable Instant dueTime,
      Map<String, String> headers,
      @Nullable Repeat repeat,
      Mode mode) {
    this.id = id;
    this.payload = requireNonNull(payload, "payload");
    this.delay = delay;
    this.dueTime = dueTime;
    this.headers = headers;
    this.repeat = repeat;
    this.mode = mode;
  }

  /** A job whose id the cluster generates. */
  public static <T> NewJob<T> of(T payload) {
    return new NewJob<>(null, payload, null, null, Map.of(), null, Mode.KEEP_UNFINISHED);
  }

  /** A job with an id of 1 to 255 bytes of UTF-8, without control characters. */
  public static <T> NewJob<T> of(String id, T payload) {
    return new NewJob<>(
        requireNonNull(id, "id"), payload, null, null, Map.of(), null, Mode.KEEP_UNFINISHED);
  }

  /** Makes it due this long after the cluster gets it, up to 100 years, in place of a due time. */
  public NewJob<T> withDelay(Duration delay) {
    return new NewJob<>(id, payload, requireNonNull(delay, "delay"), null, headers, repeat, mode);
  }

  /** Makes it due at this time, in place of a delay. A time in the past is due at once. */
  public NewJob<T> withDueTime(Instant dueTime) {
    return new NewJob<>(
        id, payload, null, requireNonNull(dueTime, "dueTime"), headers, repeat, mode);
  }

  /** Adds a header. Keys and values may take 16 KiB together. */
  public NewJob<T> withHeader(String key, String value) {
    return withHeaders(Map.of(key, value));
  }

  /** Adds headers to those that it has. */
  public NewJob<T> withHeaders(Map<String, String> more) {
    Map<String, String> all = new HashMap<>(headers);
    all.putAll(more);
    return new NewJob<>(id, payload, delay, dueTime, Map.copyOf(all), repeat, mode);
  }

  /** Makes it repeat. With {@link #replacing}, an application can schedule it at every start. */
  public NewJob<T> withRepeat(Repeat repeat) {
    return new NewJob<>(
        id, payload, delay, dueTime, headers, requireNonNull(repeat, "repeat"), mode);
  }

  /**
   * Makes it take the place of an unfinished job with the same id, which is otherwise left as it
   * is.
   *
   * @throws IllegalStateException after {@link #once}
   */
  public NewJob<T> replacing() {
    return withMode(Mode.REPLACE);
  }

  /**
   * Makes it yield to a finished job with the same id too, for as long as the queue retains that.
   *
   * @throws IllegalStateException after {@link #replacing}
   */
  public NewJob<T> once() {
    return withMode(Mode.ONCE);
  }

  private NewJob<T> withMode(Mode wanted) {
    if (mode != Mode.KEEP_UNFINISHED && mode != wanted) {
      throw new IllegalStateException("a job cannot be both replacing and once");
    }
    return new NewJob<>(id, payload, delay, dueTime, headers, repeat, wanted);
  }
}
