package io.belfry.node.store;

/** What RocksDB can say of itself without touching the disk. */
public enum StoreGauge {
  /** The size of the live table files. */
  TABLE_BYTES,
  MEMTABLE_BYTES,
  /** It includes the room that the cache has lent to memtables. */
  BLOCK_CACHE_BYTES,
  PENDING_COMPACTION_BYTES,
  /** 1 while writes wait for a flush or a compaction, and otherwise 0. */
  WRITE_STOPPED
}
