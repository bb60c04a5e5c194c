package io.belfry.node.raft;

import static java.util.Objects.requireNonNull;

import com.alipay.sofa.jraft.entity.RaftOutter.SnapshotMeta;
import com.alipay.sofa.jraft.option.SnapshotCopierOptions;
import com.alipay.sofa.jraft.storage.SnapshotStorage;
import com.alipay.sofa.jraft.storage.SnapshotThrottle;
import com.alipay.sofa.jraft.storage.snapshot.SnapshotCopier;
import com.alipay.sofa.jraft.storage.snapshot.SnapshotReader;
import com.alipay.sofa.jraft.storage.snapshot.SnapshotWriter;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import io.grpc.Channel;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Shows a {@link SnapshotShelf} to JRaft. Its own storage checks no checksum, takes an unreadable
 * snapshot for none, and replaces a good snapshot with a download before anyone can look at it.
 *
 * <p>The manifest is the list of files, so JRaft's calls for keeping such a list are not supported.
 */
final class JraftSnapshots implements SnapshotStorage {
  private final String nodeId;
  private final SnapshotShelf shelf;
  private final RosterFile roster;
  private final Function<String, Channel> channels;
  private final Failure failure;

  JraftSnapshots(
      String nodeId, Storage storage, Function<String, Channel> channels, Failure failure) {
    this.nodeId = nodeId;
    this.shelf = storage.snapshots();
    this.roster = storage.roster();
    this.channels = channels;
    this.failure = failure;
  }

  @Override
  public @Nullable SnapshotWriter create() {
    try {
      Disk.deleteTree(shelf.savingDirectory());
      Disk.createDirectory(shelf.savingDirectory());
      return new Writer();
    } catch (IOException e) {
      failure.raise("cannot save a snapshot", e);
      return null;
    }
  }

  @Override
  public @Nullable SnapshotReader open() {
    SavedSnapshot snapshot = shelf.acquireLatest();
    return snapshot == null ? null : new Reader(snapshot, /* acquired= */ true);
  }

  @Override
  public SnapshotCopier startToCopyFrom(String uri, SnapshotCopierOptions options) {
    int slash = uri.indexOf('/');
    SnapshotDownload download =
        new SnapshotDownload(
            channels.apply(uri.substring(0, slash)),
            Long.parseLong(uri.substring(slash + 1)),
            shelf,
            failure,
            snapshot -> {
              roster.learn(snapshot.manifest().getRoster());
              // JRaft never closes this reader, and publishes nothing while it loads from it.
              return new Reader(snapshot, /* acquired= */ false);
            });
    download.start();
    return download;
  }

  @Override
  public SnapshotReader copyFrom(String uri, SnapshotCopierOptions options) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean setFilterBeforeCopyRemote() {
    throw new UnsupportedOperationException();
  }

  @Override
  public void setSnapshotThrottle(SnapshotThrottle throttle) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean init(Void unused) {
    return true;
  }

  @Override
  public void shutdown() {}

  private final class Reader extends SnapshotReader {
    private final SavedSnapshot snapshot;
    private final AtomicBoolean acquired;

    Reader(SavedSnapshot snapshot, boolean acquired) {
      this.snapshot = snapshot;
      this.acquired = new AtomicBoolean(acquired);
    }

    @Override
    public SnapshotMeta load() {
      try {
        return SnapshotMeta.parseFrom(snapshot.manifest().getJraftMeta());
      } catch (InvalidProtocolBufferException e) {
        throw new IllegalStateException("a manifest with a good checksum is unreadable", e);
      }
    }

    @Override
    public String generateURIForCopy() {
      return nodeId + "/" + snapshot.manifest().getIndex();
    }

    @Override
    public String getPath() {
      return SavedSnapshot.filesIn(snapshot.directory()).toString();
    }

    @Override
    public Set<String> listFiles() {
      throw new UnsupportedOperationException();
    }

    @Override
    public Message getFileMeta(String name) {
      throw new UnsupportedOperationException();
    }

    @Override
    public boolean init(Void unused) {
      return true;
    }

    @Override
    public void shutdown() {
      close();
    }

    @Override
    public void close() {
      if (acquired.getAndSet(false)) {
        shelf.release(snapshot);
      }
    }
  }

  private final class Writer extends SnapshotWriter {
    private @Nullable SnapshotMeta meta;

    @Override
    public String getPath() {
      return SavedSnapshot.filesIn(shelf.savingDirectory()).toString();
    }

    @Override
    public boolean saveMeta(SnapshotMeta meta) {
      this.meta = meta;
      return true;
    }

    @Override
    public void close() throws IOException {
      close(/* keepDataOnError= */ false);
    }

    /** JRaft calls this off the apply thread, once the replica's files are complete. */
    @Override
    public void close(boolean keepDataOnError) throws IOException {
      try {
        if (isOk()) {
          shelf.publish(
              SavedSnapshot.describe(shelf.savingDirectory(), requireNonNull(meta), shelf.latest())
                  .with(roster.members().roster()));
        } else {
          Disk.deleteTree(shelf.savingDirectory());
        }
      } catch (IOException e) {
        failure.raise("cannot save a snapshot", e);
        throw e;
      }
    }

    @Override
    public boolean addFile(String name, Message fileMeta) {
      throw new UnsupportedOperationException();
    }

    @Override
    public boolean removeFile(String name) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Set<String> listFiles() {
      throw new UnsupportedOperationException();
    }

    @Override
    public Message getFileMeta(String name) {
      throw new UnsupportedOperationException();
    }

    @Override
    public boolean init(Void unused) {
      return true;
    }

    @Override
    public void shutdown() {}
  }
}
