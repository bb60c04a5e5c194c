package io.belfry.bench.workload;

import io.belfry.bench.driver.Deployment;
import io.belfry.bench.driver.Server;
import io.belfry.bench.driver.Site;
import io.belfry.bench.driver.Subject;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;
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

  /** Runs one round on servers that have just started, and returns its figures by name. */
  public Map<String, Double> run(
      Subject subject, Deployment deployment, double scale, Consumer<String> progress)
      throws Exception {
    Trial trial = new Trial(subject, deployment, scale, progress);
    LifeCycle.warmUp(trial);
    switch (this) {
      case LIFE_CYCLE -> LifeCycle.run(trial);
      case ORDERS -> Orders.run(trial);
      case HERD -> Herd.run(trial);
      case LATENESS -> Lateness.run(trial);
      case SINGLE -> Single.run(trial);
      case TEN_MILLION -> LargeBacklog.tenMillion(trial);
      case HUNDRED_MILLION -> LargeBacklog.hundredMillion(trial);
      case FAILOVER -> Failover.run(trial);
      case MANY_QUEUES -> ManyQueues.run(trial);
      case OVERLOAD -> Overload.run(trial);
      case IDLE -> Idle.run(trial);
      case SOAK -> Soak.run(trial);
      case TIMERS -> throw new IllegalStateException("JMH runs " + this);
    }
    trial.record(
        "peak_resident_mib",
        deployment.nodes().stream().mapToDouble(Server::peakResidentMib).max().orElseThrow());
    return trial.figures;
  }

  /** Its name in options and reports. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
