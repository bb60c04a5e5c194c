package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.alipay.sofa.jraft.error.RaftError;
import com.alipay.sofa.jraft.storage.snapshot.SnapshotCopier;
import com.alipay.sofa.jraft.storage.snapshot.SnapshotReader;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import io.belfry.node.raft.PeerProto.Manifest;
import io.belfry.node.raft.PeerProto.ReadSnapshotRequest;
import io.grpc.Channel;
import io.grpc.Context;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fetches the leader's snapshot on a thread of its own, and publishes it once every file has the
 * right checksum. Files that an earlier attempt or snapshot already holds are not fetched again, so
 * a large state arrives in the end even over a link that keeps breaking.
 */
final class SnapshotDownload extends SnapshotCopier {
  private static final Logger log = LoggerFactory.getLogger(SnapshotDownload.class);
  private static final long CHUNK_TIMEOUT_SECONDS = 30;

  private final Channel leader;
  private final long index;
  private final SnapshotShelf shelf;
  private final Failure failure;
  private final Function<SavedSnapshot, SnapshotReader> readers;
  private final Context.CancellableContext context = Context.ROOT.withCancellation();
  private final Thread thread;
  private volatile @Nullable SnapshotReader reader;

  SnapshotDownload(
      Channel leader,
      long index,
      SnapshotShelf shelf,
      Failure failure,
      Function<SavedSnapshot, SnapshotReader> readers) {
    this.leader = leader;
    this.index = index;
    this.shelf = shelf;
    this.failure = failure;
    this.readers = readers;
    this.thread = Threads.named("belfry-snapshot-download").newThread(context.wrap(this::run));
  }

  private void run() {
    try {
      reader = readers.apply(shelf.publish(download()));
    } catch (StatusRuntimeException e) {
      log.info("Snapshot {} did not arrive, and will be tried again: {}", index, e.getMessage());
      setError(RaftError.EAGAIN, "%s", e.getMessage());
    } catch (IOException | RuntimeException e) {
      failure.raise("cannot store the leader's snapshot", e);
      setError(RaftError.EINTERNAL, "%s", e.getMessage());
    }
  }

  private SavedSnapshot download() throws IOException {
    SavedSnapshot draft = new SavedSnapshot(shelf.receivingDirectory(), fetchManifest());
    Path files = SavedSnapshot.filesIn(draft.directory());
    Disk.createDirectory(files);
    try (Stream<Path> leftovers = Files.list(files)) {
      for (Path path : leftovers.toList()) {
        if (draft.find(path.getFileName().toString()).isEmpty()) {
          Files.delete(path);
        }
      }
    }
    for (Manifest.File file : draft.manifest().getFilesList()) {
      if (context.isCancelled()) {
        throw Status.CANCELLED.asRuntimeException();
      }
      if (!draft.holds(file) && !link(draft, file)) {
        fetch(draft, file);
      }
      // A file from an earlier attempt needs this too, since that may have ended before its sync.
      try (FileOutputStream out = new FileOutputStream(draft.pathOf(file).toFile(), true)) {
        out.getFD().sync();
      }
    }
    return draft;
  }

  private Manifest fetchManifest() throws IOException {
    byte[] sealed = read(ReadSnapshotRequest.newBuilder()).toByteArray();
    if (!Disk.isSealed(sealed)) {
      throw Status.DATA_LOSS.withDescription("the manifest is garbled").asRuntimeException();
    }
    Manifest manifest = Disk.unseal(sealed, Manifest.parser(), shelf.receivingDirectory());
    for (Manifest.File file : manifest.getFilesList()) {
      if (!file.getName().matches("\\w[\\w.-]*")) {
        throw Status.DATA_LOSS.withDescription("a file's name is not plain").asRuntimeException();
      }
    }
    return manifest;
  }

  private boolean link(SavedSnapshot draft, Manifest.File file) throws IOException {
    SavedSnapshot own = shelf.latest();
    if (own == null || !own.manifest().getFilesList().contains(file) || !own.holds(file)) {
      return false;
    }
    Files.deleteIfExists(draft.pathOf(file));
    Files.createLink(draft.pathOf(file), own.pathOf(file));
    return true;
  }

  private void fetch(SavedSnapshot draft, Manifest.File file) throws IOException {
    // What is there may be a link to a file that is in use, so it must not be overwritten.
    Files.deleteIfExists(draft.pathOf(file));
    ReadSnapshotRequest.Builder request = ReadSnapshotRequest.newBuilder().setFile(file.getName());
    try (FileOutputStream out = new FileOutputStream(draft.pathOf(file).toFile())) {
      while (request.getOffset() < file.getSize()) {
        ByteString chunk = read(request);
        if (chunk.isEmpty()) {
          break;
        }
        chunk.writeTo(out);
        request.setOffset(request.getOffset() + chunk.size());
      }
    }
    if (!draft.holds(file)) {
      read(request.setCheck(true));
      throw Status.DATA_LOSS
          .withDescription(file.getName() + " arrived with a wrong checksum")
          .asRuntimeException();
    }
  }

  private ByteString read(ReadSnapshotRequest.Builder request) {
    return PeerGrpc.newBlockingStub(leader)
        .withDeadlineAfter(CHUNK_TIMEOUT_SECONDS, SECONDS)
        .readSnapshot(request.setIndex(index).build())
        .getData();
  }

  @Override
  public void start() {
    thread.start();
  }

  @Override
  public void cancel() {
    context.cancel(null);
  }

  @Override
  public void join() {
    Uninterruptibles.joinUninterruptibly(thread);
  }

  @Override
  public @Nullable SnapshotReader getReader() {
    return reader;
  }

  @Override
  public void close() {
    cancel();
    join();
  }
}
