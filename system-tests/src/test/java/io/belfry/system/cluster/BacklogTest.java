package io.belfry.system.cluster;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import io.belfry.v1.Delivery;
import io.belfry.v1.GetJobRequest;
import io.belfry.v1.ListQueuesRequest;
import io.belfry.v1.Queue;
import io.belfry.v1.ScheduleBatchRequest;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A million pending jobs, in heaps of 256 MiB. */
class BacklogTest {
  private static final int JOBS = 1_000_000;
  private static final int BATCH_JOBS = 1000;

  @Test
  @Timeout(value = 10, unit = MINUTES)
  void anotherQueueStaysOnTimeAndANodeThatMissedThemAllCatchesUpAndLeads() {
    try (LocalCluster cluster =
        LocalCluster.start(
            3, node -> node.jvmOptions("-Xmx256m").settings("raft.snapshot-log-size = 4MiB"))) {
      NodeProcess laggard = cluster.followers().get(0);
      laggard.kill();

      fill(new Calls(cluster));
      checkAnotherQueueIsOnTime(cluster);

      laggard.start();
      makeLeader(cluster, laggard);
      assertThat(laggard.log()).as("it had taken none of its own").contains("Loaded the snapshot");
      checkBacklogIsWhole(laggard, new Calls(cluster));
    }
  }

  /** Even jobs are overdue with no consumer, and odd ones are due in an hour. */
  private static void fill(Calls calls) {
    Stopwatch watch = Stopwatch.createStarted();
    for (int first = 0; first < JOBS; first += BATCH_JOBS) {
      ScheduleBatchRequest.Builder batch =
          ScheduleBatchRequest.newBuilder().setRequestId(Calls.newRequestId());
      for (int i = first; i < first + BATCH_JOBS; i++) {
        batch.addJobs(
            Calls.job("backlog", id(i), Duration.ofHours(i % 2)).toBuilder().clearRequestId());
      }
      calls.call(stub -> stub.scheduleBatch(batch.build()));
    }
    System.out.println("Scheduled " + JOBS + " jobs in " + watch);
  }

  private static void checkAnotherQueueIsOnTime(LocalCluster cluster) {
    try (Traffic traffic = new Traffic(cluster, "punctual", Duration.ofMillis(20))) {
      traffic.awaitProgress(300);
      traffic.drainAndCheck();
      System.out.printf(
          "Lateness beside the backlog: median %d ms, worst %d ms%n",
          traffic.lateness(0.5).toMillis(), traffic.lateness(1).toMillis());
      assertThat(traffic.lateness(0.5)).isLessThan(Duration.ofMillis(250));
      assertThat(traffic.lateness(1)).isLessThan(Duration.ofSeconds(3));
    }
  }

  /** Leaves running only the candidate and a node whose log is shorter, and which so cannot win. */
  private static void makeLeader(LocalCluster cluster, NodeProcess candidate) {
    candidate.awaitReady();
    NodeProcess leader = cluster.awaitLeader();
    if (leader.equals(candidate)) {
      return;
    }
    NodeProcess third =
        cluster.followers().stream()
            .filter(node -> !node.equals(candidate))
            .findAny()
            .orElseThrow();
    third.kill();
    new Calls(cluster).schedule("marker", "on two nodes only", Duration.ZERO);
    leader.kill();
    third.start();
    assertThat(cluster.awaitLeader()).isEqualTo(candidate);
  }

  private static void checkBacklogIsWhole(NodeProcess leader, Calls calls) {
    List<Queue> queues =
        leader.admin().listQueues(ListQueuesRequest.getDefaultInstance()).getQueuesList();
    assertThat(queues.get(0).getName()).isEqualTo("backlog");
    assertThat(queues.get(0).getScheduled() + queues.get(0).getReady()).isEqualTo(JOBS);

    for (int i = 0; i < JOBS; i += 9_999) {
      GetJobRequest request = GetJobRequest.newBuilder().setQueue("backlog").setId(id(i)).build();
      assertThat(calls.call(stub -> stub.getJob(request)).getJob().getPayload().toStringUtf8())
          .isEqualTo(id(i));
    }
    List<Delivery> oldest = calls.receive("backlog", 100, Duration.ZERO);
    assertThat(oldest.stream().map(delivery -> delivery.getJob().getId()))
        .containsExactlyElementsOf(IntStream.range(0, 100).mapToObj(i -> id(2 * i)).toList());
  }

  private static String id(int number) {
    return "order-" + number;
  }
}
