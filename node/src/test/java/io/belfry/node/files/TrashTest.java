package io.belfry.node.files;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TrashTest {
  private static final long FILE_BYTES = 3 * Trash.STEP_BYTES;

  @TempDir Path directory;
  private Trash trash;

  @BeforeEach
  void create() {
    trash = new Trash(directory, 2);
  }

  private Path file(String name) throws IOException {
    Path path = directory.resolve(name);
    Files.createDirectories(path.getParent());
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      file.setLength(FILE_BYTES);
    }
    return path;
  }

  private void emptyStepByStep() throws IOException {
    for (int turn = 0; turn < 100 && !trash.isEmpty(); turn++) {
      trash.emptySome(0);
    }
  }

  @Test
  void aLargeFileGoesInSteps() throws IOException {
    Path table = file("old/files/1.sst");
    trash.add(directory.resolve("old"));

    trash.emptySome(0);
    assertThat(table).hasSize(FILE_BYTES - Trash.STEP_BYTES);

    emptyStepByStep();
    assertThat(directory).isEmptyDirectory();
    assertThat(trash.isEmpty()).isTrue();
  }

  @Test
  void aSlowDeletionCutsWhatIsItsAloneAndLeavesNothing() throws IOException {
    Path shared = Files.createLink(directory.resolve("live.sst"), file("backup/1/1.sst"));

    try (RandomAccessFile reader = new RandomAccessFile(file("backup/1/2.sst").toFile(), "r")) {
      Trash.deleteSlowly(directory.resolve("backup"));
      assertThat(reader.length()).isZero();
    }

    assertThat(directory.toFile().list()).containsExactly("live.sst");
    assertThat(shared).hasSize(FILE_BYTES);
  }

  @Test
  void anInterruptedSlowDeletionCutsNoMoreAndLeavesNothing() throws IOException {
    try (RandomAccessFile reader = new RandomAccessFile(file("backup/1.sst").toFile(), "r")) {
      Thread.currentThread().interrupt();
      try {
        Trash.deleteSlowly(directory.resolve("backup"));
      } finally {
        assertThat(Thread.interrupted()).isTrue();
      }
      assertThat(reader.length()).isEqualTo(FILE_BYTES);
    }

    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void aFileThatHasAnotherNameStaysWholeThere() throws IOException {
    Path shared = Files.createLink(directory.resolve("live.sst"), file("old/1.sst"));
    Path outside = file("elsewhere/2.sst");
    Files.createSymbolicLink(directory.resolve("old/2.sst"), outside);
    Files.createSymbolicLink(directory.resolve("old/more"), outside.getParent());
    trash.add(directory.resolve("old"));

    emptyStepByStep();

    assertThat(directory.resolve("old")).doesNotExist();
    assertThat(shared).hasSize(FILE_BYTES);
    assertThat(outside).hasSize(FILE_BYTES);
  }

  @Test
  void nothingIsCutWhereNamesAreNotCounted() throws IOException {
    URI archive = URI.create("jar:" + directory.resolve("other.zip").toUri());
    try (FileSystem other = FileSystems.newFileSystem(archive, Map.of("create", "true"))) {
      trash = new Trash(other.getPath("/"), 2);
    }
    Path table = file("1.sst");
    trash.add(table);

    try (RandomAccessFile reader = new RandomAccessFile(table.toFile(), "r")) {
      trash.emptySome(0);
      assertThat(table).doesNotExist();
      assertThat(reader.length()).isEqualTo(FILE_BYTES);
    }
  }

  @Test
  void whatWaitsIsBounded() throws IOException {
    for (int i = 0; i < 5; i++) {
      trash.add(file(i + ".spare"));
    }

    trash.emptySome(0);
    assertThat(directory.toFile().list()).containsExactlyInAnyOrder("3.spare", "4.spare");

    trash.emptyAll();
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void whatIsGoneAlreadyIsNoError() throws IOException {
    trash.add(directory.resolve("missing"));

    trash.emptySome(0);

    assertThat(trash.isEmpty()).isTrue();
  }
}
