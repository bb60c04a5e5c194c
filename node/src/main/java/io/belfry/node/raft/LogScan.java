package io.belfry.node.raft;

import com.alipay.sofa.jraft.conf.Configuration;
import com.alipay.sofa.jraft.conf.ConfigurationEntry;
import com.alipay.sofa.jraft.entity.EnumOutter.EntryType;
import com.alipay.sofa.jraft.entity.LogEntry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * What a log directory holds at start, once every record has been checked.
 *
 * @param segments open, not empty, and without a gap
 * @param configurations the entries among them that name the members
 * @param torn whether the log may have been longer: an unfinished write was dropped, or the sync
 *     mark could not be read
 */
record LogScan(List<Segment> segments, List<ConfigurationEntry> configurations, boolean torn) {
  static final String SYNC_MARK = "synced";

  /**
   * Reads a log, and drops a torn last write and anything unreadable that the snapshot covers.
   *
   * @throws DamageException if an entry that was once synced is missing; then nothing is changed
   */
  static LogScan of(Path directory, long snapshotIndex) throws IOException {
    OptionalLong mark = SyncMark.read(directory.resolve(SYNC_MARK));
    List<Segment> all = new ArrayList<>();
    try {
      List<ConfigurationEntry> configurations = new ArrayList<>();
      int firstKept = 0;
      long lastIndex = 0;
      for (long firstIndex : firstIndexes(directory)) {
        if (firstIndex != lastIndex + 1) {
          if (firstIndex > snapshotIndex + 1) {
            throw new DamageException(
                directory, "entries before " + firstIndex + " are missing or unreadable");
          }
          firstKept = all.size();
          configurations.clear();
        }
        Segment segment = new Segment(directory, firstIndex);
        all.add(segment);
        segment.scan(entry -> noteConfiguration(entry, configurations));
        lastIndex = segment.lastIndex();
      }
      if (Math.max(lastIndex, snapshotIndex) < mark.orElse(0)) {
        throw new DamageException(
            directory,
            "it was synced up to entry " + mark.orElse(0) + " but is readable to " + lastIndex);
      }
      boolean torn = mark.isEmpty();
      List<Segment> kept = new ArrayList<>();
      for (int i = 0; i < all.size(); i++) {
        Segment segment = all.get(i);
        torn |= i >= firstKept && segment.hasBadTail();
        if (i < firstKept || segment.bytes() == 0) {
          segment.delete();
        } else {
          // This also syncs what a killed process wrote but never synced, which now counts as held.
          segment.cutAfter(segment.lastIndex());
          kept.add(segment);
        }
      }
      Disk.syncDirectory(directory);
      return new LogScan(kept, configurations, torn);
    } catch (IOException e) {
      for (Segment segment : all) {
        segment.close();
      }
      throw e;
    }
  }

  private static List<Long> firstIndexes(Path directory) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files
          .map(file -> file.getFileName().toString())
          .filter(name -> name.matches("0\\d{19}\\.log"))
          .map(name -> Long.parseLong(name.substring(0, 20)))
          .sorted()
          .toList();
    }
  }

  private static void noteConfiguration(LogEntry entry, List<ConfigurationEntry> into) {
    if (entry.getType() == EntryType.ENTRY_TYPE_CONFIGURATION) {
      into.add(
          new ConfigurationEntry(
              entry.getId().copy(),
              new Configuration(entry.getPeers(), entry.getLearners()),
              entry.getOldPeers() == null
                  ? new Configuration()
                  : new Configuration(entry.getOldPeers(), entry.getOldLearners())));
    }
  }
}
