package io.belfry.client;

import java.util.Map;

/** A job with its payload, which is decoded when it is asked for. */
public interface Job<T> extends JobInfo {
  /**
   * The payload. A finished job has none left, and a gathered job has {@link #parts} instead; for
   * those the codec is given no bytes.
   *
   * @throws DecodeException if the queue's codec cannot read it
   */
  T payload();

  /** A copy of the payload as it is stored. */
  byte[] payloadBytes();

  /**
   * The parts of a gathered job in the order of their names; empty for any other job.
   *
   * @throws DecodeException if the queue's codec cannot read one
   */
  Map<String, T> parts();

  /** Whether this is a gathered job whose parts all arrived in time. */
  boolean isComplete();
}
