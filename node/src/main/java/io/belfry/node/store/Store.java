package io.belfry.node.store;

import io.belfry.node.model.Counters;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A replica's state: typed tables over a write-back cache over RocksDB. One thread at a time may
 * call it or its tables.
 *
 * <p>The database is a working copy. It starts from a checkpoint or from nothing, and is thrown
 * away afterwards, so it needs no log and no syncs, and has to be consistent only at a checkpoint.
 */
public final class Store implements AutoCloseable {
  /** The most that rows take while they wait for a checkpoint, however large the cache. */
  private static final long MAX_HELD_ROW_BYTES = 16 << 20;

  /** Every call leaves a row. Deliveries wait while rows are written, so these go in short runs. */
  private static final long REQUEST_RUN_BYTES = 16 << 10;

  /**
   * No cluster keeps up a million leases a second, so its fences never catch up with the time
   * multiplied by this. The product stays below 2^53, and so exact in JavaScript, until 2248.
   */
  private static final long MAX_FENCES_PER_MS = 1 << 10;

  /** How much a state holds. */
  public record Census(long queues, long unfinishedJobs) {}

  private final Database database;
  private final long cacheBytes;
  private final long fullRowBytes;
  private final Rows rows;
  private final Rows requestRows;
  private final FinishedRows finishedRows;
  private final WriteCache changes;
  private final Counters.Builder counters = Counters.newBuilder();
  private final QueueTable queues;
  private final JobTable jobs;
  private final JobScans scans;
  private final FinishedTable finished;
  private final RequestTable requests;

  /** Until this is done the database must not change, and the caches take up the slack. */
  private CompletableFuture<Void> checkpoint = CompletableFuture.completedFuture(null);

  /** Until this is done, the latest checkpoint holds a copy of the cache. */
  private CompletableFuture<?> overlay = CompletableFuture.completedFuture(null);

  /** Whether the latest spare checkpoint was finished before the database changed. */
  private CompletableFuture<Boolean> spareIsGood = CompletableFuture.completedFuture(false);

  private Store(Database database, long cacheBytes) {
    this.database = database;
    this.cacheBytes = cacheBytes;
    this.fullRowBytes = Math.min(cacheBytes / 32, MAX_HELD_ROW_BYTES / 8);
    byte[] saved = database.get(Table.CATALOG, Keys.counters());
    if (saved != null) {
      counters.mergeFrom(Database.parse(Counters.parser(), saved));
    }
    RecordCache clean = new RecordCache(cacheBytes / 8);
    IdFilter ids = new IdFilter(database, cacheBytes / 5, this::jobsOnDisk);
    rows = new Rows(database);
    requestRows = new Rows(database);
    changes = new WriteCache(database, clean, ids);
    finishedRows = new FinishedRows(database, rows, fullRowBytes, cacheBytes / 16);
    queues = new QueueTable(database, rows, changes, finishedRows, counters);
    finishedRows.load(queues.after(""));
    jobs = new JobTable(database, rows, changes, clean, ids);
    scans = new JobScans(database, changes);
    finished = new FinishedTable(finishedRows, counters);
    requests = new RequestTable(requestRows, counters, cacheBytes / 64);
  }

  /**
   * Opens a working copy, in place of whatever the directory holds.
   *
   * @param checkpoint what to start from, or null to start empty
   */
  public static Store open(
      Path directory, @Nullable Path checkpoint, long cacheBytes, long rocksDbBytes) {
    Database database = Database.open(directory, checkpoint, rocksDbBytes);
    try {
      return new Store(database, cacheBytes);
    } catch (RuntimeException e) {
      database.close();
      throw e;
    }
  }

  public QueueTable queues() {
    return queues;
  }

  public JobTable jobs() {
    return jobs;
  }

  public JobScans scans() {
    return scans;
  }

  public FinishedTable finished() {
    return finished;
  }

  public RequestTable requests() {
    return requests;
  }

  /** A number greater than any before. */
  public long nextNumber() {
    return counters.setLastNumber(counters.getLastNumber() + 1).getLastNumber();
  }

  /** A fence greater than any before. */
  public long nextFence(long nowMs) {
    if (counters.getRestored()) {
      counters.clearRestored();
      counters.setLastFence(Math.max(counters.getLastFence(), nowMs * MAX_FENCES_PER_MS));
    }
    return counters.setLastFence(counters.getLastFence() + 1).getLastFence();
  }

  /**
   * Notes that this state comes from a backup. Its cluster may have gone on to give out fences that
   * the state knows nothing of, so the next fence leaps ahead of them, by the time of its entry.
   */
  public void markRestored() {
    counters.setRestored(true);
  }

  public Census census() {
    return new Census(
        queues.size(), queues.after("").stream().mapToLong(StoredQueue::unfinished).sum());
  }

  /** Roughly the heap taken by changes that RocksDB has not been given yet. */
  public long writeCacheBytes() {
    return changes.bytes() + heldRowBytes();
  }

  private long heldRowBytes() {
    return rows.bytes() + requestRows.bytes() + finishedRows.bufferedBytes();
  }

  /**
   * If a few more entries of new jobs would push out of the cache a job that is due near this time,
   * its queue.
   */
  public @Nullable StoredQueue queueAboutToSpill(long timeMs, long withinMs) {
    return changes.bytes() > cacheBytes / 4 * 3
        ? changes.queueOfOldestIfDueNear(timeMs, withinMs)
        : null;
  }

  /** Unlike the rest, any thread may call this at any time. A closed store reads zero. */
  public long read(StoreGauge gauge) {
    return database.read(gauge);
  }

  /** Makes room for the next command, by writing what has waited too long or does not fit. */
  public void prepare(long nowMs) {
    changes.setTime(nowMs);
    makeRoom();
  }

  /** Likewise, within a command that handles much text. */
  public void makeRoom() {
    if (!checkpoint.isDone()) {
      if (writeCacheBytes() <= cacheBytes && heldRowBytes() <= MAX_HELD_ROW_BYTES) {
        return;
      }
      awaitCheckpoint();
    }
    // The last eighth of the cache is for what arrives during a checkpoint.
    changes.writeIfDue(cacheBytes / 8 * 7);
    finishedRows.writeIfFull();
    if (rows.bytes() > fullRowBytes) {
      rows.write();
    }
    if (requestRows.bytes() > REQUEST_RUN_BYTES) {
      requestRows.write();
    }
  }

  /** Saves the state as it is now, into a new directory. The slow part runs on the executor. */
  public CompletableFuture<Void> checkpoint(Path directory, Executor executor) {
    boolean spoilsSpare = spareIsGood.complete(false);
    if (!spoilsSpare) {
      awaitCheckpoint();
    }
    Slots unwritten = settle();
    KeyRange spentPages = finishedRows.spentPages();
    checkpoint =
        checkpoint
            .exceptionally(failure -> null)
            .thenRunAsync(
                () -> {
                  database.dropFiles(Table.PAGES, spentPages);
                  database.checkpoint(directory);
                },
                executor);
    return saveOverlay(directory, unwritten, () -> true, executor)
        .thenRunAsync(() -> database.verify(directory), executor);
  }

  /**
   * Like {@link #checkpoint}, but it neither waits for one nor makes one wait, since either would
   * hold up the log. It gives way instead, and completes with false: then the directory, if there
   * is one, is useless. Its tables are not checked.
   */
  public CompletableFuture<Boolean> spareCheckpoint(Path directory, Executor executor) {
    if (!overlay.isDone()) {
      return CompletableFuture.completedFuture(false);
    }
    Slots unwritten = settle();
    CompletableFuture<Boolean> isGood = new CompletableFuture<>();
    spareIsGood = isGood;
    checkpoint =
        CompletableFuture.runAsync(
            () -> {
              database.checkpoint(directory);
              isGood.complete(true);
            },
            executor);
    // A spoiled one lets go of its copy of the cache at once.
    var unused =
        isGood.thenAccept(
            good -> {
              if (!good) {
                unwritten.close();
              }
            });
    return saveOverlay(directory, unwritten, isGood::join, executor).thenCompose(saved -> isGood);
  }

  /** Completes the checkpoint that was begun last, and frees the slots whatever happens. */
  private CompletableFuture<Void> saveOverlay(
      Path directory, Slots unwritten, BooleanSupplier isWanted, Executor executor) {
    CompletableFuture<Void> saved =
        checkpoint
            .thenRunAsync(
                () -> {
                  if (isWanted.getAsBoolean()) {
                    Overlay.write(directory, unwritten);
                  }
                },
                executor)
            .whenComplete((done, failure) -> unwritten.close());
    overlay = saved;
    return saved;
  }

  /** Gives the database all but the cached jobs, and returns those. */
  private Slots settle() {
    finishedRows.write();
    queues.save();
    rows.set(Table.CATALOG, Keys.counters(), counters.build().toByteArray());
    rows.write();
    requestRows.write();
    return changes.slots.snapshot();
  }

  /** The rows of a store that has just been opened, laid out as they are on every replica. */
  Database canonicalRows() {
    finishedRows.unpackAll();
    return database;
  }

  private long jobsOnDisk() {
    return queues.after("").stream().mapToLong(queue -> queue.jobsOnDisk).sum();
  }

  private void awaitCheckpoint() {
    // A failure is for whoever asked for the checkpoint to deal with.
    checkpoint.exceptionally(failure -> null).join();
  }

  @Override
  public void close() {
    awaitCheckpoint();
    database.close();
  }
}
