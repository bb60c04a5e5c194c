package io.belfry.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.belfry.node.backup.BackupFile;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.raft.Origin;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An operator's mistakes in restoring a cluster. */
class RestoredClusterTest {
  private static final List<String> IDS = List.of("a", "b", "c");
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final Path BACKUP = FormatFixture.DIRECTORY.resolve("backup.belfry");

  private final Map<String, Node> nodes = new HashMap<>();
  private final List<Integer> ports = Stream.generate(FixtureNode::freePort).limit(9).toList();
  @TempDir Path directory;

  @AfterEach
  void stop() {
    nodes.values().parallelStream().forEach(Node::close);
  }

  @Test
  void theClusterStartsOnlyOnceAllMembersHoldTheSameBackup() throws IOException {
    restoreAndStart("a", BACKUP);
    restoreAndStart("b", BACKUP);

    restoreAndStart("c", anotherBackup());
    awaitProblem("a", "belongs to another cluster");
    awaitProblem("c", "belongs to another cluster");

    wipe("c");
    start("c", settings("c", BACKUP));
    awaitProblem("a", "c has not been");
    awaitProblem("c", "this node has not been");
    assertThat(nodes.values()).allMatch(node -> node.cluster().leaderId().isEmpty());

    wipe("c");
    restoreAndStart("c", BACKUP);
    await().atMost(PATIENCE).until(() -> IDS.stream().allMatch(id -> problem(id).isEmpty()));

    // A member that is restored again has forgotten what it promised, so two are no majority.
    nodes.remove("b").close();
    wipe("c");
    restoreAndStart("c", BACKUP);
    awaitProblem("c", "takes no part until it hears from b");
    start("b", settings("b", BACKUP));
    await().atMost(PATIENCE).until(() -> IDS.stream().allMatch(id -> problem(id).isEmpty()));
  }

  @Test
  void aLoneMemberThatWasNotRestoredDoesNotStartEmpty() throws IOException {
    Path settings = FixtureNode.settings(directory.resolve("a"), "shop-from-0123456789");

    for (int attempt = 0; attempt < 2; attempt++) {
      assertThatThrownBy(() -> start("a", settings)).hasMessageContaining("none was restored");
    }
  }

  private Path anotherBackup() throws IOException {
    Path file = directory.resolve("another.belfry");
    try (OutputStream out = Files.newOutputStream(file)) {
      OfflineNode.backUp(FormatFixture.DIRECTORY.resolve("node"), directory, out);
    }
    return file;
  }

  private void restoreAndStart(String id, Path backup) throws IOException {
    Path settings = settings(id, backup);
    OfflineNode.restoreMember(backup, settings);
    start(id, settings);
  }

  private void start(String id, Path settings) {
    nodes.put(id, new Node(Settings.load(settings), TimeSource.SYSTEM, Throwable::printStackTrace));
  }

  private void wipe(String id) throws IOException {
    nodes.remove(id).close();
    DataDirectory.deleteTree(directory.resolve(id));
  }

  private Optional<String> problem(String id) {
    return nodes.get(id).cluster().problem();
  }

  private void awaitProblem(String id, String words) {
    await()
        .atMost(PATIENCE)
        .untilAsserted(() -> assertThat(problem(id).orElse("")).contains(words));
  }

  private Path settings(String id, Path backup) throws IOException {
    StringBuilder text = new StringBuilder();
    text.append("node-id = %s\ndata-dir = \"%s\"\n".formatted(id, directory.resolve(id)));
    text.append("cluster-id = " + Origin.clusterIdFor("shop", BackupFile.check(backup).id()));
    text.append(
        "\nlisten { client = %s, peer = %s, http = %s }\n"
            .formatted(address(id, 0), address(id, 1), address(id, 2)));
    for (String member : IDS) {
      text.append(
          "members += { id = %s, client-address = %s, peer-address = %s }\n"
              .formatted(member, address(member, 0), address(member, 1)));
    }
    return Files.writeString(directory.resolve(id + ".conf"), text);
  }

  private String address(String id, int which) {
    return "\"127.0.0.1:" + ports.get(3 * IDS.indexOf(id) + which) + "\"";
  }
}
