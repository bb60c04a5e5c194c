package io.belfry.bench.workload;

import io.belfry.bench.driver.Subject;
import java.util.OptionalLong;
import java.util.Random;
import java.util.function.LongSupplier;

/** How long after its due time a job reaches its consumer, at 1,000 jobs a second. */
final class Lateness {
  private Lateness() {}

  static void run(Trial trial) throws Exception {
    measure(trial);
    trial.expectUnfinished(0);
  }

  /** Runs for a minute, and on for up to five until the leader has taken a snapshot. */
  static void measure(Trial trial) throws Exception {
    Random random = new Random(1);
    // RabbitMQ expires messages only at the head of a queue, so mixed delays make it seconds late.
    LongSupplier delayMs =
        trial.subject == Subject.RABBITMQ ? () -> 3_000 : () -> random.nextInt(1_000, 5_001);
    try (Traffic traffic = new Traffic()) {
      traffic.consume(trial.driver());
      OptionalLong before = trial.deployment.latestSnapshot();
      CpuMeter cpu = new CpuMeter(trial);
      long startNanos = System.nanoTime();
      traffic.pace(
          trial.driver(),
          delayMs,
          () -> {
            long nanos = System.nanoTime() - startNanos;
            return nanos < trial.scaledNanos(60)
                || (nanos < trial.scaledNanos(300) && awaitsSnapshot(trial, before));
          });
      traffic.finish();
      trial.recordLatency("", traffic.ledger.latenessMicros());
      cpu.recordPerMillion(traffic.acked());
      if (before.isPresent()) {
        trial.record("crossed_snapshot", awaitsSnapshot(trial, before) ? 0 : 1);
      }
    }
  }

  private static boolean awaitsSnapshot(Trial trial, OptionalLong before) throws Exception {
    return before.isPresent() && trial.deployment.latestSnapshot().equals(before);
  }
}
