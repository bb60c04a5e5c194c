package io.belfry.node.metrics;

import com.codahale.metrics.Counting;
import com.codahale.metrics.Metric;
import com.codahale.metrics.Sampling;
import java.util.List;
import java.util.regex.Pattern;

/**
 * What Prometheus calls some of the registry's metrics. People's alerts depend on these names.
 *
 * @param source matches their names in the registry, with a group for each label
 * @param divisor turns their values into seconds, where they are times
 */
record Family(Pattern source, String name, List<String> labels, double divisor, String help) {
  /**
   * A line has a name in the registry, with its labels in braces, then the public name, a divisor
   * if there is one, and the help. The first line that matches counts.
   */
  private static final String TABLE =
      """
      api.calls.{method}.failed.{code} belfry_call_failures_total Clients' calls that failed.
      api.calls.{method} belfry_call_duration_seconds Clients' calls, a poll's wait included.
      api.peer-calls.{method}.failed.{code} belfry_peer_call_failures_total Followers' calls that failed.
      api.peer-calls.{method} belfry_peer_call_duration_seconds Calls that followers passed on to this node.
      api.forwarded belfry_calls_forwarded_total Calls that this node passed on to the leader.
      api.bytes.{stage} belfry_call_bytes Bytes of calls that are arriving, being worked on, or unsent.
      api.polls.waiting belfry_polls_waiting Polls that wait on this node or through it.
      connections.open.{port} belfry_connections Open connections.
      connections.refused.{port} belfry_connections_refused_total Connections beyond limits.max-connections.
      jobs.scheduled belfry_jobs_scheduled_total Jobs stored. Every node counts them as it applies the log.
      jobs.acked belfry_jobs_acked_total Jobs acked. Every node counts them as it applies the log.
      jobs.cancelled belfry_jobs_cancelled_total Jobs cancelled. Every node counts them as it applies the log.
      jobs.died belfry_jobs_died_total Jobs that became dead. Every node counts them as it applies the log.
      jobs.reserved belfry_jobs_reserved_total Jobs whose leases were committed ahead of time. Every node counts them as it applies the log.
      jobs.withdrawn belfry_jobs_withdrawn_total Reserved jobs that were taken back. Every node counts them as it applies the log.
      dispatch.deliveries belfry_deliveries_total Leases that this node gave out as the leader.
      dispatch.redeliveries belfry_redeliveries_total Those leases that were not a job's first attempt.
      dispatch.lateness-ms belfry_lateness_seconds From a job's due time to its first delivery.
      dispatch.timers belfry_timers Timers in the wheel.
      dispatch.waiting-polls belfry_leader_polls_waiting Polls that wait for this node to fire a job.
      node.ready belfry_ready 1 if this node is ready, else 0.
      raft.leading belfry_leader 1 if this node leads, else 0.
      raft.term belfry_raft_term The Raft term.
      raft.applied-index belfry_raft_applied_index The last log entry that this node has applied.
      raft.commit belfry_raft_commit_duration_seconds From proposing a log entry to applying it.
      raft.elections belfry_raft_elections_total Changes of leader that this node has seen.
      raft.members belfry_raft_members Members that vote.
      raft.members-reachable belfry_raft_members_reachable Members that this node reaches, itself included.
      raft.replica-lag.{member} belfry_raft_replica_lag_entries Log entries that a member lacks. Only on the leader.
      raft.inbox.commands belfry_raft_inbox_commands Commands that wait for the log.
      raft.inbox.refused belfry_raft_inbox_refused_total Commands refused because too many were waiting.
      raft.snapshot.save belfry_raft_snapshot_duration_seconds Saving a snapshot.
      raft.snapshot.loads belfry_raft_snapshot_loads_total Snapshots loaded, at start or from the leader.
      clock.skew-ms.{member} belfry_clock_skew_seconds /1e3 How far a member's clock is from this node's.
      disk.free-bytes belfry_disk_free_bytes Free space for the data directory.
      disk.total-bytes belfry_disk_size_bytes The size of the data directory's file system.
      disk.reserve-bytes belfry_disk_reserve_bytes The free space below which new jobs are refused.
      store.write-cache-bytes belfry_write_cache_bytes Changes that wait on the heap for RocksDB.
      rocksdb.table-bytes belfry_rocksdb_table_bytes RocksDB's table files.
      rocksdb.memtable-bytes belfry_rocksdb_memtable_bytes RocksDB's write buffers.
      rocksdb.block-cache-bytes belfry_rocksdb_block_cache_bytes RocksDB's block cache.
      rocksdb.pending-compaction-bytes belfry_rocksdb_pending_compaction_bytes What RocksDB has yet to compact.
      rocksdb.write-stopped belfry_rocksdb_write_stopped 1 while RocksDB holds writes back, else 0.
      backups.completed belfry_backups_total Backups that this node has sent whole.
      backups.failed belfry_backup_failures_total Backups that broke off on this node.
      tls.expiry-ms belfry_certificate_expiry_timestamp_seconds /1e3 When this node's certificate or its CA runs out.
      jvm.used-bytes.{area} jvm_memory_used_bytes Memory in use.
      jvm.max-bytes.{area} jvm_memory_max_bytes The most memory that may be used.
      jvm.buffer-bytes.{pool} jvm_buffer_pool_used_bytes Buffers outside the heap.
      jvm.gc-runs.{gc} jvm_gc_collections_total Garbage collections.
      jvm.gc-ms.{gc} jvm_gc_collection_seconds_total /1e3 Time spent collecting garbage.
      jvm.threads jvm_threads_current Live threads.
      process.start-ms process_start_time_seconds /1e3 When the process started.
      process.cpu-nanos process_cpu_seconds_total /1e9 Processor time used.
      process.open-files process_open_fds Open files and sockets.
      process.max-files process_max_fds The most files and sockets that may be open.
      """;

  private static final Pattern LABEL = Pattern.compile("\\{(\\w+)}");
  private static final List<Family> ALL = TABLE.lines().map(Family::parse).toList();

  /** A metric that the table lacks keeps its own name, as far as Prometheus allows it. */
  static Family of(String source, Metric metric) {
    for (Family family : ALL) {
      if (family.source.matcher(source).matches()) {
        return family;
      }
    }
    String suffix =
        metric instanceof Sampling ? "_seconds" : metric instanceof Counting ? "_total" : "";
    String name = "belfry_" + source.replaceAll("[^A-Za-z0-9]", "_") + suffix;
    return new Family(Pattern.compile(Pattern.quote(source)), name, List.of(), 1, "Internal.");
  }

  private static Family parse(String line) {
    String[] words = line.split(" ", 3);
    String[] rest =
        words[2].startsWith("/") ? words[2].split(" ", 2) : new String[] {"/1", words[2]};
    return new Family(
        Pattern.compile(LABEL.matcher(words[0].replace(".", "\\.")).replaceAll("(.+)")),
        words[1],
        LABEL.matcher(words[0]).results().map(label -> label.group(1)).toList(),
        Double.parseDouble(rest[0].substring(1)),
        rest[1]);
  }
}
