package io.belfry.client;

import static java.util.Objects.requireNonNull;

import io.belfry.v1.AdminGrpc;
import io.belfry.v1.GetClusterRequest;
import io.belfry.v1.ListQueuesRequest;
import io.belfry.v1.ListQueuesResponse;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The implementation of {@link Belfry}. */
final class Client implements Belfry {
  /** Stands in for the queue in calls that have none. No queue has this name. */
  private static final String NO_QUEUE = "";

  private final Connection connection;
  private final Set<QueueWorker<?>> workers = ConcurrentHashMap.newKeySet();
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
  private boolean closing;

  Client(Connection connection) {
    this.connection = connection;
  }

  @Override
  public <T> JobQueue<T> queue(String name, Codec<T> codec) {
    return new RemoteQueue<>(
        this,
        new QueueRef<>(connection, Checks.name("queue", name), requireNonNull(codec, "codec")));
  }

  @Override
  public Stream<QueueStatus> queues() {
    return queues(NO_QUEUE);
  }

  /** Lists the queues, once the calls made so far on one of them have ended. */
  Stream<QueueStatus> queues(String after) {
    return Pages.stream(
        token -> {
          ListQueuesRequest request =
              ListQueuesRequest.newBuilder()
                  .setPageSize(Checks.MAX_BATCH)
                  .setPageToken(token)
                  .build();
          ListQueuesResponse page =
              Failures.awaitRead(
                  connection.read(
                      after,
                      token.isEmpty() ? Op.Scope.prefixRead("") : Op.Scope.NONE,
                      AdminGrpc.getListQueuesMethod(),
                      request));
          return new Pages.Page<>(
              page.getQueuesList().stream().map(Results::of).toList(), page.getNextPageToken());
        });
  }

  @Override
  public ClusterStatus cluster() {
    return Failures.awaitRead(fetchCluster());
  }

  @Override
  public CompletableFuture<ClusterStatus> clusterAsync() {
    return connection.async(this::fetchCluster);
  }

  private CompletableFuture<ClusterStatus> fetchCluster() {
    return connection
        .read(
            NO_QUEUE,
            Op.Scope.NONE,
            AdminGrpc.getGetClusterMethod(),
            GetClusterRequest.getDefaultInstance())
        .thenApply(Results::of);
  }

  synchronized <T> Worker startWorker(
      QueueRef<T> queue, WorkerOptions options, JobHandler<T> handler) {
    if (closing) {
      throw Failures.closed();
    }
    QueueWorker<T> worker = new QueueWorker<>(queue, options, handler, workers::remove);
    workers.add(worker);
    worker.start();
    return worker;
  }

  @Override
  public void close() {
    boolean first;
    synchronized (this) {
      first = !closing;
      closing = true;
    }
    List<QueueWorker<?>> running = List.copyOf(workers);
    running.forEach(QueueWorker::stop);
    boolean inHandler = running.stream().anyMatch(QueueWorker::isHandlerThread);
    if (first && inHandler) {
      // The close has to wait for the handler that asked for it.
      new Thread(() -> finishClosing(running), "belfry-client-close").start();
    } else if (first) {
      finishClosing(running);
    } else if (!inHandler) {
      closed.join();
    }
  }

  private void finishClosing(List<QueueWorker<?>> running) {
    try {
      running.forEach(QueueWorker::close);
      connection.close();
    } finally {
      closed.complete(true);
    }
  }
}
