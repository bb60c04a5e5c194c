package io.belfry.bench.workload;

import static java.util.concurrent.TimeUnit.MINUTES;

import com.google.common.math.Quantiles;
import io.belfry.bench.driver.Driver;
import io.belfry.bench.driver.Server;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The time from the loss of the leader to the next delivery, at 1,000 jobs a second. Only a job
 * that came due after the loss counts, since others may have been on their way already.
 */
final class Failover {
  enum Loss {
    KILL,
    FREEZE
  }

  private static final long SETTLE_MS = 2_000;

  private Failover() {}

  static void run(Trial trial) throws Exception {
    record(trial, "kill_", measure(trial, Loss.KILL, trial.scaled(10)));
    record(trial, "freeze_", measure(trial, Loss.FREEZE, trial.scaled(10)));
    trial.expectUnfinished(0);
  }

  /** Returns the seconds that each failover took. */
  static List<Double> measure(Trial trial, Loss loss, int times) throws Exception {
    trial.progress.accept("losing the leader: " + loss + " x " + times);
    List<Double> seconds = new ArrayList<>();
    Driver queue = trial.driver();
    AtomicBoolean goOn = new AtomicBoolean(true);
    try (Traffic traffic = new Traffic()) {
      traffic.consume(queue);
      FutureTask<Boolean> producer =
          new FutureTask<>(
              () -> {
                traffic.pace(queue, () -> LifeCycle.DELAY_MS, goOn::get);
                return true;
              });
      new Thread(producer, "producer").start();
      try {
        while (seconds.size() < times && !producer.isDone()) {
          Thread.sleep(SETTLE_MS);
          seconds.add(loseLeader(trial, loss, traffic.ledger));
        }
      } finally {
        goOn.set(false);
      }
      producer.get();
      traffic.finish();
    }
    return seconds;
  }

  private static double loseLeader(Trial trial, Loss loss, Ledger ledger) throws Exception {
    Server leader = trial.deployment.nodes().get(0);
    long lossNanos = System.nanoTime();
    leader.signal(loss == Loss.KILL ? "KILL" : "STOP");
    long deliveryNanos = ledger.nextDeliveryDueAfter(System.currentTimeMillis()).get(1, MINUTES);
    if (loss == Loss.KILL) {
      leader.kill();
      leader.launch();
    } else {
      leader.signal("CONT");
    }
    trial.cluster().awaitAllReady();
    return (deliveryNanos - lossNanos) / 1e9;
  }

  private static void record(Trial trial, String prefix, List<Double> seconds) {
    trial.record(prefix + "median_s", Quantiles.median().compute(seconds));
    trial.record(prefix + "max_s", Collections.max(seconds));
  }
}
