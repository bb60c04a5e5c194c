package io.belfry.spring;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.belfry.client.Worker;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.SmartLifecycle;

/**
 * Runs a worker for each annotated method. Being in the last lifecycle phase, they start after the
 * beans that the methods use, and have finished before any of those stops. Thread-safe.
 */
final class Workers implements SmartInitializingSingleton, SmartLifecycle {
  private static final Logger log = LoggerFactory.getLogger(Workers.class);

  /** Long enough for an election, and short enough to start while the cluster is down. */
  private static final int STORE_WAIT_SECONDS = 10;

  private final EndpointFinder finder;
  private final boolean enabled;
  private final List<Worker> workers = new ArrayList<>();
  private volatile List<Endpoint> endpoints = List.of();
  private volatile boolean running;

  Workers(EndpointFinder finder, boolean enabled) {
    this.finder = finder;
    this.enabled = enabled;
  }

  @Override
  public void afterSingletonsInstantiated() {
    // The methods are checked even where they do not run, so that any test finds a wrong one.
    List<Endpoint> found = finder.find();
    endpoints = enabled ? found : List.of();
  }

  @Override
  public synchronized void start() {
    if (!running) {
      storeSchedules();
      endpoints.forEach(endpoint -> workers.add(endpoint.consume()));
      running = true;
    }
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  @Override
  public void stop() {
    closeWorkers().join();
  }

  @Override
  public void stop(Runnable callback) {
    var unused = closeWorkers().whenComplete((closed, failure) -> callback.run());
  }

  /** A message for each schedule that the cluster may not hold. */
  List<String> scheduleProblems() {
    return schedules().stream().flatMap(schedule -> schedule.problem().stream()).toList();
  }

  /** Only the cluster can judge a cron expression, so start-up waits a while for its answer. */
  private void storeSchedules() {
    try {
      CompletableFuture.allOf(
              schedules().stream().map(Schedule::store).toArray(CompletableFuture<?>[]::new))
          .get(STORE_WAIT_SECONDS, SECONDS);
    } catch (TimeoutException e) {
      log.warn("Belfry does not answer; the schedules will be stored as soon as it does");
    } catch (ExecutionException e) {
      schedules().forEach(Schedule::stopTrying);
      throw e.getCause() instanceof IllegalStateException refusal
          ? refusal
          : new IllegalStateException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized CompletableFuture<Void> closeWorkers() {
    schedules().forEach(Schedule::stopTrying);
    CompletableFuture<?>[] closing =
        workers.stream().map(Worker::closeAsync).toArray(CompletableFuture<?>[]::new);
    workers.clear();
    running = false;
    return CompletableFuture.allOf(closing);
  }

  private List<Schedule> schedules() {
    return endpoints.stream().map(Endpoint::schedule).filter(Objects::nonNull).toList();
  }
}
