package io.belfry.node.store;

import io.belfry.node.files.HardLinks;
import io.belfry.node.files.Trash;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import org.rocksdb.AbstractNativeReference;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Cache;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.CompressionType;
import org.rocksdb.DBOptions;
import org.rocksdb.Env;
import org.rocksdb.IndexType;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDBException;
import org.rocksdb.SstFileManager;
import org.rocksdb.TablePropertiesCollectorFactory;
import org.rocksdb.WriteBufferManager;

/** RocksDB's options, under one budget for all its memory. Close it after the database. */
final class Tuning implements AutoCloseable {
  private final Deque<AbstractNativeReference> owned = new ArrayDeque<>();
  private final long budgetBytes;
  private final Cache cache;

  Tuning(long budgetBytes) {
    this.budgetBytes = budgetBytes;
    this.cache = own(new LRUCache(budgetBytes, /* numShardBits= */ 2, false, 0.5));
  }

  DBOptions database(Path directory) throws RocksDBException {
    return own(new DBOptions())
        .setSstFileManager(deletingInSteps(directory))
        .setWriteBufferManager(own(new WriteBufferManager(budgetBytes / 2, cache)))
        .setMaxBackgroundJobs(2)
        .setMaxOpenFiles(512)
        .setAllowConcurrentMemtableWrite(false)
        .setAllowFAllocate(false)
        // The next process starts from a snapshot, so nothing here needs to outlive this one.
        .setAvoidFlushDuringShutdown(true)
        // Every checkpoint copies the manifest.
        .setMaxManifestFileSize(1 << 20)
        // A steady trickle keeps a large file's sync from holding up the log's.
        .setBytesPerSync(1 << 20)
        .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
        .setMaxLogFileSize(1 << 20)
        .setKeepLogFileNum(2)
        .setStatsDumpPeriodSec(0)
        .setStatsPersistPeriodSec(0);
  }

  /**
   * A disk that frees a large file at once holds up the log's syncs. RocksDB stops pausing when a
   * quarter of the database waits to be deleted, and never cuts a file that a snapshot shares.
   */
  private SstFileManager deletingInSteps(Path directory) throws RocksDBException {
    boolean mayCut = HardLinks.areCounted(directory);
    return own(
        new SstFileManager(
            Env.getDefault(),
            /* logger= */ null,
            /* rateBytesPerSec= */ 512 << 20,
            /* maxTrashDbRatio= */ 0.25,
            /* bytesMaxDeleteChunk= */ mayCut ? Trash.STEP_BYTES : 0));
  }

  ColumnFamilyOptions family(Table table) {
    // Partitioned indexes and filters are paged through the cache, so a backlog cannot outgrow it.
    BlockBasedTableConfig blocks =
        new BlockBasedTableConfig()
            .setBlockCache(cache)
            .setBlockSize(table.oftenMissed() || table == Table.PAGES ? 4 << 10 : 16 << 10)
            .setIndexType(IndexType.kTwoLevelIndexSearch)
            .setCacheIndexAndFilterBlocks(true)
            .setCacheIndexAndFilterBlocksWithHighPriority(true)
            .setPinTopLevelIndexAndFilter(true);
    if (table.oftenMissed()) {
      blocks.setFilterPolicy(own(new BloomFilter(10))).setPartitionFilters(true);
    }
    // A drained queue leaves a trail of tombstones, and files full of them are compacted early.
    // Java offers this setting only on Options.
    Options seed = own(new Options(own(new DBOptions()), own(insertingWithHints())));
    seed.setTablePropertiesCollectorFactory(
        List.of(
            own(
                TablePropertiesCollectorFactory.NewCompactOnDeletionCollectorFactory(
                    50_000, 45_000, 0))));
    return own(new ColumnFamilyOptions(seed))
        .setTableFormatConfig(blocks)
        .setWriteBufferSize(budgetBytes / 6)
        .setMaxWriteBufferNumber(4)
        .setMemtableWholeKeyFiltering(table.oftenMissed())
        .setMemtablePrefixBloomSizeRatio(table.oftenMissed() ? 0.02 : 0)
        .setMemtableMaxRangeDeletions(1_000)
        .setLevel0FileNumCompactionTrigger(newFilesPerMerge(table))
        // Where jobs leave in key order, each file of tombstones has one more file rewritten.
        // Files are larger from the third level on, or a great backlog would have too many.
        .setTargetFileSizeBase(table.oftenMissed() ? 64 << 20 : 16 << 20)
        .setTargetFileSizeMultiplier(table.oftenMissed() ? 1 : 4)
        .setLevel0SlowdownWritesTrigger(32)
        .setLevel0StopWritesTrigger(48)
        // Payloads are written about once. The other rows are small, and rewritten again and again.
        .setCompressionType(
            table == Table.BODIES
                ? CompressionType.LZ4_COMPRESSION
                : CompressionType.NO_COMPRESSION);
  }

  /**
   * Filters make many files cheap to search, and merging more at once rewrites each row less.
   * Finished ids are seldom looked up, and never scanned. Files of pages never overlap, so they are
   * only moved, to where they can be dropped.
   */
  private static int newFilesPerMerge(Table table) {
    return switch (table) {
      case PAGES -> 1;
      case FINISHED -> 16;
      default -> table.oftenMissed() ? 8 : 4;
    };
  }

  /**
   * Has each insert into a memtable start its search where the last one ended, which suits a {@link
   * Batch}'s sorted rows. Java offers this setting only as text.
   */
  private static ColumnFamilyOptions insertingWithHints() {
    Properties text = new Properties();
    text.setProperty("memtable_insert_with_hint_prefix_extractor", "fixed:1");
    return Objects.requireNonNull(ColumnFamilyOptions.getColumnFamilyOptionsFromProps(text));
  }

  long cacheUsageBytes() {
    return cache.getUsage();
  }

  private <T extends AbstractNativeReference> T own(T resource) {
    owned.push(resource);
    return resource;
  }

  @Override
  public void close() {
    owned.forEach(AbstractNativeReference::close);
  }
}
