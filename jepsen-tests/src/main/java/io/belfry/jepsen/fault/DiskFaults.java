package io.belfry.jepsen.fault;

import com.google.common.collect.Lists;
import io.belfry.jepsen.cluster.DataLayout;
import io.belfry.jepsen.cluster.Disk;
import io.belfry.jepsen.fault.Scene.NoBite;
import io.belfry.jepsen.history.Call;
import io.belfry.testkit.NodeProcess;
import io.grpc.Status;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;

/** Lost, damaged and full disks. Each returns what showed that it bit. */
final class DiskFaults {
  /** Segments of the log, RocksDB's tables and manifests, and the manifest of a snapshot. */
  private static final Pattern DATA_FILE =
      Pattern.compile("\\d+\\.(sst|log|blob)|MANIFEST-\\d+|manifest");

  private static final int DAMAGE_TRIES = 8;
  private static final int FLIPPED_BITS = 4;
  private static final String NOTHING = "nothing was damaged";

  /** Something done to the victim's files, which returns what it was. */
  private interface Damage {
    String apply() throws IOException, InterruptedException, NoBite;
  }

  private DiskFaults() {}

  static String wipe(Scene scene) throws IOException, InterruptedException, NoBite {
    BooleanSupplier heldBack = logsFromNowOn(scene.victim, "will vote once it has caught up");
    String evidence = whileDown(scene, () -> wipeVictim(scene));
    scene.await(scene.victim + " to hold back its vote", heldBack);
    return evidence + ", and held back its vote";
  }

  static String wipeWitness(Scene scene) throws IOException, InterruptedException, NoBite {
    return asOnlyWitness(scene, () -> wipeVictim(scene));
  }

  static String damageLog(Scene scene) throws IOException, InterruptedException, NoBite {
    Path log = new DataLayout(scene.victim).log();
    // A node drops a damaged segment in silence if its snapshot covers it, as it does most of them.
    // So only the first try is at random, and the others go for the newest.
    AtomicBoolean tried = new AtomicBoolean();
    Damage damage =
        () ->
            tried.getAndSet(true)
                ? damageLast(scene, dataFiles(log)).orElse(NOTHING)
                : damageAny(scene, log);
    return untilNoticed(scene, () -> whileDown(scene, damage));
  }

  static String damageWitnessLog(Scene scene) throws IOException, InterruptedException, NoBite {
    Path log = new DataLayout(scene.victim).log();
    // The witnessed jobs are in the newest segment.
    return asOnlyWitness(
        scene,
        () -> damageLast(scene, dataFiles(log)).orElseThrow(() -> new NoBite("a file to damage")));
  }

  static String damageSnapshot(Scene scene) throws IOException, InterruptedException, NoBite {
    DataLayout layout = new DataLayout(scene.victim);
    scene.await("a snapshot", () -> layout.snapshotIndex() > 0);
    return untilNoticed(scene, () -> whileDown(scene, () -> damageAny(scene, layout.snapshot())));
  }

  /** Damages the leader's snapshot just before a follower needs it. */
  static String damageSentSnapshot(Scene scene) throws IOException, InterruptedException, NoBite {
    return untilNoticed(
        scene,
        () -> {
          ProcessFaults.makeLead(scene, scene.victim);
          NodeProcess follower = scene.oneOf(scene.testbed.others(scene.victim));
          try (Closeable cut = ProcessFaults.leaveBehind(scene, follower)) {
            return damageAny(scene, new DataLayout(scene.victim).snapshot())
                + " as "
                + follower
                + " needed it";
          }
        });
  }

  /** A node discards its state database when it starts, so this damage is done while it runs. */
  static String damageState(Scene scene) throws IOException, InterruptedException, NoBite {
    DataLayout layout = new DataLayout(scene.victim);
    scene.await("a snapshot", () -> layout.snapshotIndex() > 0);
    return untilNoticed(
        scene,
        () -> {
          String damage = damageAny(scene, layout.state());
          Thread.sleep(2000);
          return whileDown(scene, () -> damage);
        });
  }

  /** Damage can fall on bytes that are never read again, so it is done until the node says so. */
  private static String untilNoticed(Scene scene, Damage damage)
      throws IOException, InterruptedException, NoBite {
    BooleanSupplier noticed = logsFromNowOn(scene.victim, "is damaged");
    for (int i = 0; i < DAMAGE_TRIES; i++) {
      String evidence = damage.apply();
      scene.await(
          scene.victim + " to start",
          () -> noticed.getAsBoolean() || scene.victim.view().isPresent());
      if (!scene.within(Duration.ofSeconds(3), noticed)) {
        // A node that stopped over the damage may name it only when it starts again, and the next
        // try needs every vote.
        scene.await(
            "all nodes to be ready",
            () ->
                noticed.getAsBoolean()
                    || scene.testbed.nodes().stream().allMatch(NodeProcess::isReady));
      }
      if (noticed.getAsBoolean()) {
        return evidence + ", and the node said so";
      }
    }
    throw new NoBite(scene.victim + " to report damage");
  }

  static String fill(Scene scene) throws IOException, InterruptedException, NoBite {
    Disk disk = scene.testbed.disk(scene.victim);
    disk.fill();
    scene.onHeal(
        () -> {
          scene.testbed.kill(List.of(scene.victim));
          disk.makeRoom();
          scene.testbed.restart(List.of(scene.victim));
        });
    scene.await("a write to fail", disk::hasRefusedAWrite);
    scene.await(scene.victim + " to stop", () -> !scene.victim.isRunning());
    return "a write on " + scene.victim + " failed for want of space, and it stopped";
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

  private static String whileDown(Scene scene, Damage damage)
      throws IOException, InterruptedException, NoBite {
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
      scene.await("jobs to be stored", () -> scene.calls().stream().anyMatch(Call::storedJobs));
      scene.kill(scene.testbed.nodes().stream().filter(node -> !behind.contains(node)).toList());
      evidence = damage.apply();
    }
    scene.testbed.restart(List.of(scene.victim));
    scene.await(scene.victim + " to answer", () -> scene.victim.view().isPresent());
    Thread.sleep(2000);
    return evidence + ", and it met only " + behind + ", which had missed its last jobs";
  }

  private static BooleanSupplier logsFromNowOn(NodeProcess node, String text) {
    int logLength = node.log().length();
    return () -> node.log().indexOf(text, logLength) >= 0;
  }

  private static String wipeVictim(Scene scene) {
    scene.testbed.wipe(scene.victim);
    return scene.victim + " lost its data directory";
  }

  private static List<Path> dataFiles(Path directory) throws IOException {
    List<Path> files = new ArrayList<>(Disk.files(directory));
    files.removeIf(file -> !DATA_FILE.matcher(file.getFileName().toString()).matches());
    return files;
  }

  /** It may find no file, as in the log of a node that has just installed a snapshot. */
  private static String damageAny(Scene scene, Path directory) throws IOException {
    List<Path> files = dataFiles(directory);
    Collections.shuffle(files, scene.random);
    return damageLast(scene, files).orElse(NOTHING);
  }

  /** Damages the last of the files that is not empty. */
  private static Optional<String> damageLast(Scene scene, List<Path> files) throws IOException {
    for (Path file : Lists.reverse(files)) {
      try (FileChannel channel =
          FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
        long used = file.toString().endsWith(".log") ? sizeOfRecords(file) : channel.size();
        if (used > 0) {
          scene.testbed.markDamaged(scene.victim);
          String how =
              scene.random.nextBoolean()
                  ? flipBits(scene, channel, used)
                  : cutTail(scene, channel, used);
          return Optional.of(how + " " + scene.testbed.cluster().directory().relativize(file));
        }
      } catch (NoSuchFileException compactedAway) {
        // Another file will do.
      }
    }
    return Optional.empty();
  }

  /** What follows the records in a segment of the log holds nothing, and is no use to damage. */
  private static long sizeOfRecords(Path segment) throws IOException {
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(segment));
    long size = 0;
    // A record is its entry's length, a checksum and the entry.
    while (size + Integer.BYTES <= bytes.limit() && bytes.getInt((int) size) > 0) {
      size += 2L * Integer.BYTES + bytes.getInt((int) size);
    }
    return Math.min(size, bytes.limit());
  }

  private static String flipBits(Scene scene, FileChannel file, long used) throws IOException {
    for (int i = 0; i < FLIPPED_BITS; i++) {
      long offset = scene.random.nextLong(used);
      ByteBuffer one = ByteBuffer.allocate(1);
      file.read(one, offset);
      one.put(0, (byte) (one.get(0) ^ (1 << scene.random.nextInt(Byte.SIZE))));
      file.write(one.rewind(), offset);
    }
    return FLIPPED_BITS + " bits were flipped in";
  }

  private static String cutTail(Scene scene, FileChannel file, long used) throws IOException {
    long bytes = 1 + scene.random.nextLong(Math.min(used, 100_000));
    file.truncate(used - bytes);
    return bytes + " bytes were cut off";
  }
}
