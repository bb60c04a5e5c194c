package io.belfry.node.raft;

import com.alipay.sofa.jraft.entity.LogId;
import io.belfry.node.raft.PeerProto.Standing;
import io.belfry.node.raft.PeerProto.VoteRecord;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * All that this node keeps durably, checked as it is opened. A member of a cluster sets damaged
 * files aside, and gives up its vote until it has their contents back from the others.
 */
final class Storage implements Closeable {
  private static final Logger logger = LoggerFactory.getLogger(Storage.class);
  private static final long SNAPSHOT_CHECK_BUDGET_BYTES = 256L << 20;
  private static final long MIN_SEGMENT_BYTES = 16L << 10;
  private static final long MAX_SEGMENT_BYTES = 16L << 20;

  private final Path directory;
  private final RosterFile roster;
  private final SnapshotShelf snapshots;
  private final SegmentLog log;
  private final VoteFile vote;

  Storage(RaftSettings settings, Failure failure) throws IOException {
    directory = settings.directory();
    Disk.createDirectory(directory);
    Disk.syncDirectory(directory);
    roster = new RosterFile(settings, directory.resolve("members"), failure);
    if (isNew()) {
      SegmentLog.create(logPath());
      VoteFile.write(votePath(), VoteRecord.getDefaultInstance());
    }
    checkVote();
    snapshots = openSnapshots();
    SavedSnapshot latest = snapshots.latest();
    if (latest != null) {
      roster.learn(latest.manifest().getRoster());
    }
    long segmentBytes = settings.tuning().snapshotBytes() / 4;
    log = openLog(Math.max(MIN_SEGMENT_BYTES, Math.min(MAX_SEGMENT_BYTES, segmentBytes)), failure);
    VoteRecord record = VoteFile.read(votePath());
    if (record.getTerm() < lastId().getTerm()) {
      // The vote was lost, and Raft takes for granted that no entry is from a later term.
      record = record.toBuilder().setTerm(lastId().getTerm()).clearVotedFor().build();
    }
    vote = new VoteFile(votePath(), record, failure);
  }

  RosterFile roster() {
    return roster;
  }

  SnapshotShelf snapshots() {
    return snapshots;
  }

  SegmentLog log() {
    return log;
  }

  VoteFile vote() {
    return vote;
  }

  /** The last entry that this node holds durably, in its log or its snapshot. */
  LogId lastId() {
    LogId inLog = log.lastId();
    LogId inSnapshot = snapshots.lastId();
    return inLog.compareTo(inSnapshot) >= 0 ? inLog : inSnapshot;
  }

  /** The vote file is the last thing that a new node creates before it can hold anything. */
  private boolean isNew() throws IOException {
    if (Files.exists(votePath()) || Files.exists(snapshotsPath())) {
      return false;
    }
    try (Stream<Path> paths = Files.walk(directory)) {
      return paths.noneMatch(path -> path.getFileName().toString().endsWith(".log"));
    }
  }

  private void checkVote() throws IOException {
    try {
      VoteFile.read(votePath());
    } catch (DamageException e) {
      if (roster.alone()) {
        logger.warn(
            "{}. A lone member needs no record of its votes, so it goes on.", e.getMessage());
        VoteFile.write(votePath(), VoteRecord.getDefaultInstance());
      } else {
        giveUpVote(e, VoteRecord.getDefaultInstance());
      }
    }
  }

  private SnapshotShelf openSnapshots() throws IOException {
    try {
      return new SnapshotShelf(snapshotsPath(), SNAPSHOT_CHECK_BUDGET_BYTES);
    } catch (DamageException e) {
      giveUpVote(e, VoteFile.read(votePath()));
      setAside(logPath());
      setAside(snapshotsPath());
      SegmentLog.create(logPath());
      return new SnapshotShelf(snapshotsPath(), SNAPSHOT_CHECK_BUDGET_BYTES);
    }
  }

  private SegmentLog openLog(long segmentBytes, Failure failure) throws IOException {
    long snapshotIndex = snapshots.lastId().getIndex();
    try {
      return new SegmentLog(logPath(), snapshotIndex, segmentBytes, failure);
    } catch (DamageException e) {
      giveUpVote(e, VoteFile.read(votePath()));
      setAside(logPath());
      SegmentLog.create(logPath());
      return new SegmentLog(logPath(), snapshotIndex, segmentBytes, failure);
    }
  }

  /** This comes before any repair, so that a crash cannot leave a voter with a shortened log. */
  private void giveUpVote(DamageException damage, VoteRecord record) throws IOException {
    if (roster.alone()) {
      throw new StartException(
          damage.getMessage()
              + "; there is no other member to recover from, so restore the data directory from a"
              + " copy, or move it away to start empty");
    }
    logger.warn("{}. This node will not vote until it has recovered.", damage.getMessage());
    VoteFile.write(
        votePath(),
        record.toBuilder().setStanding(Standing.STANDING_ASKING).setLostData(true).build());
  }

  /** Should the others turn out to have lost their data too, what is left here may matter. */
  private void setAside(Path path) throws IOException {
    if (Files.exists(path)) {
      Disk.createDirectory(damagedPath());
      Path target = Files.createTempDirectory(damagedPath(), "").resolve(path.getFileName());
      Disk.move(path, target);
      Disk.syncDirectory(directory);
    }
  }

  /** The background work. One thread calls it about once a second, or more often. */
  void tidy() throws IOException {
    log.tidy(System.nanoTime());
    snapshots.tidy();
    if (vote.get().getStanding() == Standing.STANDING_VOTING) {
      Disk.deleteTree(damagedPath());
    }
  }

  private Path votePath() {
    return directory.resolve("vote");
  }

  private Path logPath() {
    return directory.resolve("log");
  }

  private Path snapshotsPath() {
    return directory.resolve("snapshots");
  }

  private Path damagedPath() {
    return directory.resolve("damaged");
  }

  @Override
  public void close() throws IOException {
    try (log) {
      snapshots.deleteObsolete();
    }
  }
}
