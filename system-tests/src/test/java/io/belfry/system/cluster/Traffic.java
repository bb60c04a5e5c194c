package io.belfry.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.util.concurrent.Uninterruptibles;
import io.belfry.testkit.LocalCluster;
import io.belfry.v1.Delivery;
import io.belfry.v1.ScheduleResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Producers and consumers that keep one queue busy, and remember what they were told. */
final class Traffic implements AutoCloseable {
  private static final int PRODUCERS = 2;
  private static final int CONSUMERS = 2;

  /** A delivery, and when the call that brought it began and ended. */
  private record Received(Delivery delivery, long askedNanos, long gotNanos, long latenessMs) {}

  private record Acked(long fence, long confirmedNanos) {}

  private final String queue;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<CompletableFuture<Void>> producers = new ArrayList<>();
  private final List<CompletableFuture<Void>> consumers = new ArrayList<>();
  private final Set<String> accepted = ConcurrentHashMap.newKeySet();
  private final Queue<Received> received = new ConcurrentLinkedQueue<>();
  private final Map<String, Acked> acked = new ConcurrentHashMap<>();
  private volatile boolean producing = true;
  private volatile boolean consuming = true;

  /** Starts the traffic. Each producer pauses for the given time after each job. */
  Traffic(LocalCluster cluster, String queue, Duration pause) {
    this.queue = queue;
    for (int i = 0; i < PRODUCERS; i++) {
      String prefix = "producer-" + i + "/";
      producers.add(
          CompletableFuture.runAsync(() -> produce(new Calls(cluster), prefix, pause), threads));
    }
    for (int i = 0; i < CONSUMERS; i++) {
      consumers.add(CompletableFuture.runAsync(() -> consume(new Calls(cluster)), threads));
    }
  }

  /** Waits until this many more jobs have been acked. */
  void awaitProgress(int jobs) {
    int target = acked.size() + jobs;
    awaitWhileHealthy(() -> acked.size() >= target);
  }

  /** How long it takes, from now, until a poll that has not begun yet brings a job. */
  Duration timeUntilServed() throws Exception {
    long sinceNanos = System.nanoTime();
    Callable<Optional<Long>> firstNanos =
        () ->
            received.stream()
                .filter(one -> one.askedNanos - sinceNanos > 0)
                .map(Received::gotNanos)
                .min(Long::compare);
    awaitWhileHealthy(() -> firstNanos.call().isPresent());
    return Duration.ofNanos(firstNanos.call().orElseThrow() - sinceNanos);
  }

  /** Ends the traffic, and checks that no job was lost, early, changed, or back after its ack. */
  void drainAndCheck() {
    producing = false;
    producers.forEach(CompletableFuture::join);
    awaitWhileHealthy(() -> acked.keySet().containsAll(accepted));
    consuming = false;
    consumers.forEach(CompletableFuture::join);

    assertThat(acked.keySet()).isEqualTo(accepted);
    for (Received one : received) {
      String id = one.delivery.getJob().getId();
      Acked ack = acked.get(id);
      assertThat(one.delivery.getJob().getPayload().toStringUtf8()).isEqualTo(id);
      assertThat(one.latenessMs).as("lateness of %s", id).isNotNegative();
      assertThat(one.delivery.getFence()).as("fence of %s", id).isLessThanOrEqualTo(ack.fence);
      assertThat(one.askedNanos).as("poll that brought %s", id).isLessThan(ack.confirmedNanos);
    }
  }

  /** The lateness that this fraction of the deliveries stayed within. */
  Duration lateness(double fraction) {
    long[] sorted = received.stream().mapToLong(Received::latenessMs).sorted().toArray();
    return Duration.ofMillis(sorted[(int) (fraction * (sorted.length - 1))]);
  }

  @Override
  public void close() {
    producing = false;
    consuming = false;
    threads.shutdown();
  }

  private void produce(Calls calls, String prefix, Duration pause) {
    for (int i = 0; producing; i++) {
      ScheduleResponse response =
          calls.schedule(queue, prefix + i, Duration.ofMillis(i % 20 * 10L));
      assertThat(response.getOutcome()).isEqualTo(ScheduleResponse.Outcome.OUTCOME_CREATED);
      accepted.add(response.getId());
      Uninterruptibles.sleepUninterruptibly(pause);
    }
  }

  private void consume(Calls calls) {
    while (consuming) {
      long askedNanos = System.nanoTime();
      List<Delivery> deliveries = calls.receive(queue, 10, Duration.ofMillis(500));
      for (Delivery delivery : deliveries) {
        long latenessMs = System.currentTimeMillis() - Calls.dueTimeMs(delivery);
        received.add(new Received(delivery, askedNanos, System.nanoTime(), latenessMs));
      }
      for (Delivery delivery : deliveries) {
        if (calls.ack(delivery)) {
          acked.merge(
              delivery.getJob().getId(),
              new Acked(delivery.getFence(), System.nanoTime()),
              (first, second) -> first.fence <= second.fence ? first : second);
        }
      }
    }
  }

  private void awaitWhileHealthy(Callable<Boolean> condition) {
    await()
        .atMost(Duration.ofMinutes(2))
        .failFast(
            () -> {
              producers.forEach(producer -> producer.getNow(null));
              consumers.forEach(consumer -> consumer.getNow(null));
              return false;
            })
        .until(condition);
  }
}
