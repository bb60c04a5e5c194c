package io.belfry.node.dispatch;

import io.belfry.node.engine.LeaseLimits;
import java.util.function.BooleanSupplier;

/**
 * Bounds the payloads that are read for replies. Without it, a thousand waiting consumers of large
 * jobs would have four gigabytes read for them in one entry.
 */
final class ReplyRoom {
  private static final long MAX_IN_FLIGHT_BYTES = 4 * LeaseLimits.REPLY_BYTES;

  /** Any poll may have this much, so that large jobs and slow readers do not hold up small ones. */
  private static final long ALWAYS_BYTES = 4 << 10;

  private final BooleanSupplier consumersKeepUp;
  private long inFlightBytes;

  ReplyRoom(BooleanSupplier consumersKeepUp) {
    this.consumersKeepUp = consumersKeepUp;
  }

  /** Whether a reply of any size may be proposed now. */
  boolean isAmple() {
    return inFlightBytes < MAX_IN_FLIGHT_BYTES && consumersKeepUp.getAsBoolean();
  }

  /** The most that the next reply may hold. */
  long bytes() {
    return isAmple() ? LeaseLimits.REPLY_BYTES : ALWAYS_BYTES;
  }

  /** Takes room for a lease on its way, or with a negative number gives it back. */
  void take(long bytes) {
    inFlightBytes += bytes;
  }
}
