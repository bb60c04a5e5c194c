package io.belfry.cli;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Sets;
import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.Delivery;
import io.belfry.client.JobFilter;
import io.belfry.client.JobInfo;
import io.belfry.client.JobQueue;
import io.belfry.client.NewJob;
import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import io.belfry.v1.AckRequest;
import io.belfry.v1.ReceiptOutcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Three node processes are backed up while they work, and three others take over from the file. */
class BackupUnderLoadTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final Duration HOUR = Duration.ofHours(1);

  private final Set<String> accepted = ConcurrentHashMap.newKeySet();
  private final Set<String> ackSent = ConcurrentHashMap.newKeySet();
  private final Set<String> ackAnswered = ConcurrentHashMap.newKeySet();
  private final AtomicLong highestFence = new AtomicLong();
  private volatile boolean loading = true;
  @TempDir Path directory;

  @Test
  void aRestoredClusterHoldsEveryJobThatWasAcceptedAndHadNotFinished() throws Exception {
    Set<String> unfinished;
    Set<String> finished;
    JsonNode backup;
    String laterReceipt;
    try (LocalCluster old =
            LocalCluster.start(3, node -> node.settings("raft.snapshot-log-size = 64KiB"));
        Belfry client = connect(old)) {
      JobQueue<String> probes = client.queue("probes", Codec.text());
      probes.schedule(NewJob.of("probe", "x"));
      JobQueue<String> queue = client.queue("load", Codec.text());
      CompletableFuture<Void> load =
          CompletableFuture.allOf(
              repeat(() -> produce(queue)),
              repeat(() -> produce(queue)),
              repeat(() -> consume(queue)));
      awaitLoad(load, 3_000, 300);

      Set<String> acceptedBefore = Set.copyOf(accepted);
      finished = Set.copyOf(ackAnswered);
      String follower = old.followers().get(0).address();
      backup = new Run(follower, "backup --json --timeout 1m", file()).ok().json();
      unfinished = Set.copyOf(Sets.difference(acceptedBefore, ackSent));

      awaitLoad(load, accepted.size() + 200, ackAnswered.size() + 50);
      loading = false;
      load.join();
      Delivery<String> later = probes.take();
      highestFence.accumulateAndGet(later.fence(), Math::max);
      laterReceipt = later.receipt();
    }

    try (LocalCluster fresh = LocalCluster.create(3)) {
      String clusterId = "new-from-" + backup.get("id").asText();
      for (NodeProcess node : fresh.nodes()) {
        node.settings("cluster-id = " + clusterId);
        restore(node, fresh, clusterId);
      }
      fresh.startAll();
      // A member that comes with nothing must be sent the restored state, which is in no log.
      NodeProcess replaced = fresh.followers().get(0);
      replaced.kill();
      replaced.wipe();
      replaced.launch();

      try (Belfry client = connect(fresh)) {
        JobQueue<String> queue = client.queue("load", Codec.text());
        Set<String> held = queue.list(JobFilter.all()).map(JobInfo::id).collect(toSet());
        assertThat(unfinished).hasSizeGreaterThan(1_000);
        assertThat(Sets.difference(unfinished, held)).as("lost").isEmpty();
        assertThat(Sets.intersection(finished, held)).as("acked, and back again").isEmpty();
        assertThat(held).hasSize(backup.get("unfinished_jobs").asInt() - 1);
        assertThat(unfinished.stream().map(queue::getAsync).toList())
            .map(read -> read.join().orElseThrow())
            .allMatch(job -> job.payload().equals(payloadOf(job.id())));

        Delivery<String> probe = client.queue("probes", Codec.text()).take();
        assertThat(probe.fence()).isGreaterThan(highestFence.get()).isLessThan(1L << 53);
        AckRequest stale = AckRequest.newBuilder().addReceipts(laterReceipt).build();
        assertThat(fresh.awaitLeader().scheduler().ack(stale).getOutcomesList())
            .containsExactly(ReceiptOutcome.RECEIPT_OUTCOME_STALE);

        replaced.awaitReady();
        fresh.killAll();
        JsonNode rescued =
            new Run(
                    "none",
                    "backup --json --force",
                    file(),
                    "--stopped-node",
                    replaced.dataDirectory().toString())
                .ok()
                .json();
        assertThat(rescued.get("unfinished_jobs")).isEqualTo(backup.get("unfinished_jobs"));
        System.out.printf(
            "%d jobs had to be in the backup, which held %d%n", unfinished.size(), held.size());
      }
    }
  }

  private void produce(JobQueue<String> queue) {
    List<NewJob<String>> jobs = new ArrayList<>();
    Set<String> ids = new HashSet<>();
    for (int i = 0; i < 20; i++) {
      String id = Thread.currentThread().getName() + "-" + System.nanoTime() + "-" + i;
      ids.add(id);
      jobs.add(NewJob.of(id, payloadOf(id)).withDelay(i % 2 == 0 ? Duration.ZERO : HOUR));
    }
    queue.scheduleAll(jobs);
    accepted.addAll(ids);
  }

  private void consume(JobQueue<String> queue) {
    List<Delivery<String>> jobs = queue.receiveAsync(20, Duration.ofMillis(100), HOUR).join();
    List<CompletableFuture<Boolean>> acks = new ArrayList<>();
    // Some stay leased, so that the backup has jobs in that state too.
    for (Delivery<String> job : jobs) {
      highestFence.accumulateAndGet(job.fence(), Math::max);
      if (!job.id().endsWith("-0")) {
        ackSent.add(job.id());
        acks.add(job.ackAsync().thenApply(ok -> ok && ackAnswered.add(job.id())));
      }
    }
    assertThat(acks).allMatch(CompletableFuture::join);
  }

  private CompletableFuture<Void> repeat(Runnable step) {
    return CompletableFuture.runAsync(
        () -> {
          while (loading) {
            step.run();
          }
        },
        task -> new Thread(task).start());
  }

  private void awaitLoad(CompletableFuture<Void> load, int jobs, int acks) {
    await()
        .atMost(PATIENCE)
        .until(() -> load.isDone() || (accepted.size() >= jobs && ackAnswered.size() >= acks));
    assertThat(load).isNotDone();
  }

  private void restore(NodeProcess node, LocalCluster cluster, String clusterId)
      throws IOException {
    String members =
        cluster.nodes().stream()
            .map(
                it ->
                    "{ id = %s, client-address = \"%s\", peer-address = \"%s\" }"
                        .formatted(it.id(), it.address(), it.peerAddress()))
            .collect(joining(","));
    Path settings =
        Files.writeString(
            directory.resolve("node.conf"),
            "node-id = %s\ncluster-id = %s\ndata-dir = \"%s\"\nmembers = [%s]\n"
                .formatted(node.id(), clusterId, node.dataDirectory(), members));
    new Run("none", "restore", file(), "--config", settings.toString()).ok();
  }

  private static Belfry connect(LocalCluster cluster) {
    return Belfry.builder(cluster.servers()).timeout(PATIENCE).build();
  }

  private static String payloadOf(String id) {
    return ("payload of " + id).repeat(4);
  }

  private String file() {
    return directory.resolve("backup.belfry").toString();
  }
}
