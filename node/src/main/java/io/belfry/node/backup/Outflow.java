package io.belfry.node.backup;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.protobuf.ByteString;
import io.belfry.v1.TakeBackupResponse;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.Semaphore;

/**
 * A call's responses as a stream that blocks while the caller is behind, so that no more than one
 * write waits in memory. Make it where the call starts, and write to it on one other thread.
 */
final class Outflow extends OutputStream {
  private static final int MAX_MESSAGE_BYTES = 256 << 10;

  private final ServerCallStreamObserver<TakeBackupResponse> call;
  private final Duration patience;
  private final Semaphore news = new Semaphore(0);
  private long bytesSent;

  Outflow(ServerCallStreamObserver<TakeBackupResponse> call, Duration patience) {
    this.call = call;
    this.patience = patience;
    call.setOnReadyHandler(news::release);
    call.setOnCancelHandler(news::release);
  }

  long bytesSent() {
    return bytesSent;
  }

  void checkWanted() {
    if (call.isCancelled()) {
      throw Status.CANCELLED.withDescription("the caller hung up").asRuntimeException();
    }
  }

  @Override
  public void write(int oneByte) throws InterruptedIOException {
    write(new byte[] {(byte) oneByte}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws InterruptedIOException {
    for (int done = 0; done < length; done += MAX_MESSAGE_BYTES) {
      awaitRoom();
      ByteString part =
          ByteString.copyFrom(bytes, offset + done, Math.min(length - done, MAX_MESSAGE_BYTES));
      call.onNext(TakeBackupResponse.newBuilder().setData(part).build());
      bytesSent += part.size();
    }
  }

  private void awaitRoom() throws InterruptedIOException {
    long deadlineNanos = System.nanoTime() + patience.toNanos();
    try {
      news.drainPermits();
      for (checkWanted(); !call.isReady(); checkWanted()) {
        if (!news.tryAcquire(deadlineNanos - System.nanoTime(), NANOSECONDS)) {
          throw Status.ABORTED
              .withDescription("the caller read nothing for " + patience.toSeconds() + " s")
              .asRuntimeException();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
  }
}
