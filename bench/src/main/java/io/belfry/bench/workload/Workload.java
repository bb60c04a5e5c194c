package io.belfry.bench.workload;

import com.google.common.collect.ListMultimap;
import io.belfry.bench.driver.Deployment;
import io.belfry.bench.driver.Server;
import io.belfry.bench.driver.Site;
import io.belfry.bench.driver.Subject;
import java.io.IOException;
import java.util.Locale;
import java.util.function.Consumer;

/** The workloads. docs/performance.md describes each. */
public enum Workload {
  LIFE_CYCLE,
  ORDERS,
  HERD,
  LATENESS,
  SINGLE,
  TEN_MILLION,
  HUNDRED_MILLION,
  FAILOVER,
  MANY_QUEUES,
  OVERLOAD,
  IDLE,
  SOAK,
  /** Needs no servers: JMH runs it. */
  TIMERS;

  /** Whether it runs only when it is named, and then once unless told otherwise. */
  public boolean isLong() {
    return this == HUNDRED_MILLION || this == SOAK;
  }

  /** RabbitMQ cannot cancel or aim at an instant, and Redisson scans a list for each cancel. */
  public boolean suits(Subject subject) {
    return switch (this) {
      case LIFE_CYCLE, LATENESS, SINGLE, IDLE -> true;
      case ORDERS, HERD -> subject != Subject.RABBITMQ && subject != Subject.REDISSON;
      default -> subject == Subject.BELFRY;
    };
  }

  public Deployment layOut(Subject subject, Site site) throws IOException {
    return subject.layOut(site, this == HUNDRED_MILLION ? 1 : 3);
  }

  /**
   * Warms up servers that have just started, runs the rounds, and returns their figures by name.
   */
  public ListMultimap<String, Double> run(
      Subject subject, Deployment deployment, double scale, int rounds, Consumer<String> progress)
      throws Exception {
    Trial trial = new Trial(subject, deployment, scale, rounds, progress);
    LifeCycle.warmUp(trial, warmUpSeconds(subject));
    switch (this) {
      case LIFE_CYCLE -> trial.eachRound(() -> LifeCycle.run(trial));
      case ORDERS -> Orders.run(trial);
      case HERD -> trial.eachRound(() -> Herd.run(trial));
      case LATENESS -> trial.eachRound(() -> Lateness.run(trial));
      case SINGLE -> Single.run(trial);
      case TEN_MILLION -> LargeBacklog.tenMillion(trial);
      case HUNDRED_MILLION -> LargeBacklog.hundredMillion(trial);
      case FAILOVER -> trial.eachRound(() -> Failover.run(trial));
      case MANY_QUEUES -> ManyQueues.run(trial);
      case OVERLOAD -> trial.eachRound(() -> Overload.run(trial));
      case IDLE -> Idle.run(trial);
      case SOAK -> trial.eachRound(() -> Soak.run(trial));
      case TIMERS -> throw new IllegalStateException("JMH runs " + this);
    }
    trial.record(
        "peak_resident_mib",
        deployment.nodes().stream().mapToDouble(Server::peakResidentMib).max().orElseThrow());
    trial.report("in all");
    return trial.figures;
  }

  /**
   * Belfry's nodes are JVMs, whose compilers take about a minute to catch up when they share two
   * cores with the load. That is in vain where the workload restarts them.
   */
  private int warmUpSeconds(Subject subject) {
    boolean compiles = subject == Subject.BELFRY && this != HERD && this != FAILOVER && !isLong();
    return compiles ? 60 : 15;
  }

  /** Its name in options and reports. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
