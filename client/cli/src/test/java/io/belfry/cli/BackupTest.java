package io.belfry.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.belfry.node.EmbeddedBelfry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What backup and restore do with the files and directories that they are given. */
class BackupTest extends WithNode {
  @TempDir Path directory;
  private Path file;
  private String id;

  @BeforeEach
  void takeOne() {
    belfry("schedule q x --id a --in 1h").ok();
    file = directory.resolve("my backup");
    id = belfry("backup --json", file.toString()).ok().json().get("id").asText();
  }

  @Test
  void aBackupIsPrivateAndIsReplacedOnlyByForce() throws IOException {
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-------");
    assertThat(belfry("backup", file.toString()).exits(2).err()).contains("exists", "--force");
    new Run("none", "backup --force", file.toString()).exits(2);
    JsonNode kept = new Run("none", "backup --check --json", file.toString()).ok().json();
    assertThat(kept.get("id").asText()).isEqualTo(id);

    assertThat(belfry("backup --force", file.toString()).ok().out())
        .contains("1 unfinished job in 1 queue")
        .doesNotContain(id);
    assertThat(belfry("backup --force", directory.toString()).exits(2).err())
        .contains("not a regular file");
    assertThat(belfry("backup", path("absent/file")).exits(2).err()).contains("no directory");
    assertThat(directory.toFile().list()).containsExactly("my backup");
  }

  @Test
  void aDamagedFileRestoresNothing() throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    bytes[bytes.length / 2] ^= 1;
    Files.write(file, bytes);

    assertThat(belfry("backup --check", file.toString()).exits(2).err()).contains("is damaged");
    assertThat(restore("--dir", path("new")).exits(2).err()).contains("is damaged");
    assertThat(restore("--config", settings("shop-from-" + id)).exits(2).err())
        .contains("is damaged");
    assertThat(directory.toFile().list()).containsExactlyInAnyOrder("my backup", "node.conf");
  }

  @Test
  void aMemberIsRestoredOnceAndOnlyUnderTheNameOfItsBackup() throws IOException {
    for (String other : new String[] {"shop", "shop-from-0123456789"}) {
      assertThat(restore("--config", settings(other)).exits(2).err())
          .contains("set cluster-id = shop-from-" + id + " in");
    }
    assertThat(directory.resolve("node")).doesNotExist();

    restore("--config", settings("shop-from-" + id)).ok();
    assertThat(restore("--config", settings("shop-from-" + id)).exits(2).err())
        .contains("holds data already");
    assertThat(directory.resolve("node/raft/vote")).exists();
  }

  @Test
  void aLocalClusterIsLaidOutAsTheStartScriptExpects() {
    assertThat(restore("--dir", path("new dir")).ok().out()).contains("start.sh --dir '");

    assertThat(directory.resolve("new dir/cluster")).hasContent("local-from-" + id + " 3 7400");
    assertThat(directory.resolve("new dir/node-3/identity")).content().contains("node-id=node-3");
    assertThat(restore("--dir", path("new dir")).exits(2).err()).contains("holds data already");
    assertThat(belfry("restore", file.toString()).exits(2).err()).contains("--config", "--dir");
  }

  @Test
  void onlyAStoppedNodeIsReadFromItsDirectory() {
    Run rescue = new Run("none", "backup", path("rescued"), "--stopped-node", path("node"));
    try (EmbeddedBelfry running = EmbeddedBelfry.start(directory.resolve("node"))) {
      new Run(running.address(), "schedule q x --in 1h").ok();
      assertThat(rescue.exits(2).err()).contains("is locked");
    }

    assertThat(rescue.ok().out()).contains("1 unfinished job", "Any later write is missing");
    assertThat(belfry("backup", path("other"), "--stopped-node", path("")).exits(2).err())
        .contains("no identity file");
    assertThat(directory.toFile().list()).containsExactlyInAnyOrder("my backup", "node", "rescued");
  }

  private Run restore(String option, String value) {
    return new Run("none", "restore", file.toString(), option, value);
  }

  private String settings(String clusterId) throws IOException {
    String text = "cluster-id = %s\ndata-dir = \"%s\"\n".formatted(clusterId, path("node"));
    return Files.writeString(directory.resolve("node.conf"), text).toString();
  }

  private String path(String name) {
    return directory.resolve(name).toString();
  }
}
