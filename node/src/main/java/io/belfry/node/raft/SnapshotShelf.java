package io.belfry.node.raft;

import com.alipay.sofa.jraft.entity.LogId;
import io.belfry.node.files.Trash;
import io.belfry.node.raft.PeerProto.Manifest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The snapshots on disk: the latest, and older ones for as long as they are being sent. Any thread
 * may call it.
 *
 * <p>Reading gigabytes at each start would make start-up grow with the backlog. So tables beyond a
 * budget are checked by {@link #tidy} while the node runs, and until then the replica's own block
 * checksums guard them. A marker file makes the next start check everything first. It stands until
 * that check is done or the node stops in good order, and for good once damage is found.
 */
final class SnapshotShelf {
  private static final String CHECK_ALL = "check-all";

  private final Path directory;
  private final Map<Long, Held> held = new HashMap<>();
  private final Trash obsolete;
  private volatile @Nullable SavedSnapshot latest;
  private volatile boolean damaged;

  // After the constructor, only tidy() changes these two.
  private final Queue<Manifest.File> unchecked = new ArrayDeque<>();
  private volatile @Nullable SavedSnapshot beingChecked;

  private static final class Held {
    final SavedSnapshot snapshot;
    int users = 1;

    Held(SavedSnapshot snapshot) {
      this.snapshot = snapshot;
    }
  }

  /** Opens the directory, or throws a {@link DamageException}. */
  SnapshotShelf(Path directory, long checkBudgetBytes) throws IOException {
    this.directory = directory;
    Disk.createDirectory(directory);
    this.obsolete = new Trash(directory, /* maxWaiting= */ 2);
    Disk.syncDirectory(directory);
    Disk.deleteTree(savingDirectory());
    List<Path> found;
    try (Stream<Path> paths = Files.list(directory)) {
      found =
          paths
              .filter(path -> path.getFileName().toString().matches("\\d{1,18}"))
              .sorted(Comparator.comparing(path -> -Long.parseLong(path.getFileName().toString())))
              .toList();
    }
    if (!found.isEmpty()) {
      SavedSnapshot snapshot = SavedSnapshot.read(found.get(0));
      boolean checkAll = Files.exists(directory.resolve(CHECK_ALL));
      checkAtStart(snapshot, checkAll ? Long.MAX_VALUE : checkBudgetBytes);
      found.subList(1, found.size()).forEach(obsolete::add);
      makeLatest(snapshot);
      if (!unchecked.isEmpty()) {
        beingChecked = acquireLatest();
        Disk.replace(directory.resolve(CHECK_ALL), new byte[0]);
      }
    }
    if (unchecked.isEmpty()) {
      Files.deleteIfExists(directory.resolve(CHECK_ALL));
    }
  }

  private void checkAtStart(SavedSnapshot snapshot, long budgetBytes) throws IOException {
    for (Manifest.File file : snapshot.manifest().getFilesList()) {
      snapshot.checkSize(file);
      if (SavedSnapshot.isTable(file) && file.getSize() > budgetBytes) {
        unchecked.add(file);
      } else {
        snapshot.check(file);
        budgetBytes -= file.getSize();
      }
    }
  }

  Path savingDirectory() {
    return directory.resolve("saving");
  }

  Path receivingDirectory() {
    return directory.resolve("receiving");
  }

  /** The latest snapshot, whose files last only until the next is published. */
  @Nullable SavedSnapshot latest() {
    return latest;
  }

  /** The last entry that a snapshot covers, or zeros. */
  LogId lastId() {
    SavedSnapshot snapshot = latest;
    return snapshot == null ? new LogId() : snapshot.id();
  }

  /** Makes a finished directory the latest snapshot. JRaft saves or receives one at a time. */
  SavedSnapshot publish(SavedSnapshot draft) throws IOException {
    long index = draft.manifest().getIndex();
    SavedSnapshot current = latest;
    if (current != null && current.manifest().getIndex() >= index) {
      Disk.deleteTree(draft.directory());
      return current;
    }
    SavedSnapshot published = draft.publishAs(directory.resolve(Long.toString(index)));
    makeLatest(published);
    // What an abandoned download left behind is of no more use.
    Disk.deleteTree(receivingDirectory());
    return published;
  }

  private synchronized void makeLatest(SavedSnapshot snapshot) {
    SavedSnapshot previous = latest;
    held.put(snapshot.manifest().getIndex(), new Held(snapshot));
    latest = snapshot;
    if (previous != null) {
      release(previous);
    }
  }

  /** Keeps a snapshot on disk until it is released. Null if it is gone. */
  synchronized @Nullable SavedSnapshot acquire(long index) {
    Held entry = held.get(index);
    if (entry == null) {
      return null;
    }
    entry.users++;
    return entry.snapshot;
  }

  synchronized @Nullable SavedSnapshot acquireLatest() {
    return acquire(lastId().getIndex());
  }

  synchronized void release(SavedSnapshot snapshot) {
    Held entry = held.get(snapshot.manifest().getIndex());
    if (entry != null && --entry.users == 0) {
      held.remove(snapshot.manifest().getIndex());
      obsolete.add(snapshot.directory());
    }
  }

  /** Checks a file of an acquired snapshot, and sees to it that the next start finds any damage. */
  void check(SavedSnapshot snapshot, Manifest.File file) throws IOException {
    try {
      snapshot.check(file);
    } catch (DamageException e) {
      damaged = true;
      Disk.replace(directory.resolve(CHECK_ALL), new byte[0]);
      throw e;
    }
  }

  /** Whether {@link #tidy} still has tables to check or to delete. */
  boolean isUntidy() {
    return beingChecked != null || !obsolete.isEmpty();
  }

  /**
   * Deletes some of an old snapshot, and checks one of the tables that the start left unchecked.
   */
  void tidy() throws IOException {
    obsolete.emptySome();
    SavedSnapshot snapshot = beingChecked;
    if (snapshot != null) {
      check(snapshot, unchecked.element());
      unchecked.remove();
      if (unchecked.isEmpty()) {
        release(snapshot);
        beingChecked = null;
        spareNextStart();
      }
    }
  }

  /** Lets the next start keep to its budget, unless damage was found. */
  void spareNextStart() throws IOException {
    if (!damaged) {
      Files.deleteIfExists(directory.resolve(CHECK_ALL));
    }
  }

  void deleteObsolete() throws IOException {
    obsolete.emptyAll();
  }
}
