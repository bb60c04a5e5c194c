package io.belfry.jepsen.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.DSYNC;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.testkit.ChildProcesses;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.WriteOptions;

/** The shim under a real JVM and a real RocksDB. */
class DiskTest {
  @TempDir Path directory;
  private Disk disk;

  @BeforeEach
  void createDisk() throws IOException {
    Platform.requireDiskShim();
    Path real = directory.toRealPath();
    disk =
        new Disk(
            Files.createDirectory(real.resolve("data")),
            Files.createDirectory(real.resolve("control")));
  }

  @Test
  void aPowerCutKeepsWhatWasSyncedAndNothingElse() throws Exception {
    assertThat(run(Writer.class)).isEmpty();
    assertThat(file("appended")).hasContent("synced lost");

    assertThat(disk.cutPower()).isPositive();

    for (String name :
        new String[] {
          "appended", "overwritten", "truncated", "reopened", "renamed", "dsync", "gathered"
        }) {
      assertThat(file(name)).hasContent("synced");
    }
    assertThat(file("never-synced")).isEmptyFile();
    assertThat(file("copied")).isEmptyFile();
    assertThat(directory.resolve("outside")).hasContent("kept");
    try (RocksDB db = RocksDB.open(file("db").toString())) {
      assertThat(db.get(bytes("synced"))).isNotNull();
      assertThat(db.get(bytes("unsynced"))).isNull();
    }
  }

  @Test
  void aFullDiskRefusesWritesUntilThereIsRoom() throws Exception {
    disk.fill();
    assertThat(run(Prober.class)).startsWith("free: false").contains("No space left on device");
    assertThat(disk.hasRefusedAWrite()).isTrue();
    disk.makeRoom();
    assertThat(run(Prober.class)).isEqualTo("free: true");
  }

  @Test
  void aLowDiskStillTakesWrites() throws Exception {
    disk.runLow();
    assertThat(run(Prober.class)).isEqualTo("free: false");
  }

  private Path file(String name) {
    return disk.data().resolve(name);
  }

  private String run(Class<?> program) throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(
                ChildProcesses.java(
                    "-Djava.io.tmpdir=" + directory, program.getName(), disk.data().toString()))
            .redirectErrorStream(true);
    builder.environment().putAll(disk.environment());
    builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    builder.environment().put("LC_ALL", "C");
    builder.environment().remove("JAVA_TOOL_OPTIONS");
    Process process = ChildProcesses.start(builder);
    return new String(process.getInputStream().readAllBytes(), UTF_8).strip();
  }

  private static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  /** Changes files in each way that Java and RocksDB do, and dies without closing the database. */
  static final class Writer {
    public static void main(String[] args) throws IOException, RocksDBException {
      Path data = Path.of(args[0]);
      Files.writeString(synced(data, "appended"), " lost", APPEND);
      try (RandomAccessFile file =
          new RandomAccessFile(synced(data, "overwritten").toFile(), "rw")) {
        file.write(bytes("AAAA"));
        file.getChannel().write(ByteBuffer.wrap(bytes("BBBBBBBB")), 2);
      }
      try (FileChannel file = FileChannel.open(synced(data, "truncated"), WRITE)) {
        file.truncate(2);
      }
      try (FileChannel file = FileChannel.open(synced(data, "gathered"), WRITE)) {
        file.write(new ByteBuffer[] {ByteBuffer.wrap(bytes("A")), ByteBuffer.wrap(bytes("B"))});
      }
      Files.writeString(synced(data, "reopened"), "lost");
      Files.move(Files.writeString(synced(data, "old"), " lost", APPEND), data.resolve("renamed"));
      Files.writeString(data.resolve("dsync"), "synced", CREATE, WRITE, DSYNC);
      Files.writeString(data.resolve("never-synced"), "lost");
      Files.copy(data.resolve("dsync"), data.resolve("copied"));
      Files.writeString(data.resolveSibling("outside"), "kept");

      RocksDB db =
          RocksDB.open(new Options().setCreateIfMissing(true), data.resolve("db").toString());
      db.put(new WriteOptions().setSync(true), bytes("synced"), bytes("1"));
      db.put(bytes("unsynced"), bytes("2"));
      Runtime.getRuntime().halt(0);
    }

    private static Path synced(Path data, String name) throws IOException {
      try (FileOutputStream out = new FileOutputStream(data.resolve(name).toFile())) {
        out.write(bytes("synced"));
        out.getFD().sync();
      }
      return data.resolve(name);
    }
  }

  /** Says whether there is free space, then writes. */
  static final class Prober {
    public static void main(String[] args) throws IOException {
      Path data = Path.of(args[0]);
      System.out.println("free: " + (Files.getFileStore(data).getUsableSpace() > 0));
      Files.writeString(data.resolve("file"), "text");
    }
  }
}
