package io.belfry.bench.workload;

import static com.google.common.base.Preconditions.checkState;

import io.belfry.bench.driver.Driver;
import io.belfry.bench.driver.Job;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The life cycle with 1,000 consumers: first all on one queue, then each on its own among 10,000
 * queues that all hold a pending job. A request names one queue, so the rate depends on how many
 * jobs in a row go to the same one, and both ends of that are measured.
 */
final class ManyQueues {
  private static final int RUN_OF_JOBS = 100;

  private ManyQueues() {}

  static void run(Trial trial) throws Exception {
    int consumers = trial.scaled(1_000);
    List<String> names = IntStream.range(0, trial.scaled(10_000)).mapToObj(n -> "q" + n).toList();
    List<Driver> queues = trial.cluster().queues(names);
    Backlog pending = new Backlog(trial, Backlog.FAR, Job.USUAL_BYTES);
    for (Driver queue : queues) {
      var unused = pending.add(queue);
    }
    pending.awaitAnswers();
    List<Driver> consumed = queues.subList(0, consumers);
    trial.eachRound(
        () -> {
          trial.record(
              "jobs_per_s_one_queue", rate(trial, List.of(trial.driver()), consumers, RUN_OF_JOBS));
          trial.record("jobs_per_s", rate(trial, consumed, consumers, RUN_OF_JOBS));
          trial.record("scattered_jobs_per_s", rate(trial, consumed, consumers, 1));
        });
    trial.expectUnfinished(0);
    for (Driver queue : queues) {
      checkState(queue.unfinished() == 1, "a queue does not hold just its one pending job");
    }

    trial.recordRatio("jobs_per_s", "jobs_per_s_one_queue");
    trial.recordRatio("scattered_jobs_per_s", "jobs_per_s_one_queue");
  }

  private static double rate(Trial trial, List<Driver> queues, int consumers, int run)
      throws Exception {
    trial.progress.accept("measuring " + queues.size() + " queues in runs of " + run);
    try (Traffic traffic = new Traffic()) {
      for (int i = 0; i < consumers; i++) {
        traffic.addConsumer(queues.get(i % queues.size()), RUN_OF_JOBS);
      }
      return LifeCycle.drive(
          traffic, number -> queues.get(number / run % queues.size()), 1, trial.scaledNanos(20));
    }
  }
}
