package io.belfry.node.engine;

/** The turns in a job's life that an operator counts. */
public enum JobEvent {
  /** A new or replacing job was stored, by Schedule or by the first part of a Gather. */
  SCHEDULED,
  /** A job or an occurrence was acked. A repeated ack does not count. */
  ACKED,
  CANCELLED,
  DIED,
  /** A job was leased ahead of its time, or behind one that was. */
  RESERVED,
  /** A job's reservation was taken back. */
  WITHDRAWN
}
