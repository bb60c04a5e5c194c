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
  private long landedBytes;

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

  /** Takes room for a lease on its way. */
  void take(long bytes) {
    inFlightBytes += bytes;
  }

  /** A lease has its reply. The API counts that only once the turn is over, so the room stays. */
  void land(long bytes) {
    landedBytes += bytes;
  }

  /** Nothing more is proposed until the API has the replies that have landed. */
  void endTurn() {
    inFlightBytes -= landedBytes;
    landedBytes = 0;
  }
}
