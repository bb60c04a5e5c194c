package io.belfry.node;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Whether free disk is below the reserve. Any thread may ask, for every write: now and then one
 * caller looks at the disk, and the others get the last answer.
 */
final class DiskReserve implements BooleanSupplier {
  static final Duration CHECK_INTERVAL = Duration.ofMillis(100);
  private static final Logger log = LoggerFactory.getLogger(DiskReserve.class);

  private final long reserveBytes;
  private final LongSupplier freeBytes;
  private final LongSupplier monotonicNanos;
  private final AtomicLong lastCheckNanos;
  private volatile boolean low;

  DiskReserve(long reserveBytes, LongSupplier freeBytes, LongSupplier monotonicNanos) {
    this.reserveBytes = reserveBytes;
    this.freeBytes = freeBytes;
    this.monotonicNanos = monotonicNanos;
    lastCheckNanos = new AtomicLong(monotonicNanos.getAsLong());
    check();
  }

  @Override
  public boolean getAsBoolean() {
    long lastNanos = lastCheckNanos.get();
    long nowNanos = monotonicNanos.getAsLong();
    if (nowNanos - lastNanos >= CHECK_INTERVAL.toNanos()
        && lastCheckNanos.compareAndSet(lastNanos, nowNanos)) {
      check();
    }
    return low;
  }

  private synchronized void check() {
    long free = freeBytes.getAsLong();
    boolean wasLow = low;
    low = free < reserveBytes;
    if (low && !wasLow) {
      log.warn(
          "Refusing new jobs: {} bytes of disk are free, and disk-reserve is {}",
          free,
          reserveBytes);
    } else if (wasLow && !low) {
      log.info("Accepting new jobs again: {} bytes of disk are free", free);
    }
  }
}
