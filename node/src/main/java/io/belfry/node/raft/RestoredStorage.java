package io.belfry.node.raft;

import com.alipay.sofa.jraft.entity.RaftOutter.SnapshotMeta;
import io.belfry.node.raft.PeerProto.Standing;
import io.belfry.node.raft.PeerProto.VoteRecord;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * Lays out the {@link Storage} of a member that founds a cluster from a backup: a snapshot, and no
 * log. As the log never holds the first entry, a member that comes later is sent the snapshot.
 */
public final class RestoredStorage {
  private final Path directory;
  private final SnapshotShelf shelf;

  /** Makes the directory, which must be new. */
  public RestoredStorage(Path directory) throws IOException {
    this.directory = directory;
    this.shelf = new SnapshotShelf(directory.resolve("snapshots"), 0);
    Disk.createDirectory(shelf.savingDirectory());
  }

  /** Where to save the state, as {@link Replica#saveSnapshot} does. */
  public Path snapshotFiles() {
    return SavedSnapshot.filesIn(shelf.savingDirectory());
  }

  /** Adds all the rest, durably. */
  public void finish(List<Member> members) throws IOException {
    SnapshotMeta.Builder meta =
        SnapshotMeta.newBuilder()
            .setLastIncludedIndex(Origin.RESTORED_INDEX)
            .setLastIncludedTerm(Origin.RESTORED_TERM);
    members.forEach(member -> meta.addPeers(Jraft.peerId(member.id()).toString()));
    shelf.publish(SavedSnapshot.describe(shelf.savingDirectory(), meta.build(), null));
    SegmentLog.create(directory.resolve("log"));
    // The cluster may be running already, and this member may have voted in it before it was wiped.
    VoteFile.write(
        directory.resolve("vote"),
        VoteRecord.newBuilder()
            .setTerm(Origin.RESTORED_TERM)
            .setStanding(Standing.STANDING_ASKING)
            .build());
  }
}
