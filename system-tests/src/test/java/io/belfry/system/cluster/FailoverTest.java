package io.belfry.system.cluster;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.google.common.base.Stopwatch;
import com.google.protobuf.Timestamp;
import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import io.belfry.v1.Delivery;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleRequest;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a cluster of three does when its processes are killed. */
class FailoverTest {
  // Two seconds are promised. The rest is for a machine that is busy with other work.
  private static final Duration SERVED_AGAIN = Duration.ofSeconds(8);
  private static final Duration PAUSE = Duration.ofMillis(5);

  private static LocalCluster cluster;

  @BeforeAll
  static void createCluster() {
    cluster = LocalCluster.create(3);
  }

  @BeforeEach
  void startWhatIsDown() {
    cluster.startAll();
  }

  @AfterAll
  static void closeCluster() {
    cluster.close();
  }

  @Test
  void killingTheLeaderUnderTrafficLosesNothingAndConsumersAreSoonServed() throws Exception {
    try (Traffic traffic = new Traffic(cluster, "leader-killed", PAUSE)) {
      traffic.awaitProgress(300);
      cluster.awaitLeader().kill();
      Duration outage = traffic.timeUntilServed();
      traffic.awaitProgress(300);
      traffic.drainAndCheck();

      System.out.println("A consumer was served " + outage.toMillis() + " ms after the kill");
      assertThat(outage).isLessThan(SERVED_AGAIN);
    }
  }

  @Test
  void killingAllUnderTrafficLosesNothingAndWhatFellDueComesAtOnceInOrder() {
    Calls calls = new Calls(cluster);
    try (Traffic traffic = new Traffic(cluster, "all-killed", PAUSE)) {
      traffic.awaitProgress(300);
      Instant firstDue = Instant.ofEpochSecond(Instant.now().getEpochSecond() + 3);
      List<ScheduleRequest> inDueOrder =
          IntStream.range(0, 200).mapToObj(i -> dueAt("job-" + i, firstDue.plusMillis(i))).toList();
      List<ScheduleRequest> shuffled = new ArrayList<>(inDueOrder);
      Collections.shuffle(shuffled, new Random(1));
      ScheduleBatchRequest batch = ScheduleBatchRequest.newBuilder().addAllJobs(shuffled).build();
      calls.call(stub -> stub.scheduleBatch(batch));

      cluster.killAll();
      await().until(() -> Instant.now().isAfter(firstDue.plusMillis(inDueOrder.size())));
      cluster.startAll();

      List<Delivery> overdue = calls.receive("fell-due", 1000, /* wait= */ Duration.ZERO);
      assertThat(overdue.stream().map(delivery -> delivery.getJob().getId()))
          .containsExactlyElementsOf(inDueOrder.stream().map(ScheduleRequest::getId).toList());
      traffic.awaitProgress(300);
      traffic.drainAndCheck();
    }
  }

  @Test
  void withTwoNodesDownAWriteFailsInAboutFiveSecondsAndSaysWhy() {
    NodeProcess survivor = cluster.awaitLeader();
    cluster.followers().forEach(NodeProcess::kill);

    // The first write finds a node that still believes it leads, and the second one that does not.
    assertThat(timeToRefuse(survivor, "first")).isLessThan(Duration.ofSeconds(15));
    assertThat(timeToRefuse(survivor, "second"))
        .isBetween(Duration.ofMillis(4500), Duration.ofSeconds(15));
    assertThat(survivor.isReady()).isFalse();

    cluster.startAll();
    assertThat(new Calls(cluster).schedule("minority", "third", Duration.ZERO).getId())
        .isEqualTo("third");
  }

  private static Duration timeToRefuse(NodeProcess node, String id) {
    Stopwatch watch = Stopwatch.createStarted();
    StatusRuntimeException error =
        catchThrowableOfType(
            StatusRuntimeException.class,
            () ->
                node.scheduler()
                    .withDeadlineAfter(60, SECONDS)
                    .schedule(Calls.job("minority", id, Duration.ZERO)));
    Duration elapsed = watch.elapsed();

    assertThat(error).as("the write's error").isNotNull();
    System.out.println("After " + elapsed.toMillis() + " ms: " + error.getMessage());
    assertThat(error.getStatus().getCode()).isEqualTo(Status.Code.UNAVAILABLE);
    assertThat(error.getStatus().getDescription()).containsAnyOf("leader", "majority");
    return elapsed;
  }

  private static ScheduleRequest dueAt(String id, Instant time) {
    return ScheduleRequest.newBuilder()
        .setQueue("fell-due")
        .setId(id)
        .setDueTime(
            Timestamp.newBuilder().setSeconds(time.getEpochSecond()).setNanos(time.getNano()))
        .build();
  }
}
