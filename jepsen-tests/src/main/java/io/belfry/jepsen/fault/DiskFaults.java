package io.belfry.jepsen.fault;

import io.belfry.jepsen.cluster.DataLayout;
import io.belfry.jepsen.cluster.Disk;
import io.belfry.jepsen.fault.Scene.NoBite;
import io.belfry.testkit.NodeProcess;
import io.grpc.Status;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Lost, damaged and full disks. Each returns what showed that it bit. */
final class DiskFaults {
  /** Segments of the log, RocksDB's tables and manifests, and the manifest of a snapshot. */
  private static final Pattern DATA_FILE =
      Pattern.compile("\\d+\\.(sst|log|blob)|MANIFEST-\\d+|manifest");

  private static final int FLIPPED_BITS = 4;

  /** Something done to the files of a node that is down. */
  private interface Damage {
    String apply() throws IOException, NoBite;
  }

  private DiskFaults() {}

  static String wipe(Scene scene) throws IOException, NoBite {
    return whileDown(scene, () -> wipeVictim(scene));
  }

  static String wipeWitness(Scene scene) throws IOException, InterruptedException, NoBite {
    return asOnlyWitness(scene, () -> wipeVictim(scene));
  }

  static String damageLog(Scene scene) throws IOException, NoBite {
    return whileDown(scene, () -> damage(scene, new DataLayout(scene.victim).log(), DATA_FILE));
  }

  static String damageWitnessLog(Scene scene) throws IOException, InterruptedException, NoBite {
    return asOnlyWitness(scene, () -> damage(scene, new DataLayout(scene.victim).log(), DATA_FILE));
  }

  static String damageSnapshot(Scene scene) throws IOException, InterruptedException, NoBite {
    DataLayout layout = new DataLayout(scene.victim);
    scene.await("a snapshot", () -> layout.snapshotIndex() > 0);
    return whileDown(scene, () -> damage(scene, layout.snapshot(), DATA_FILE));
  }

  /** A node discards its state database when it starts, so this damage is done while it runs. */
  static String damageState(Scene scene) throws IOException, InterruptedException, NoBite {
    DataLayout layout = new DataLayout(scene.victim);
    scene.await("a snapshot", () -> layout.snapshotIndex() > 0);
    String damage = damage(scene, layout.state(), DATA_FILE);
    Thread.sleep(2000);
    return whileDown(scene, () -> damage);
  }

  static String fill(Scene scene) throws IOException, InterruptedException, NoBite {
    Disk disk = scene.testbed.disk(scene.victim);
    disk.fill();
    scene.onHeal(
        () -> {
          // Whether or not it has stopped by now, an operator would restart it.
          scene.testbed.kill(List.of(scene.victim));
          disk.makeRoom();
          scene.testbed.restart(List.of(scene.victim));
        });
    scene.await("a write to fail", disk::hasRefusedAWrite);
    return "a write on " + scene.victim + " failed for want of space";
  }

  static String runLow(Scene scene) throws IOException, InterruptedException, NoBite {
    for (NodeProcess node : scene.testbed.nodes()) {
      Disk disk = scene.testbed.disk(node);
      disk.runLow();
      scene.onHeal(disk::makeRoom);
    }
    scene.await(
        "a job to be refused",
        () -> scene.calls().stream().anyMatch(c -> c.code() == Status.Code.RESOURCE_EXHAUSTED));
    return "new jobs were refused";
  }

  private static String whileDown(Scene scene, Damage damage) throws IOException, NoBite {
    scene.kill(List.of(scene.victim));
    String evidence = damage.apply();
    scene.testbed.restart(List.of(scene.victim));
    return evidence;
  }

  /**
   * Commits jobs on a bare majority with the victim in it, then leaves the victim alone with the
   * nodes that missed them. If it forgets those jobs and votes, they are lost.
   */
  private static String asOnlyWitness(Scene scene, Damage damage)
      throws IOException, InterruptedException, NoBite {
    List<NodeProcess> behind = new ArrayList<>(scene.testbed.others(scene.victim));
    behind.remove(scene.leader());
    behind.subList(scene.testbed.nodes().size() / 2, behind.size()).clear();
    String evidence;
    try (Closeable cut = scene.isolate(behind)) {
      scene.begin();
      Thread.sleep(1000);
      scene.await(
          "jobs to be stored", () -> scene.calls().stream().anyMatch(Nemesis::isAnsweredSchedule));
      scene.kill(scene.testbed.nodes().stream().filter(node -> !behind.contains(node)).toList());
      evidence = damage.apply();
    }
    scene.testbed.restart(List.of(scene.victim));
    scene.await(scene.victim + " to answer", () -> scene.victim.view().isPresent());
    Thread.sleep(2000);
    return evidence + ", and it met only " + behind + ", which had missed its last jobs";
  }

  private static String wipeVictim(Scene scene) {
    scene.testbed.wipe(scene.victim);
    return scene.victim + " lost its data directory";
  }

  private static String damage(Scene scene, Path directory, Pattern names)
      throws IOException, NoBite {
    List<Path> files = new ArrayList<>(Disk.files(directory));
    files.removeIf(file -> !names.matcher(file.getFileName().toString()).matches());
    while (!files.isEmpty()) {
      Path file = files.remove(scene.random.nextInt(files.size()));
      try (FileChannel channel =
          FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
        if (channel.size() > 0) {
          scene.testbed.markDamaged(scene.victim);
          String how =
              scene.random.nextBoolean() ? flipBits(scene, channel) : cutTail(scene, channel);
          return how + " " + scene.testbed.cluster().directory().relativize(file);
        }
      } catch (NoSuchFileException compactedAway) {
        // Another file will do.
      }
    }
    throw new NoBite("a file to damage in " + directory);
  }

  private static String flipBits(Scene scene, FileChannel file) throws IOException {
    for (int i = 0; i < FLIPPED_BITS; i++) {
      long offset = scene.random.nextLong(file.size());
      ByteBuffer one = ByteBuffer.allocate(1);
      file.read(one, offset);
      one.put(0, (byte) (one.get(0) ^ (1 << scene.random.nextInt(Byte.SIZE))));
      file.write(one.rewind(), offset);
    }
    return FLIPPED_BITS + " bits were flipped in";
  }

  private static String cutTail(Scene scene, FileChannel file) throws IOException {
    long bytes = 1 + scene.random.nextLong(Math.min(file.size(), 100_000));
    file.truncate(file.size() - bytes);
    return bytes + " bytes were cut off";
  }
}
