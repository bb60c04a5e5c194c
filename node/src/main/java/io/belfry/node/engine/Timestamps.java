package io.belfry.node.engine;

import com.google.protobuf.Timestamp;

/**
 * Gives neighbours in a reply the same object for the same time, as the jobs of a batch mostly
 * have. It is then built and measured only once. One thread at a time may call it.
 */
public final class Timestamps {
  private long lastMs;
  private Timestamp last = Timestamp.getDefaultInstance();

  public Timestamp of(long timeMs) {
    if (timeMs != lastMs) {
      lastMs = timeMs;
      last = Views.timestamp(timeMs);
    }
    return last;
  }
}
