package io.belfry.cli;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.base.Throwables;
import io.belfry.client.ClusterStatus;
import io.belfry.v1.BackupGrpc;
import io.belfry.v1.TakeBackupRequest;
import io.belfry.v1.TakeBackupResponse;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.stub.BlockingClientCall;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Optional;
import java.util.concurrent.TimeoutException;

/** Finds the leader, and receives one backup from it. */
final class BackupDownload {
  /** The leader may be silent for 20 s while it waits for its turn to save a checkpoint. */
  private static final long MIN_SILENCE_MS = 30_000;

  private static final long RETRY_MS = 200;

  private final Session session;
  private long bytes;

  BackupDownload(Session session) {
    this.session = session;
  }

  /** Follows a change of leader until the first byte has come. After that it cannot go back. */
  void into(OutputStream out) throws IOException {
    long deadlineNanos = System.nanoTime() + session.timeout.toNanos();
    try {
      while (true) {
        Status status = tryLeader(out);
        if (status.isOk()) {
          return;
        }
        boolean away = status.getCode() == Status.Code.UNAVAILABLE;
        if (!away || bytes > 0 || System.nanoTime() - deadlineNanos > 0) {
          throw new Failure(
              away || status.getCode() == Status.Code.RESOURCE_EXHAUSTED
                  ? Exit.UNAVAILABLE
                  : Exit.FAILED,
              "no backup was written: " + status.getDescription());
        }
        Thread.sleep(RETRY_MS);
      }
    } catch (InterruptedException e) {
      throw new Failure(Exit.FAILED, "no backup was written: interrupted");
    }
  }

  private Status tryLeader(OutputStream out) throws IOException, InterruptedException {
    ClusterStatus cluster = session.client().cluster();
    Optional<ClusterStatus.Member> leader =
        cluster.members().stream()
            .filter(member -> cluster.leaderId().equals(Optional.of(member.id())))
            .findAny();
    if (leader.isEmpty()) {
      return Status.UNAVAILABLE.withDescription(
          "there is no leader, which needs a majority of the nodes; if they are lost for good, see"
              + " --stopped-node");
    }
    String name = leader.get().id() + " at " + leader.get().address();
    long silenceMs = Math.max(MIN_SILENCE_MS, session.timeout.toMillis());
    ManagedChannel channel = session.channel(leader.get().address());
    try (Progress progress = new Progress(session.shell, "Received %,d bytes")) {
      BlockingClientCall<?, TakeBackupResponse> call =
          BackupGrpc.newBlockingV2Stub(channel).takeBackup(TakeBackupRequest.getDefaultInstance());
      for (TakeBackupResponse part; (part = call.read(silenceMs, MILLISECONDS)) != null; ) {
        part.getData().writeTo(out);
        bytes += part.getData().size();
        progress.show(bytes);
      }
      return Status.OK;
    } catch (StatusException e) {
      // Only a failure of the connection has a cause, and gRPC's own words for it say little.
      String problem =
          e.getCause() == null
              ? ": " + e.getStatus().getDescription()
              : (bytes == 0 ? " cannot be reached: " : " broke off: ")
                  + Throwables.getRootCause(e).getMessage();
      return e.getStatus().withDescription(name + problem);
    } catch (TimeoutException e) {
      return Status.UNAVAILABLE.withDescription(
          name + " sent nothing for " + silenceMs / 1000 + " s");
    } finally {
      channel.shutdownNow();
    }
  }
}
