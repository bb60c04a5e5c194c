package io.belfry.jepsen.cluster;

import io.belfry.testkit.NodeProcess;
import java.io.File;
import java.nio.file.Path;
import java.util.Arrays;

/** Where a node keeps the files that faults aim at. */
public record DataLayout(NodeProcess node) {
  public Path log() {
    return node.dataDirectory().resolve("raft/log");
  }

  public Path state() {
    return node.dataDirectory().resolve("state");
  }

  /** Exists only while a snapshot is being saved. */
  public Path saving() {
    return snapshots().resolve("saving");
  }

  /** Exists only while a snapshot is being received. */
  public Path receiving() {
    return snapshots().resolve("receiving");
  }

  /** The log index of the newest snapshot, or 0. */
  public long snapshotIndex() {
    File[] entries = snapshots().toFile().listFiles();
    return Arrays.stream(entries == null ? new File[0] : entries)
        .map(File::getName)
        .filter(name -> name.matches("\\d+"))
        .mapToLong(Long::parseLong)
        .max()
        .orElse(0);
  }

  public Path snapshot() {
    return snapshots().resolve(Long.toString(snapshotIndex()));
  }

  /** The state's files in the newest snapshot. */
  Path snapshotState() {
    return snapshot().resolve("files");
  }

  private Path snapshots() {
    return node.dataDirectory().resolve("raft/snapshots");
  }
}
