package io.belfry.bench.driver;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** A system's servers on loopback, and a client of them. Closing it deletes their data. */
public abstract class Deployment implements AutoCloseable {
  static final String HOST = "127.0.0.1";
  private static final Duration START_TIMEOUT = Duration.ofMinutes(5);

  final List<Server> servers = new CopyOnWriteArrayList<>();
  private final List<AutoCloseable> connections = new ArrayList<>();
  private @Nullable Driver driver;

  Deployment() {}

  /** Starts the servers, and returns once all of them take part. */
  public abstract void start() throws Exception;

  abstract Driver connect() throws Exception;

  /** The queue that workloads use. A restart replaces it. */
  public final Driver driver() throws Exception {
    if (driver == null) {
      driver = connect();
    }
    return driver;
  }

  /** The servers that hold jobs, with the one that takes the writes first. */
  public List<Server> nodes() throws Exception {
    return List.copyOf(servers);
  }

  /** Names the leader's latest snapshot, in a system whose snapshots a workload should meet. */
  public OptionalLong latestSnapshot() throws Exception {
    return OptionalLong.empty();
  }

  /** Stops all servers in good order, and starts them again on the same data. */
  public final void restart() throws Exception {
    disconnect();
    stopInOrder();
    start();
  }

  /** Ends the servers and deletes their data. A shutdown hook may call it at any time. */
  public final synchronized void destroy() throws IOException {
    servers.forEach(Server::kill);
    for (Server server : servers) {
      server.deleteData();
    }
  }

  @Override
  public void close() throws Exception {
    try {
      disconnect();
    } finally {
      destroy();
    }
  }

  final void stopInOrder() {
    List<Server> running = servers.stream().filter(Server::isRunning).toList();
    running.forEach(server -> server.signal("TERM"));
    running.forEach(Server::awaitExit);
  }

  final Server addServer(Site site, String name) throws IOException {
    Server server = new Server(site, name);
    servers.add(server);
    return server;
  }

  /** Has a client closed before the servers stop. */
  final <T extends AutoCloseable> T own(T connection) {
    connections.add(connection);
    return connection;
  }

  final void disconnect() throws Exception {
    driver = null;
    while (!connections.isEmpty()) {
      connections.remove(connections.size() - 1).close();
    }
  }

  /** Waits until the probe says yes. A probe that throws says no. */
  static void awaitReady(Server server, Callable<Boolean> probe) throws InterruptedException {
    long startNanos = System.nanoTime();
    Exception lastFailure = null;
    while (server.isRunning() && System.nanoTime() - startNanos < START_TIMEOUT.toNanos()) {
      try {
        if (probe.call()) {
          return;
        }
      } catch (Exception e) {
        lastFailure = e;
      }
      Thread.sleep(20);
    }
    throw new IllegalStateException(server + " did not get ready; see " + server.log, lastFailure);
  }
}
