package io.belfry.node;

import static io.belfry.node.FormatFixture.CLUSTER_ID;
import static io.belfry.node.FormatFixture.DIRECTORY;
import static io.belfry.node.FormatFixture.END;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import io.belfry.node.backup.BackupFile;
import io.belfry.node.raft.Origin;
import io.belfry.node.raft.StoppedStorage;
import io.belfry.v1.AckRequest;
import io.belfry.v1.CancelResponse;
import io.belfry.v1.Delivery;
import io.belfry.v1.GatherResponse;
import io.belfry.v1.Job;
import io.belfry.v1.JobState;
import io.belfry.v1.ListJobsResponse;
import io.belfry.v1.ListQueuesResponse;
import io.belfry.v1.ReceiptOutcome;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ReceiveResponse;
import io.belfry.v1.ScheduleResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The committed files of format 1 must always open whole. {@code -Dbelfry.rewriteFixtures=true}
 * writes them anew, which is right only until a release has written that format.
 */
class FormatOneTest {
  @TempDir Path directory;

  @BeforeAll
  static void rewriteOnRequest(@TempDir Path scratch) throws IOException {
    if (Boolean.getBoolean("belfry.rewriteFixtures")) {
      FormatFixture.rewrite(scratch);
    }
  }

  @Test
  void theDataDirectoryOpensWhole() throws IOException {
    assertOpensWhole(FixtureNode.settings(copyOfNode(), CLUSTER_ID), 1);
  }

  @Test
  void theBackupRestoresWhole() throws IOException {
    assertOpensWhole(restore(DIRECTORY.resolve("backup.belfry")), END.toEpochMilli() << 10);
  }

  @Test
  void theDataDirectoryIsSalvagedWholeAndLeftAsItIs() throws IOException {
    Path data = copyOfNode();
    Map<Path, String> before = contents(data);

    assertThat(salvage(data).damage()).isEmpty();

    assertThat(contents(data)).isEqualTo(before);
    assertOpensWhole(restore(salvaged()), END.toEpochMilli() << 10);
  }

  @Test
  void salvageKeepsWhatComesBeforeDamageInTheLogAndSaysSo() throws IOException {
    Path data = copyOfNode();
    StoppedStorage.Reach whole = salvage(data);
    long jobs = BackupFile.check(salvaged()).header().getUnfinishedJobs();
    // The entries after the snapshot are only a small part of the log.
    spoil(lastFile(data.resolve("raft/log"), ".log"), 0.98);

    StoppedStorage.Reach reach = salvage(data);

    assertThat(reach.damage().orElseThrow())
        .endsWith("entry " + whole.index() + ", but is readable only to " + reach.index());
    assertThat(BackupFile.check(salvaged()).header().getUnfinishedJobs())
        .isStrictlyBetween(jobs / 2, jobs);

    // The node would have done this at its next start.
    Path aside = Files.createDirectories(data.resolve("raft/damaged/1"));
    Files.move(data.resolve("raft/log"), aside.resolve("log"));
    StoppedStorage.Reach later = salvage(data);
    assertThat(later.index()).isEqualTo(reach.index());
    assertThat(later.lastWrite()).isPresent().isEqualTo(reach.lastWrite());
    assertThat(later.damage()).isPresent();
  }

  @Test
  void salvageRefusesADamagedSnapshot() throws IOException {
    Path data = copyOfNode();
    spoil(lastFile(lastFile(data.resolve("raft/snapshots"), "").resolve("files"), ".sst"), 0.1);

    assertThatThrownBy(() -> salvage(data)).hasMessageContaining(".sst is damaged");
  }

  private static void assertOpensWhole(Path settings, long fenceFloor) throws IOException {
    Message queues = expected("queues", ListQueuesResponse.class);
    List<Job> jobs = expected("jobs", ListJobsResponse.class).getJobsList();
    List<Delivery> leases = expected("leases", ReceiveResponse.class).getDeliveriesList();
    assertThat(jobs.stream().map(Job::getState).distinct()).hasSize(6);
    try (FixtureNode node = new FixtureNode(settings, END)) {
      assertThat(FormatFixture.jobs(node).getJobsList()).containsExactlyElementsOf(jobs);
      await().untilAsserted(() -> assertThat(FormatFixture.queues(node)).isEqualTo(queues));
      long lastFence = leases.get(leases.size() - 1).getFence();
      for (Delivery lease : leases) {
        assertGoesOn(node, lease, Math.max(lastFence, fenceFloor));
      }
    }
  }

  /** Tries what no listing shows: receipts, request ids, parts, the order of jobs, and fences. */
  private static void assertGoesOn(FixtureNode node, Delivery lease, long fenceFloor) {
    String queue = lease.getJob().getQueue();
    assertThat(node.scheduler.receive(FormatFixture.rememberedPoll(queue)).getDeliveriesList())
        .map(Delivery::getReceipt)
        .containsExactly(lease.getReceipt());
    node.scheduler.ack(AckRequest.newBuilder().addReceipts(lease.getReceipt()).build());
    assertThat(FormatFixture.job(node, queue, "leased").getState())
        .isEqualTo(JobState.JOB_STATE_DONE);
    assertThat(node.scheduler.schedule(FormatFixture.rememberedCall(queue)).getOutcome())
        .isEqualTo(ScheduleResponse.Outcome.OUTCOME_CREATED);
    assertThat(node.scheduler.cancel(FormatFixture.rememberedCancel(queue)).getResultsList())
        .hasSize(3)
        .allMatch(result -> result.getOutcome() == CancelResponse.Outcome.OUTCOME_NOT_FOUND);
    assertThat(node.scheduler.gather(FormatFixture.part(queue, "gathering", "b")).getOutcome())
        .isEqualTo(GatherResponse.Outcome.OUTCOME_COMPLETED);
    List<Delivery> due =
        node.scheduler
            .receive(ReceiveRequest.newBuilder().setQueue(queue).setMaxJobs(100).build())
            .getDeliveriesList();
    assertThat(due)
        .allMatch(delivery -> delivery.getFence() > fenceFloor)
        .map(delivery -> delivery.getJob().getId())
        .containsExactly("expired", "ready", "binary", "replaced", "gathered", "gathering");
    AckRequest ack = AckRequest.newBuilder().addReceipts(due.get(0).getReceipt()).build();
    assertThat(node.scheduler.ack(ack).getOutcomes(0)).isEqualTo(ReceiptOutcome.RECEIPT_OUTCOME_OK);
  }

  private static <M extends Message> M expected(String name, Class<M> type) throws IOException {
    return TextFormat.parse(Files.readString(DIRECTORY.resolve(name + ".txtpb")), type);
  }

  private Path copyOfNode() throws IOException {
    FixtureNode.copyTree(DIRECTORY.resolve("node"), directory.resolve("node"));
    return directory.resolve("node");
  }

  private Path restore(Path backup) throws IOException {
    String clusterId = Origin.clusterIdFor(CLUSTER_ID, BackupFile.check(backup).id());
    Path settings = FixtureNode.settings(directory.resolve("restored"), clusterId);
    OfflineNode.restoreMember(backup, settings);
    return settings;
  }

  private StoppedStorage.Reach salvage(Path data) throws IOException {
    try (OutputStream out = Files.newOutputStream(salvaged())) {
      return OfflineNode.backUp(data, directory, out);
    }
  }

  private Path salvaged() {
    return directory.resolve("salvaged.belfry");
  }

  private static Path lastFile(Path parent, String suffix) throws IOException {
    return MoreFiles.listFiles(parent).stream()
        .filter(path -> path.toString().endsWith(suffix))
        .max(Path::compareTo)
        .orElseThrow();
  }

  private static void spoil(Path file, double howFarIn) throws IOException {
    // The log ends in zeros, which hold nothing.
    byte[] content = Files.readAllBytes(file);
    int used = content.length;
    while (content[used - 1] == 0) {
      used--;
    }
    try (RandomAccessFile bytes = new RandomAccessFile(file.toFile(), "rw")) {
      bytes.seek((long) (used * howFarIn));
      bytes.writeLong(-2);
    }
  }

  private static Map<Path, String> contents(Path root) throws IOException {
    Map<Path, String> contents = new TreeMap<>();
    try (Stream<Path> paths = Files.walk(root)) {
      for (Path path : paths.toList()) {
        byte[] bytes = Files.isDirectory(path) ? new byte[0] : Files.readAllBytes(path);
        contents.put(
            path, Files.getLastModifiedTime(path) + " " + Hashing.sha256().hashBytes(bytes));
      }
    }
    return contents;
  }
}
