package io.belfry.bench.timers;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** The time for one timer, while many others are pending one to two hours ahead. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@SuppressWarnings("NullAway.Init") // JMH fills in the parameters and calls setUp.
public class TimerBenchmark {
  private static final long HOUR_MS = TimeUnit.HOURS.toMillis(1);

  /** Enough that waiting for the last delay and tick is a small part of the time. */
  private static final int BURST = 200_000;

  @Param({"belfry", "delay-queue", "scheduled-executor", "netty-wheel"})
  public String system;

  @Param({"1000", "1000000"})
  public int pending;

  private final SplittableRandom random = new SplittableRandom(1);
  private final AtomicInteger fired = new AtomicInteger();
  private final Runnable task = fired::incrementAndGet;
  private Load<?> load;

  @Setup
  public void setUp() {
    load = new Load<>(Timers.named(system));
  }

  @TearDown
  public void tearDown() {
    load.timers.close();
    checkFired(0);
  }

  /** Cancels a random pending timer and sets another. */
  @Benchmark
  public void replace() {
    load.replace(random.nextInt(pending));
  }

  /** Sets a burst of timers up to 2 ms ahead, and waits until all have fired. */
  @Benchmark
  @OperationsPerInvocation(BURST)
  public void fire() {
    for (int i = 0; i < BURST; i++) {
      load.timers.set(random.nextInt(3), task);
    }
    while (fired.get() < BURST) {
      load.timers.poll();
      Thread.onSpinWait();
    }
    checkFired(BURST);
  }

  private void checkFired(int expected) {
    int found = fired.getAndSet(0);
    if (found != expected) {
      throw new IllegalStateException(found + " timers fired, but " + expected + " were due");
    }
  }

  private final class Load<H> {
    final Timers<H> timers;
    final List<H> far = new ArrayList<>();

    Load(Timers<H> timers) {
      this.timers = timers;
      for (int i = 0; i < pending; i++) {
        far.add(setFar());
      }
    }

    void replace(int index) {
      timers.cancel(far.set(index, setFar()));
    }

    private H setFar() {
      return timers.set(random.nextLong(HOUR_MS, 2 * HOUR_MS), task);
    }
  }
}
