package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.belfry.node.raft.PeerProto.Manifest;
import io.belfry.node.raft.PeerProto.ReadSnapshotRequest;
import io.grpc.Status;
import io.grpc.StatusException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;

/** Answers a {@link SnapshotDownload}. Any thread may call it. */
final class SnapshotUpload {
  private static final int CHUNK_BYTES = 512 << 10;

  private final SnapshotShelf shelf;
  private final Failure failure;
  private long busyUntilNanos = System.nanoTime();
  private long firstReadNanos;

  SnapshotUpload(SnapshotShelf shelf, Failure failure) {
    this.shelf = shelf;
    this.failure = failure;
  }

  /**
   * Whether a member is downloading a snapshot, or is likely to be still catching up from there.
   * That is taken to last as long again as the download, and a second.
   */
  synchronized boolean hasCustomer() {
    return System.nanoTime() - busyUntilNanos < 0;
  }

  private synchronized void noteRead() {
    long nowNanos = System.nanoTime();
    firstReadNanos = hasCustomer() ? firstReadNanos : nowNanos;
    busyUntilNanos = nowNanos + (nowNanos - firstReadNanos) + SECONDS.toNanos(1);
  }

  ByteString read(ReadSnapshotRequest request) throws StatusException {
    noteRead();
    SavedSnapshot snapshot = shelf.acquire(request.getIndex());
    if (snapshot == null) {
      throw Status.NOT_FOUND.withDescription("a newer snapshot has replaced it").asException();
    }
    try {
      if (request.getFile().isEmpty()) {
        return ByteString.copyFrom(Disk.seal(snapshot.manifest().toByteArray()));
      }
      Manifest.File file =
          snapshot.find(request.getFile()).orElseThrow(Status.NOT_FOUND::asException);
      if (request.getCheck() || !Files.exists(snapshot.pathOf(file))) {
        shelf.check(snapshot, file);
      }
      try (RandomAccessFile in = new RandomAccessFile(snapshot.pathOf(file).toFile(), "r")) {
        long offset = Math.max(0, Math.min(request.getOffset(), in.length()));
        byte[] chunk = new byte[(int) Math.min(CHUNK_BYTES, in.length() - offset)];
        in.seek(offset);
        in.readFully(chunk);
        return UnsafeByteOperations.unsafeWrap(chunk);
      }
    } catch (IOException e) {
      failure.raise("cannot send a snapshot", e);
      throw Status.DATA_LOSS.withDescription(e.getMessage()).asException();
    } finally {
      shelf.release(snapshot);
    }
  }
}
