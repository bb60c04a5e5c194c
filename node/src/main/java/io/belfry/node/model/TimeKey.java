package io.belfry.node.model;

/** A place in the time order of one lane: a time, and a sequence number that breaks ties. */
public record TimeKey(long timeMs, long sequence) implements Comparable<TimeKey> {
  /** Before every job. */
  public static final TimeKey FIRST = at(Long.MIN_VALUE);

  /** After every job. */
  public static final TimeKey LAST = at(Long.MAX_VALUE);

  /** Before every job of this time, and after every earlier one. */
  public static TimeKey at(long timeMs) {
    return new TimeKey(timeMs, 0);
  }

  /** A leased job's place is by the end of its lease, and any other's by its due time. */
  public static TimeKey of(JobRecord job) {
    boolean leased = job.getLane() == Lane.LANE_LEASED;
    return new TimeKey(leased ? job.getLeaseEndTimeMs() : job.getDueTimeMs(), job.getSequence());
  }

  /** The very next place. */
  public TimeKey next() {
    return new TimeKey(timeMs, sequence + 1);
  }

  public boolean isBefore(TimeKey other) {
    return compareTo(other) < 0;
  }

  @Override
  public int compareTo(TimeKey other) {
    int byTime = Long.compare(timeMs, other.timeMs);
    return byTime != 0 ? byTime : Long.compareUnsigned(sequence, other.sequence);
  }
}
