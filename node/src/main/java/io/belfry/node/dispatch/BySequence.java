package io.belfry.node.dispatch;

import static java.util.Objects.requireNonNull;

import com.google.common.annotations.VisibleForTesting;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Timers by their job's sequence number, which no other job has. Jobs that came together lie
 * together in the table, as they would not by id, and a timer is its own link in a bucket. So the
 * processor's cache mostly has all that a look-up reads.
 *
 * <p>It gives its memory back as it empties, or each queue would keep the table of its largest
 * burst for ever.
 */
final class BySequence<T extends BySequence.Keyed<T>> {
  private static final int MIN_BUCKETS = 2;
  private static final int RUN_BITS = 8;
  private static final long SCATTER = 0x9E3779B97F4A7C15L;

  /** A timer that can be in one such table at a time. */
  abstract static class Keyed<T> extends Alarm {
    final long sequence;
    @Nullable T nextInBucket;

    Keyed(long sequence) {
      this.sequence = sequence;
    }
  }

  private List<@Nullable T> buckets = emptyBuckets(MIN_BUCKETS);
  private int size;

  @Nullable T get(long sequence) {
    T timer = buckets.get(bucket(sequence));
    while (timer != null && timer.sequence != sequence) {
      timer = timer.nextInBucket;
    }
    return timer;
  }

  /** Adds a timer with a sequence number that no other here has. */
  void add(T timer) {
    link(timer);
    if (++size > buckets.size()) {
      resize(2 * buckets.size());
    }
  }

  /** Removes a timer that is here. */
  void remove(T timer) {
    int bucket = bucket(timer.sequence);
    T before = null;
    for (T other = buckets.get(bucket); other != timer; other = before.nextInBucket) {
      before = requireNonNull(other);
    }
    if (before == null) {
      buckets.set(bucket, timer.nextInBucket);
    } else {
      before.nextInBucket = timer.nextInBucket;
    }
    timer.nextInBucket = null;
    if (--size < buckets.size() / 16) {
      resize(buckets.size() / 8);
    }
  }

  int size() {
    return size;
  }

  @VisibleForTesting
  int bucketCount() {
    return buckets.size();
  }

  /** A copy, in no order. */
  List<T> values() {
    List<T> timers = new ArrayList<>(size);
    for (T first : buckets) {
      for (T timer = first; timer != null; timer = timer.nextInBucket) {
        timers.add(timer);
      }
    }
    return timers;
  }

  private void link(T timer) {
    timer.nextInBucket = buckets.set(bucket(timer.sequence), timer);
  }

  private void resize(int count) {
    List<T> timers = values();
    buckets = emptyBuckets(count);
    timers.forEach(this::link);
  }

  /** Each run of numbers is shifted by a hash, so that no regular step fills just a few buckets. */
  private int bucket(long sequence) {
    long shift = ((sequence >>> RUN_BITS) * SCATTER) >>> Integer.SIZE;
    return (int) (sequence + shift) & (buckets.size() - 1);
  }

  private List<@Nullable T> emptyBuckets(int count) {
    return new ArrayList<>(Collections.nCopies(count, null));
  }
}
