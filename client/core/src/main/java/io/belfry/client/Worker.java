package io.belfry.client;

import java.util.concurrent.CompletableFuture;

/**
 * Runs a handler on a queue's due jobs, and extends their leases meanwhile. It outlasts failovers
 * and outages, and keeps the JVM alive until it is closed.
 */
public interface Worker extends AutoCloseable {
  /** True until the worker is asked to close. */
  boolean isRunning();

  /**
   * Stops taking jobs, releases those that have not started, and waits for the running handlers and
   * their acks. Handlers that outlast {@link WorkerOptions#withShutdownTimeout} are interrupted,
   * and their jobs released. Called from one of the worker's own handlers, it does not wait.
   */
  @Override
  void close();

  /** Starts to {@link #close}. No handler starts after this returns. */
  CompletableFuture<Void> closeAsync();
}
