package io.belfry.node.raft;

import com.alipay.sofa.jraft.entity.EnumOutter.EntryType;
import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.entity.LogId;
import com.google.common.io.MoreFiles;
import com.google.protobuf.InvalidProtocolBufferException;
import io.belfry.node.model.Entry;
import io.belfry.node.model.Formats;
import io.belfry.node.raft.PeerProto.Manifest;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a stopped node's {@link Storage} without changing it. The node does not record how far its
 * log was committed, so all of the log counts, up to the first entry that cannot be read.
 */
public final class StoppedStorage {
  /**
   * How far the node had come. Of two survivors, the one with the greater term has more, and with
   * equal terms the one with the greater index.
   *
   * @param lastWrite the time of the last entry with commands, if the log still holds one
   * @param damage why the node once had more than could be read
   */
  public record Reach(
      long term, long index, Optional<Instant> lastWrite, Optional<String> damage) {}

  private final Path directory;
  private final @Nullable SavedSnapshot snapshot;
  private LogId last;
  private Optional<Instant> lastWrite = Optional.empty();
  private long lastWriteIndex;

  /** Checks every file of the latest snapshot. */
  public StoppedStorage(Path directory) throws IOException {
    this.directory = directory;
    List<Long> indexes = numbersIn(directory.resolve("snapshots"), "");
    if (indexes.isEmpty()) {
      snapshot = null;
      last = new LogId();
    } else {
      snapshot =
          SavedSnapshot.read(directory.resolve("snapshots/" + indexes.get(indexes.size() - 1)));
      for (Manifest.File file : snapshot.manifest().getFilesList()) {
        snapshot.check(file);
      }
      last = snapshot.id();
    }
  }

  /** The state to start from, or null to start empty. */
  public @Nullable Path snapshotFiles() {
    return snapshot == null ? null : SavedSnapshot.filesIn(snapshot.directory());
  }

  /**
   * Passes on each entry after the snapshot. Call it once.
   *
   * @param scratch holds a copy of one segment at a time, since a segment opens its file to write
   */
  public Reach replay(Path scratch, Consumer<Entry> replica) throws IOException {
    Path log = directory.resolve("log");
    boolean agrees = replayLog(log, scratch, replica);
    // A node that finds damage sets its whole log aside, the sound part included.
    Path damaged = directory.resolve("damaged");
    for (Path aside : Files.exists(damaged) ? MoreFiles.listFiles(damaged) : List.<Path>of()) {
      var unused = replayLog(aside.resolve("log"), scratch, replica);
    }
    Optional<String> damage = agrees ? damage(log) : Optional.empty();
    if (last.getIndex() == 0) {
      throw new IOException(
          directory
              + " holds no snapshot and no readable log"
              + damage.map(it -> ": " + it).orElse(""));
    }
    return new Reach(last.getTerm(), last.getIndex(), lastWrite, damage);
  }

  private boolean replayLog(Path log, Path scratch, Consumer<Entry> replica) throws IOException {
    List<Long> firstIndexes = numbersIn(log, ".log");
    boolean agrees = true;
    for (int i = 0; agrees && i < firstIndexes.size(); i++) {
      if (Thread.currentThread().isInterrupted()) {
        throw new InterruptedIOException("interrupted");
      }
      boolean covered = i + 1 < firstIndexes.size() && firstIndexes.get(i + 1) <= last.getIndex();
      if (!covered) {
        agrees = follow(read(log, firstIndexes.get(i), scratch), replica);
      }
    }
    return agrees;
  }

  private static List<LogEntry> read(Path log, long firstIndex, Path scratch) throws IOException {
    List<LogEntry> entries = new ArrayList<>();
    Segment copy = new Segment(scratch, firstIndex);
    try (copy;
        var out = Files.newOutputStream(copy.path())) {
      Files.copy(log.resolve(copy.path().getFileName()), out);
      copy.scan(entries::add);
    }
    Files.delete(copy.path());
    return entries;
  }

  /** False if the log is from a history that a downloaded snapshot has replaced. */
  private boolean follow(List<LogEntry> entries, Consumer<Entry> replica) throws IOException {
    for (LogEntry entry : entries) {
      LogId id = entry.getId();
      boolean isNext = id.getIndex() == last.getIndex() + 1;
      if ((id.getIndex() == last.getIndex() && id.getTerm() != last.getTerm())
          || (isNext && id.getTerm() < last.getTerm())) {
        return false;
      }
      if (id.getIndex() <= last.getIndex() + 1 && entry.getType() == EntryType.ENTRY_TYPE_DATA) {
        Entry commands = parse(entry);
        if (commands.getCommandsCount() > 0 && id.getIndex() > lastWriteIndex) {
          lastWriteIndex = id.getIndex();
          lastWrite = Optional.of(Instant.ofEpochSecond(0, commands.getTimeNanos()));
          if (isNext) {
            replica.accept(commands);
          }
        }
      }
      if (isNext) {
        last = id;
      }
    }
    return true;
  }

  private Entry parse(LogEntry stored) throws IOException {
    try {
      Entry entry = Entry.parseFrom(stored.getData());
      if (entry.getVersion() > Formats.ENTRY) {
        throw new IOException(
            "the log in %s has format %s, from a newer Belfry; this one reads up to format %s"
                .formatted(directory, entry.getVersion(), Formats.ENTRY));
      }
      return entry;
    } catch (InvalidProtocolBufferException e) {
      throw new DamageException(directory, "entry " + stored.getId().getIndex() + " is unreadable");
    }
  }

  private Optional<String> damage(Path log) throws IOException {
    if (Files.exists(directory.resolve("damaged"))) {
      return Optional.of("the node had found damage, and had not yet caught up with the others");
    }
    try {
      long synced = SyncMark.read(log.resolve(LogScan.SYNC_MARK)).orElse(0);
      return synced > last.getIndex()
          ? Optional.of(
              "the log once reached entry %s, but is readable only to %s"
                  .formatted(synced, last.getIndex()))
          : Optional.empty();
    } catch (DamageException e) {
      return Optional.of(e.getMessage() + ", so the log may have been longer");
    }
  }

  /** The numbers that name a directory's entries, in order. */
  private static List<Long> numbersIn(Path parent, String suffix) throws IOException {
    if (Files.notExists(parent)) {
      return List.of();
    }
    return MoreFiles.listFiles(parent).stream()
        .map(path -> path.getFileName().toString())
        .filter(name -> name.endsWith(suffix))
        .map(name -> name.substring(0, name.length() - suffix.length()))
        .filter(number -> number.matches("0*\\d{1,18}"))
        .map(Long::parseLong)
        .sorted()
        .toList();
  }
}
