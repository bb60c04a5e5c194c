package io.belfry.node.backup;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.codahale.metrics.Counter;
import com.codahale.metrics.MetricRegistry;
import com.google.common.base.Throwables;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.util.concurrent.Uninterruptibles;
import io.belfry.node.files.Trash;
import io.belfry.node.raft.ConsensusException;
import io.belfry.node.store.Store;
import io.belfry.v1.BackupGrpc;
import io.belfry.v1.TakeBackupRequest;
import io.belfry.v1.TakeBackupResponse;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends backups, one at a time and each on a thread of its own. A backup is read from hard links,
 * so once they are made it needs nothing more of the node. Any thread may call it.
 */
public final class BackupService extends BackupGrpc.BackupImplBase implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(BackupService.class);
  private static final Duration CHECKPOINT_TIMEOUT = Duration.ofSeconds(20);
  private static final long RETRY_MS = 20;

  /**
   * The node whose state is backed up.
   *
   * @param saveCopy saves a checkpoint into a new directory, or completes with nothing to be asked
   *     again
   */
  public record Source(
      String clusterId,
      String nodeId,
      Function<Path, CompletableFuture<Optional<Store.Census>>> saveCopy) {}

  private final Source source;
  private final Path scratch;
  private final Duration patience;
  private final Counter completed;
  private final Counter failed;
  private @Nullable Thread sender;
  private boolean busy;
  private boolean closed;

  /** Only the sender uses it. A checkpoint that was given up on must not meet a later one. */
  private long checkpoints;

  /**
   * Deletes whatever a crash has left.
   *
   * @param scratch a directory of its own, on the state's file system
   * @param patience how long a caller may read nothing, while its links keep disk space in use
   */
  public BackupService(Source source, Path scratch, Duration patience, MetricRegistry metrics) {
    this.source = source;
    this.scratch = scratch;
    this.patience = patience;
    this.completed = metrics.counter("backups.completed");
    this.failed = metrics.counter("backups.failed");
    deleteScratch();
  }

  @Override
  public synchronized void takeBackup(
      TakeBackupRequest request, StreamObserver<TakeBackupResponse> call) {
    if (closed) {
      call.onError(stopping().asException());
    } else if (busy) {
      String problem = source.nodeId() + " is sending another backup, and sends one at a time";
      call.onError(Status.RESOURCE_EXHAUSTED.withDescription(problem).asException());
    } else {
      Outflow out = new Outflow((ServerCallStreamObserver<TakeBackupResponse>) call, patience);
      Thread previous = sender;
      sender =
          new Thread(
              () -> {
                end(previous);
                answer(call, out);
                deleteScratchSlowly();
              },
              "belfry-backup");
      sender.start();
      busy = true;
    }
  }

  private void answer(StreamObserver<TakeBackupResponse> call, Outflow out) {
    Status status = Status.OK;
    try {
      send(out);
      completed.inc();
      log.info("Sent a backup of {} bytes.", out.bytesSent());
    } catch (IOException
        | ExecutionException
        | InterruptedException
        | TimeoutException
        | RuntimeException e) {
      status = explain(e);
      if (!(e.getCause() instanceof ConsensusException)) {
        failed.inc();
        log.warn("A backup failed after {} bytes: {}", out.bytesSent(), status.getDescription());
      }
    } finally {
      // Before the call ends, so that its caller can ask again at once.
      synchronized (this) {
        busy = false;
      }
    }
    if (status.isOk()) {
      call.onCompleted();
    } else {
      call.onError(status.asException());
    }
  }

  private void send(Outflow out)
      throws IOException, ExecutionException, InterruptedException, TimeoutException {
    long deadlineNanos = System.nanoTime() + CHECKPOINT_TIMEOUT.toNanos();
    while (System.nanoTime() - deadlineNanos < 0) {
      out.checkWanted();
      Path checkpoint = Files.createDirectories(scratch).resolve(Long.toString(++checkpoints));
      long timeMs = System.currentTimeMillis();
      Optional<Store.Census> census =
          source.saveCopy().apply(checkpoint).get(deadlineNanos - System.nanoTime(), NANOSECONDS);
      if (census.isPresent()) {
        BackupFile.write(
            BackupFile.describe(source.clusterId(), source.nodeId(), timeMs, census.get()),
            checkpoint,
            out);
        return;
      }
      deleteScratch();
      Thread.sleep(RETRY_MS);
    }
    throw new TimeoutException();
  }

  private Status explain(Exception error) {
    if (error instanceof StatusRuntimeException known) {
      return known.getStatus();
    }
    if (error instanceof InterruptedException || Thread.currentThread().isInterrupted()) {
      return stopping();
    }
    if (error instanceof TimeoutException) {
      return Status.UNAVAILABLE.withDescription(
          "%s could not save a checkpoint within %s s"
              .formatted(source.nodeId(), CHECKPOINT_TIMEOUT.toSeconds()));
    }
    if (error.getCause() instanceof ConsensusException refusal) {
      return Status.UNAVAILABLE.withDescription(
          "only the leader sends backups: " + refusal.getMessage());
    }
    return Status.INTERNAL.withDescription(
        "%s cannot copy its state, so check its disk: %s"
            .formatted(source.nodeId(), Throwables.getRootCause(error).getMessage()));
  }

  private Status stopping() {
    return Status.UNAVAILABLE.withDescription(source.nodeId() + " is stopping");
  }

  private void deleteScratch() {
    try {
      if (Files.exists(scratch)) {
        MoreFiles.deleteRecursively(scratch, RecursiveDeleteOption.ALLOW_INSECURE);
      }
    } catch (IOException e) {
      log.warn("Could not delete {}: {}", scratch, e.toString());
    }
  }

  /** After a long backup, it has the last name of each table that was compacted away meanwhile. */
  private void deleteScratchSlowly() {
    try {
      Trash.deleteSlowly(scratch);
    } catch (IOException e) {
      log.warn("Could not delete {}: {}", scratch, e.toString());
    }
  }

  /** Ends the backup that is being sent, if any, and waits for its thread. */
  @Override
  public void close() {
    Thread last;
    synchronized (this) {
      closed = true;
      last = sender;
    }
    end(last);
  }

  /** Has a sender stop, and delete at once what it still has. */
  private static void end(@Nullable Thread sender) {
    if (sender != null) {
      sender.interrupt();
      Uninterruptibles.joinUninterruptibly(sender);
    }
  }
}
