package io.belfry.node.metrics;

import com.codahale.metrics.Reservoir;
import com.codahale.metrics.Snapshot;
import com.codahale.metrics.WeightedSnapshot;
import com.codahale.metrics.WeightedSnapshot.WeightedSample;
import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/**
 * Counts every duration in one of a few ranges. Unlike a sample, such counts can be added up over
 * nodes and subtracted over time. Any thread may call it.
 */
public final class Buckets implements Reservoir {
  /** The upper bound of each bucket but the last, which has none. */
  public static final List<Double> BOUNDS_SECONDS =
      List.of(
          0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0,
          600.0, 3600.0);

  private final double unitsPerSecond;
  private final long[] bounds;
  private final LongAdder[] counts;
  private final DoubleAdder sum = new DoubleAdder();

  Buckets(double unitsPerSecond) {
    this.unitsPerSecond = unitsPerSecond;
    bounds = BOUNDS_SECONDS.stream().mapToLong(s -> (long) (s * unitsPerSecond + 0.01)).toArray();
    counts = Stream.generate(LongAdder::new).limit(bounds.length + 1L).toArray(LongAdder[]::new);
  }

  @Override
  public void update(long value) {
    int found = Arrays.binarySearch(bounds, value);
    counts[found >= 0 ? found : -found - 1].increment();
    sum.add((double) Math.max(0, value));
  }

  /** How many values fell into each bucket. */
  public List<Long> counts() {
    return Stream.of(counts).map(LongAdder::sum).toList();
  }

  double sumSeconds() {
    return sum.sum() / unitsPerSecond;
  }

  @Override
  public int size() {
    return Ints.saturatedCast(Stream.of(counts).mapToLong(LongAdder::sum).sum());
  }

  /** Takes each value for its bucket's bound. */
  @Override
  public Snapshot getSnapshot() {
    List<WeightedSample> samples = new ArrayList<>();
    for (int i = 0; i < counts.length; i++) {
      double count = counts[i].doubleValue();
      if (count > 0) {
        samples.add(new WeightedSample(bounds[Math.min(i, bounds.length - 1)], count));
      }
    }
    return new WeightedSnapshot(samples);
  }
}
