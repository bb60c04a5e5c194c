package io.belfry.cli;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.Job;
import io.belfry.client.JobQueue;
import io.belfry.client.Worker;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** 500 jobs a second through the Java client, each due a quarter of a second after it is sent. */
final class SteadyLoad implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final Duration DELAY = Duration.ofMillis(250);
  private static final int JOBS_PER_BEAT = 5;
  private static final long BEAT_MS = 10;

  record Figures(int jobs, Duration medianLateness, Duration worstLateness, Duration slowestCall) {
    @Override
    public String toString() {
      return "%d jobs, late by %d ms at the median and %d ms at worst; the slowest call took %d ms"
          .formatted(
              jobs, medianLateness.toMillis(), worstLateness.toMillis(), slowestCall.toMillis());
    }
  }

  private final JobQueue<String> queue;
  private final Worker worker;
  private final ScheduledExecutorService producer = Executors.newSingleThreadScheduledExecutor();
  private final AtomicInteger sent = new AtomicInteger();
  private final AtomicInteger answered = new AtomicInteger();
  private final AtomicLong slowestCallNanos = new AtomicLong();
  private final AtomicLong recentWorstMs = new AtomicLong();
  private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
  private final Map<Integer, Duration> lateness = new ConcurrentHashMap<>();
  private volatile int firstMeasured;

  SteadyLoad(Belfry belfry, String queueName) {
    queue = belfry.queue(queueName, Codec.text());
    worker = queue.consume(this::handle);
    var unused = producer.scheduleAtFixedRate(this::beat, 0, BEAT_MS, MILLISECONDS);
  }

  /** Lets some jobs through that do not count. */
  void warmUp(int jobs) {
    awaitProgress(jobs);
    firstMeasured = sent.get();
    recentWorstMs.set(0);
  }

  /** Lets some more jobs through, and prints the worst lateness since the last step. */
  void endStep(String name) {
    awaitProgress(200);
    System.out.println(name + ": late by " + recentWorstMs.getAndSet(0) + " ms at worst");
  }

  void awaitProgress(int jobs) {
    int target = sent.get() + jobs;
    await().atMost(PATIENCE).until(() -> lateness.size() >= target || !failures.isEmpty());
    assertThat(failures).isEmpty();
  }

  /** Stops sending, and checks that every call succeeded and every job came. */
  Figures finish() {
    producer.shutdown();
    await().atMost(PATIENCE).until(() -> producer.isTerminated() && answered.get() == sent.get());
    awaitProgress(0);
    Duration[] sorted =
        lateness.entrySet().stream()
            .filter(job -> job.getKey() >= firstMeasured)
            .map(Map.Entry::getValue)
            .sorted()
            .toArray(Duration[]::new);
    assertThat(sorted[0]).isGreaterThanOrEqualTo(Duration.ZERO);
    return new Figures(
        sorted.length,
        sorted[sorted.length / 2],
        sorted[sorted.length - 1],
        Duration.ofNanos(slowestCallNanos.get()));
  }

  private void beat() {
    for (int i = 0; i < JOBS_PER_BEAT; i++) {
      int number = sent.getAndIncrement();
      long startNanos = System.nanoTime();
      var unused =
          queue
              .scheduleAsync(Integer.toString(number), "payload", DELAY)
              .whenComplete(
                  (result, error) -> {
                    if (error != null) {
                      failures.add(error);
                    } else if (firstMeasured > 0 && number >= firstMeasured) {
                      slowestCallNanos.accumulateAndGet(System.nanoTime() - startNanos, Math::max);
                    }
                    answered.incrementAndGet();
                  });
    }
  }

  private void handle(Job<String> job) {
    Duration late = Duration.between(job.dueTime(), Instant.now());
    int number = Integer.parseInt(job.id());
    if (lateness.putIfAbsent(number, late) == null && number >= firstMeasured) {
      recentWorstMs.accumulateAndGet(late.toMillis(), Math::max);
    }
  }

  @Override
  public void close() {
    producer.shutdownNow();
    worker.close();
  }
}
