package io.belfry.client;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * A queue's settings, or changes to some of them. Immutable: each {@code with…} returns a changed
 * copy.
 *
 * <pre>{@code
 * queue.configure(QueueSettings.unchanged().withMaxAttempts(5).withMaxRate(100));
 * }</pre>
 */
public final class QueueSettings {
  private static final QueueSettings UNCHANGED =
      new QueueSettings(io.belfry.v1.QueueSettings.getDefaultInstance());

  final io.belfry.v1.QueueSettings wire;

  QueueSettings(io.belfry.v1.QueueSettings wire) {
    this.wire = wire;
  }

  /** No setting at all, to add changes to. */
  public static QueueSettings unchanged() {
    return UNCHANGED;
  }

  /** Sets how long a consumer holds a job unless it extends the lease: 30 seconds by default. */
  public QueueSettings withLease(Duration lease) {
    return new QueueSettings(wire.toBuilder().setLease(Times.toWire(lease)).build());
  }

  /** Sets after how many attempts a job is dead: 20 by default, and 0 for no limit. */
  public QueueSettings withMaxAttempts(int attempts) {
    return new QueueSettings(
        wire.toBuilder().setMaxAttempts(count("maxAttempts", attempts)).build());
  }

  /**
   * Sets the delay before the first retry, which doubles with each attempt: 1 second by default.
   */
  public QueueSettings withMinBackoff(Duration backoff) {
    return new QueueSettings(wire.toBuilder().setMinBackoff(Times.toWire(backoff)).build());
  }

  /** Sets the longest delay before a retry: 1 hour by default. */
  public QueueSettings withMaxBackoff(Duration backoff) {
    return new QueueSettings(wire.toBuilder().setMaxBackoff(Times.toWire(backoff)).build());
  }

  /** Sets how long a finished id is remembered: 1 hour by default. */
  public QueueSettings withRetention(Duration retention) {
    return new QueueSettings(wire.toBuilder().setRetention(Times.toWire(retention)).build());
  }

  /** Sets whether the queue holds back its jobs. It accepts new ones either way. */
  public QueueSettings withPaused(boolean paused) {
    return new QueueSettings(wire.toBuilder().setPaused(paused).build());
  }

  /** Limits the deliveries a second over all consumers; 0, the default, for no limit. */
  public QueueSettings withMaxRate(double jobsPerSecond) {
    return new QueueSettings(wire.toBuilder().setMaxRate(jobsPerSecond).build());
  }

  /** Limits the jobs that are out at once over all consumers; 0, the default, for no limit. */
  public QueueSettings withMaxLeased(int jobs) {
    return new QueueSettings(wire.toBuilder().setMaxLeased(count("maxLeased", jobs)).build());
  }

  /** See {@link #withLease}. */
  public Optional<Duration> lease() {
    return wire.hasLease() ? Optional.of(Times.fromWire(wire.getLease())) : Optional.empty();
  }

  /** See {@link #withMaxAttempts}. */
  public OptionalInt maxAttempts() {
    return wire.hasMaxAttempts() ? OptionalInt.of(wire.getMaxAttempts()) : OptionalInt.empty();
  }

  /** See {@link #withMinBackoff}. */
  public Optional<Duration> minBackoff() {
    return wire.hasMinBackoff()
        ? Optional.of(Times.fromWire(wire.getMinBackoff()))
        : Optional.empty();
  }

  /** See {@link #withMaxBackoff}. */
  public Optional<Duration> maxBackoff() {
    return wire.hasMaxBackoff()
        ? Optional.of(Times.fromWire(wire.getMaxBackoff()))
        : Optional.empty();
  }

  /** See {@link #withRetention}. */
  public Optional<Duration> retention() {
    return wire.hasRetention()
        ? Optional.of(Times.fromWire(wire.getRetention()))
        : Optional.empty();
  }

  /** See {@link #withPaused}. */
  public Optional<Boolean> paused() {
    return wire.hasPaused() ? Optional.of(wire.getPaused()) : Optional.empty();
  }

  /** See {@link #withMaxRate}. */
  public OptionalDouble maxRate() {
    return wire.hasMaxRate() ? OptionalDouble.of(wire.getMaxRate()) : OptionalDouble.empty();
  }

  /** See {@link #withMaxLeased}. */
  public OptionalInt maxLeased() {
    return wire.hasMaxLeased() ? OptionalInt.of(wire.getMaxLeased()) : OptionalInt.empty();
  }

  private static int count(String name, int value) {
    if (value < 0) {
      throw new IllegalArgumentException(name + " is " + value + "; it must not be negative");
    }
    return value;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof QueueSettings that && wire.equals(that.wire);
  }

  @Override
  public int hashCode() {
    return wire.hashCode();
  }

  @Override
  public String toString() {
    return "QueueSettings[" + wire.toString().strip().replaceAll("\\s+", " ") + "]";
  }
}
