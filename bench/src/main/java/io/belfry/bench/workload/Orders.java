package io.belfry.bench.workload;

import io.belfry.bench.driver.Job;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;

/** Time-outs for unpaid orders: a million are pending, and nine in ten new ones are cancelled. */
final class Orders {
  /** How many orders later one is paid. */
  private static final int PAID_AFTER = 10_000;

  private Orders() {}

  static void run(Trial trial) throws Exception {
    Backlog orders = new Backlog(trial, Duration.ofMinutes(30), Job.USUAL_BYTES);
    double fillRate = orders.growTo(trial.scaled(1_000_000));
    // The warm-up has no cancels in it.
    place(trial, orders, 0, trial.scaledNanos(10));
    trial.record("fill_jobs_per_s", fillRate);

    trial.eachRound(
        () -> {
          CpuMeter cpu = new CpuMeter(trial);
          long startNanos = System.nanoTime();
          int placed = place(trial, orders, trial.scaled(1_000_000), trial.scaledNanos(30));
          trial.record("jobs_per_s", placed / Trial.secondsSince(startNanos));
          cpu.recordPerMillion(placed);
          trial.recordLatency("cancel_", orders.cancelSample(2_000));
          orders.check();
        });
  }

  /** Places orders until both the count and the time are reached, and returns how many. */
  private static int place(Trial trial, Backlog orders, int count, long nanos) throws Exception {
    long startNanos = System.nanoTime();
    int first = orders.issued();
    int paidAfter = trial.scaled(PAID_AFTER);
    Queue<CompletableFuture<?>> unpaid = new ArrayDeque<>();
    while (true) {
      boolean more = orders.issued() - first < count || System.nanoTime() - startNanos < nanos;
      if (more) {
        unpaid.add(orders.add(trial.driver()));
      } else if (unpaid.isEmpty()) {
        orders.awaitAnswers();
        return orders.issued() - first;
      }
      if (!more || unpaid.size() > paidAfter) {
        int oldest = orders.issued() - unpaid.size();
        unpaid.remove().join();
        if (oldest % 10 != 0) {
          var unused = orders.cancel(oldest);
        }
      }
    }
  }
}
