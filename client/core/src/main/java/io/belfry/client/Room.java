package io.belfry.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.belfry.client.RefusedException.Reason;

/** Bounds the number and size of the calls that a client holds. Any thread may call it. */
final class Room {
  private final int maxCalls;
  private final long maxBytes;
  private int calls;
  private long bytes;
  private int waiters;

  Room(int maxCalls, long maxBytes) {
    this.maxCalls = maxCalls;
    this.maxBytes = maxBytes;
  }

  /** Takes room for one call, waiting if need be. A call over the byte limit gets in alone. */
  synchronized void take(int size, long timeoutNanos) {
    if (!fits(size)) {
      await(size, System.nanoTime() + timeoutNanos);
    }
    calls++;
    bytes += size;
  }

  /** Takes room whether or not there is any. */
  synchronized void occupy(int count) {
    calls += count;
  }

  synchronized void free(int size) {
    calls--;
    bytes -= size;
    if (waiters > 0) {
      notifyAll();
    }
  }

  private boolean fits(int size) {
    return calls < maxCalls && (bytes == 0 || bytes + size <= maxBytes);
  }

  private void await(int size, long deadlineNanos) {
    waiters++;
    try {
      while (!fits(size)) {
        long leftNanos = deadlineNanos - System.nanoTime();
        if (leftNanos <= 0) {
          throw new RefusedException(
              Reason.OVERLOADED,
              "the client has %d calls of %d bytes pending; the limits are %d and %d"
                  .formatted(calls, bytes, maxCalls, maxBytes));
        }
        NANOSECONDS.timedWait(this, leftNanos);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RefusedException(
          Reason.OVERLOADED, "the thread was interrupted while it waited for room", e);
    } finally {
      waiters--;
    }
  }
}
