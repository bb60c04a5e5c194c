package io.belfry.node.store;

import com.google.common.collect.Lists;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.rocksdb.Checkpoint;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.FlushOptions;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;
import org.rocksdb.Status;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/**
 * RocksDB as rows of bytes, with no write-ahead log. One thread at a time may call it, and one more
 * may take a checkpoint. Any may read a gauge.
 */
final class Database implements AutoCloseable {
  /** A read pins a block for each of its keys, beyond the cache's budget. */
  private static final int KEYS_PER_READ = 64;

  private final Tuning tuning;
  private final RocksDB rocks;
  private final TableFiles files;
  private final List<ColumnFamilyHandle> families;
  private final DrainWatch drains;
  private final WriteOptions withoutLog = new WriteOptions().setDisableWAL(true);

  /** Held while a gauge is read, so that the native objects outlive the reading. */
  private final Object gaugeLock = new Object();

  private boolean closed;

  private Database(
      Tuning tuning, RocksDB rocks, List<ColumnFamilyHandle> families, TableFiles files) {
    this.files = files;
    this.tuning = tuning;
    this.rocks = rocks;
    this.families = families;
    this.drains = new DrainWatch(rocks, family(Table.IDS), DrainWatch.BEAT);
  }

  /** Empties the directory, and opens in it a copy of the checkpoint, or else a new database. */
  static Database open(Path directory, @Nullable Path checkpoint, long budgetBytes) {
    Database database = openTables(directory, checkpoint, budgetBytes);
    try {
      if (checkpoint != null) {
        database.writeOverlay(checkpoint.resolve(Overlay.FILE_NAME));
      }
      return database;
    } catch (IOException e) {
      database.close();
      throw new StoreException("opening " + checkpoint, e);
    } catch (RuntimeException e) {
      database.close();
      throw e;
    }
  }

  private void writeOverlay(Path file) throws IOException {
    Batch batch = new Batch();
    Overlay.read(
        file,
        (table, key, value) -> {
          batch.set(table, key, value);
          if (batch.isFull()) {
            write(batch);
          }
        });
    write(batch);
    // These are mostly the newest jobs. A file that also had the tombstones of the oldest would
    // span its whole table, and have all of it rewritten.
    try (FlushOptions inBackground =
        new FlushOptions().setWaitForFlush(false).setAllowWriteStall(true)) {
      rocks.flush(inBackground, List.of(family(Table.TIMES), family(Table.BODIES)));
    } catch (RocksDBException e) {
      throw new StoreException("writing", e);
    }
  }

  private static Database openTables(Path directory, @Nullable Path checkpoint, long budgetBytes) {
    RocksDB.loadLibrary();
    Tuning tuning = new Tuning(budgetBytes);
    try {
      if (Files.exists(directory)) {
        MoreFiles.deleteDirectoryContents(directory, RecursiveDeleteOption.ALLOW_INSECURE);
      }
      Files.createDirectories(directory);
      if (checkpoint != null) {
        linkFiles(checkpoint, directory);
      }
      TableFiles files = new TableFiles(directory);
      List<ColumnFamilyDescriptor> descriptors = new ArrayList<>();
      for (Table table : Table.values()) {
        descriptors.add(new ColumnFamilyDescriptor(table.familyName(), tuning.family(table)));
      }
      List<ColumnFamilyHandle> families = new ArrayList<>();
      boolean isNew = checkpoint == null;
      RocksDB rocks =
          RocksDB.open(
              tuning
                  .database(directory)
                  .setCreateIfMissing(isNew)
                  .setCreateMissingColumnFamilies(isNew),
              directory.toString(),
              descriptors,
              families);
      return new Database(tuning, rocks, families, files);
    } catch (IOException | RocksDBException e) {
      tuning.close();
      throw new StoreException("opening " + (checkpoint == null ? directory : checkpoint), e);
    }
  }

  private static void linkFiles(Path from, Path to) throws IOException {
    for (Path file : MoreFiles.listFiles(from)) {
      if (file.endsWith(Overlay.FILE_NAME)) {
        continue;
      }
      Path target = to.resolve(file.getFileName());
      // RocksDB never changes a table file, but it may append to the others.
      if (!TableFiles.isTableFile(file) || !link(file, target)) {
        Files.copy(file, target);
      }
    }
  }

  /** False if the system refuses, as for a file on another mount or of another user. */
  private static boolean link(Path file, Path target) throws IOException {
    try {
      Files.createLink(target, file);
      return true;
    } catch (FileSystemException e) {
      return false;
    }
  }

  static <T> T parse(Parser<T> parser, byte[] row) {
    try {
      return parser.parseFrom(row);
    } catch (InvalidProtocolBufferException e) {
      throw new StoreException("decoding a row", e);
    }
  }

  byte @Nullable [] get(Table table, byte[] key) {
    try {
      return rocks.get(family(table), key);
    } catch (RocksDBException e) {
      throw new StoreException("reading", e);
    }
  }

  /** The rows with these keys. Neighbours share their searches, which {@link #get} would repeat. */
  List<byte @Nullable []> getAll(Table table, List<byte[]> keys) {
    List<byte @Nullable []> rows = new ArrayList<>(keys.size());
    try {
      for (List<byte[]> some : Lists.partition(keys, KEYS_PER_READ)) {
        rows.addAll(rocks.multiGetAsList(Collections.nCopies(some.size(), family(table)), some));
      }
    } catch (RocksDBException e) {
      throw new StoreException("reading", e);
    }
    for (int i = 0; i < rows.size(); i++) {
      // A row that cannot be read may come back as null too. Asked for alone, it gives the cause.
      if (rows.get(i) == null) {
        rows.set(i, get(table, keys.get(i)));
      }
    }
    return rows;
  }

  /** Shows the visitor each row of a range, in order, until it returns false. */
  void scan(Table table, KeyRange range, Predicate<RocksIterator> visitor) {
    if (table == Table.IDS) {
      drains.scanned();
    }
    try (Slice end = new Slice(range.end());
        ReadOptions options = new ReadOptions().setIterateUpperBound(end).setFillCache(false);
        RocksIterator rows = rocks.newIterator(family(table), options)) {
      rows.seek(range.start());
      while (rows.isValid() && visitor.test(rows)) {
        rows.next();
      }
      rows.status();
    } catch (RocksDBException e) {
      throw new StoreException("scanning", e);
    }
  }

  /**
   * Shows some keys from one on, and gives up after many tombstones. Returns where to go on, or
   * null at the end of the table.
   */
  byte @Nullable [] skimKeys(Table table, byte[] from, int limit, Consumer<byte[]> visitor) {
    byte[] next = from;
    try (TombstoneBudget budget = tombstoneBudget();
        ReadOptions options =
            new ReadOptions()
                .setFillCache(false)
                .setMaxSkippableInternalKeys(TombstoneBudget.TOMBSTONES);
        RocksIterator rows = rocks.newIterator(family(table), options)) {
      rows.seek(from);
      for (int count = 0; rows.isValid(); count++, rows.next()) {
        next = rows.key();
        if (count == limit || budget.isSpent()) {
          return next;
        }
        visitor.accept(next);
      }
      rows.status();
      return null;
    } catch (RocksDBException e) {
      if (e.getStatus() != null && e.getStatus().getCode() == Status.Code.Incomplete) {
        return next;
      }
      throw new StoreException("scanning", e);
    }
  }

  TombstoneBudget tombstoneBudget() {
    return new TombstoneBudget(rocks);
  }

  byte @Nullable [] lastKey(Table table) {
    try (RocksIterator rows = rocks.newIterator(family(table))) {
      rows.seekToLast();
      rows.status();
      return rows.isValid() ? rows.key() : null;
    } catch (RocksDBException e) {
      throw new StoreException("scanning", e);
    }
  }

  /**
   * Deletes the files that lie wholly in a range, without reading them. Other rows of the range
   * stay. It syncs, so it is for the thread that takes a checkpoint.
   */
  void dropFiles(Table table, KeyRange range) {
    try {
      rocks.deleteFilesInRanges(
          family(table), List.of(range.start(), range.end()), /* includeEnd= */ false);
    } catch (RocksDBException e) {
      throw new StoreException("deleting files", e);
    }
  }

  /** Writes a batch, and empties it. */
  void write(Batch batch) {
    if (batch.bytes() == 0) {
      return;
    }
    try (WriteBatch encoded = new WriteBatch(batch.drain(table -> family(table).getID()))) {
      rocks.write(withoutLog, encoded);
    } catch (RocksDBException e) {
      throw new StoreException("writing", e);
    }
  }

  /** Notes by how many rows a write made {@link Table#IDS} grow, or shrink. */
  void idsGrew(int rows) {
    drains.grew(rows);
  }

  /** Flushes, and links the files into a new directory, which still lacks its {@link Overlay}. */
  void checkpoint(Path directory) {
    try (Checkpoint checkpoint = Checkpoint.create(rocks)) {
      checkpoint.createCheckpoint(directory.toString());
    } catch (RocksDBException e) {
      throw new StoreException("saving a snapshot", e);
    }
  }

  /**
   * Throws if a file that is new in this checkpoint is damaged. The database may change meanwhile.
   */
  void verify(Path checkpoint) {
    files.checkNew(checkpoint);
  }

  long read(StoreGauge gauge) {
    synchronized (gaugeLock) {
      if (closed) {
        return 0;
      }
      try {
        return switch (gauge) {
          case TABLE_BYTES -> rocks.getAggregatedLongProperty("rocksdb.live-sst-files-size");
          case MEMTABLE_BYTES -> rocks.getAggregatedLongProperty("rocksdb.size-all-mem-tables");
          case BLOCK_CACHE_BYTES -> tuning.cacheUsageBytes();
          case PENDING_COMPACTION_BYTES ->
              rocks.getAggregatedLongProperty("rocksdb.estimate-pending-compaction-bytes");
          case WRITE_STOPPED -> rocks.getLongProperty("rocksdb.is-write-stopped");
        };
      } catch (RocksDBException e) {
        throw new StoreException("measuring itself", e);
      }
    }
  }

  @SuppressWarnings("EnumOrdinal") // The families were opened in the order of Table.values().
  private ColumnFamilyHandle family(Table table) {
    return families.get(table.ordinal());
  }

  @Override
  public void close() {
    synchronized (gaugeLock) {
      closed = true;
    }
    drains.close();
    withoutLog.close();
    families.forEach(ColumnFamilyHandle::close);
    rocks.close();
    tuning.close();
  }
}
