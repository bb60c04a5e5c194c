package io.belfry.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DataDirectoryTest {
  @TempDir Path root;

  @Test
  void aNewDirectoryRecordsItsFormatAndOwnerAndOpensAgain() throws IOException {
    Path nested = root.resolve("a/b");
    open(nested, "shop", "node-1");
    open(nested, "shop", "node-1");

    assertThat(nested.resolve("identity"))
        .hasContent("format=1\ncluster-id=shop\nnode-id=node-1\n");
  }

  @Test
  void anotherNodeOrClusterIsRefusedAndLeavesItUnlocked() throws IOException {
    open(root, "shop", "node-1");

    assertThatThrownBy(() -> open(root, "shop", "node-2"))
        .hasMessageEndingWith("belongs to node node-1, not to node-2");
    assertThatThrownBy(() -> open(root, "bank", "node-1"))
        .hasMessageEndingWith("belongs to cluster shop, not to bank");
    open(root, "shop", "node-1");
  }

  @Test
  void aRestoreThatFailsLeavesNothing() {
    DataDirectory.Filler failing =
        (raft, scratch) -> {
          Files.createDirectories(raft);
          throw new IOException("the disk is full");
        };
    DataDirectory.Owner owner = new DataDirectory.Owner("shop", "node-1");

    for (Path directory : new Path[] {root, root.resolve("new")}) {
      assertThatThrownBy(() -> DataDirectory.restore(directory, owner, failing))
          .hasMessage("the disk is full");
      assertThat(root).isEmptyDirectory();
    }
  }

  @Test
  void aRestoreThatWasKilledKeepsTheNodeDownUntilItIsRunAgain() throws IOException {
    Files.createDirectories(root.resolve("restore.tmp"));
    Files.createDirectories(root.resolve("raft/first"));
    assertThatThrownBy(() -> open(root, "shop", "node-1")).hasMessageContaining("cut short");

    DataDirectory.restore(
        root,
        new DataDirectory.Owner("shop", "node-1"),
        (raft, scratch) -> Files.createDirectories(raft.resolve("second")));

    open(root, "shop", "node-1");
    assertThat(root.resolve("raft").toFile().list()).containsExactly("second");
    assertThat(root.toFile().list()).containsExactlyInAnyOrder("identity", "lock", "raft");
  }

  @Test
  void aNewerFormatIsRefusedWhateverElseItRecords() throws IOException {
    Files.writeString(root.resolve("identity"), "format=2\nsomething new");

    assertThatThrownBy(() -> open(root, "shop", "node-1"))
        .hasMessageEndingWith("has format 2, from a newer Belfry; this one reads up to format 1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "format=0\n", "format=1\ncluster-id=shop\nnode-id=node-1", "\0\0\0"})
  void aDamagedIdentityIsRefusedAndKept(String text) throws IOException {
    Files.writeString(root.resolve("identity"), text);

    assertThatThrownBy(() -> open(root, "shop", "node-1")).hasMessageContaining("damaged identity");
    assertThat(Files.readString(root.resolve("identity"))).isEqualTo(text);
  }

  @ParameterizedTest
  @ValueSource(strings = {"raft", "state"})
  void dataWithoutAnIdentityIsNotAdopted(String name) throws IOException {
    Files.createDirectory(root.resolve(name));

    assertThatThrownBy(() -> open(root, "shop", "node-1")).hasMessageContaining("no identity file");
  }

  @Test
  void itIsLockedUnderEveryNameUntilItIsClosed() throws IOException {
    Path alias = Files.createSymbolicLink(root.resolve("alias"), root);
    try (DataDirectory held = DataDirectory.open(root, "shop", "node-1")) {
      assertThatThrownBy(() -> open(alias, "shop", "node-1"))
          .hasMessageContaining(held.root() + " is locked");
    }
    open(alias, "shop", "node-1");
  }

  @Test
  void aFileInItsPlaceIsNamed() throws IOException {
    Path file = Files.createFile(root.resolve("file"));

    assertThatThrownBy(() -> open(file.resolve("data"), "shop", "node-1"))
        .hasMessageEndingWith(file + " is not a directory");
  }

  private static void open(Path path, String clusterId, String nodeId) throws IOException {
    DataDirectory.open(path, clusterId, nodeId).close();
  }
}
