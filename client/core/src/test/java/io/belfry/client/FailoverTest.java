package io.belfry.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.belfry.testkit.FreePorts;
import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Three real processes, of which the third advertises an address where nothing listens. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class FailoverTest {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private static LocalCluster cluster;

  @BeforeAll
  static void startCluster() {
    cluster = LocalCluster.create(3);
    cluster.node(3).advertise("127.0.0.1:" + FreePorts.take());
    cluster.startAll();
  }

  @AfterAll
  static void stopCluster() {
    cluster.close();
  }

  private static Belfry connectToAll() {
    return Belfry.connect(
        cluster.nodes().stream().map(NodeProcess::address).collect(Collectors.joining(",")));
  }

  @Test
  @Order(1)
  void anyOneAddressIsEnoughAndLeadsToTheLeaderIfThatCanBeReached() {
    for (NodeProcess given : cluster.nodes()) {
      try (Belfry belfry = Belfry.connect(given.address())) {
        JobQueue<String> queue = belfry.queue("finding", Codec.text());
        assertThat(queue.schedule("x", Duration.ofHours(1)).outcome())
            .isEqualTo(ScheduleOutcome.CREATED);
        await()
            .atMost(PATIENCE)
            .untilAsserted(
                () -> {
                  NodeProcess leader = cluster.awaitLeader();
                  assertThat(belfry.cluster().nodeId())
                      .isEqualTo(leader.number() == 3 ? given.id() : leader.id());
                });
      }
    }
  }

  @Test
  @Order(2)
  void aLongPollNoticesAFrozenLeader() throws Exception {
    try (Belfry belfry = connectToAll()) {
      JobQueue<String> queue = belfry.queue("frozen", Codec.text());
      NodeProcess leader = awaitOnLeader(belfry);
      CompletableFuture<List<Delivery<String>>> poll = queue.receiveAsync(1, Duration.ofMinutes(1));
      // The poll went out before this call, on the same connection.
      assertThat(belfry.cluster().nodeId()).isEqualTo(leader.id());
      String follower = cluster.followers().get(0).address();
      leader.pause();
      long start = System.nanoTime();
      // The job comes through another client, so only the poll itself can notice the silence.
      try (Belfry producer = Belfry.connect(follower)) {
        producer.queue("frozen", Codec.text()).schedule("a", "x", Duration.ZERO);
        assertThat(poll.get(PATIENCE.toSeconds(), SECONDS))
            .extracting(Delivery::id)
            .containsExactly("a");
        Duration took = Duration.ofNanos(System.nanoTime() - start);
        System.out.println("Delivered " + took.toMillis() + " ms after the leader froze");
        assertThat(took).isLessThan(Duration.ofSeconds(10));
        assertThat(queue.cancel("a")).isEqualTo(CancelOutcome.CANCELLED_AFTER_DELIVERY);
      } finally {
        leader.resume();
      }
    }
    cluster.awaitReady();
  }

  @Test
  @Order(3)
  void killingTheLeaderFailsNoCallAndLosesOrDoublesNoJob() throws Exception {
    try (Belfry belfry = connectToAll()) {
      JobQueue<String> queue = belfry.queue("killed", Codec.text());
      NodeProcess leader = awaitOnLeader(belfry);
      ConcurrentLinkedQueue<String> handled = new ConcurrentLinkedQueue<>();
      Worker worker =
          queue.consume(
              WorkerOptions.defaults().withConcurrency(4), job -> handled.add(job.payload()));

      int count = 3_000;
      Semaphore outstanding = new Semaphore(100);
      List<CompletableFuture<ScheduleResult>> calls = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        outstanding.acquire();
        calls.add(
            queue
                .scheduleAsync("job-" + i, Duration.ZERO)
                .whenComplete((result, failure) -> outstanding.release()));
        if (i == count / 2) {
          leader.kill();
          long start = System.nanoTime();
          queue.cancel("any");
          System.out.println(
              "Answered "
                  + NANOSECONDS.toMillis(System.nanoTime() - start)
                  + " ms after the leader was killed");
        }
      }
      assertThat(calls).allMatch(call -> call.join().outcome() == ScheduleOutcome.CREATED);
      await().atMost(PATIENCE).until(() -> queue.list().findAny().isEmpty());
      worker.close();
      assertThat(handled).hasSize(count).doesNotHaveDuplicates();
      assertThat(belfry.cluster().leaderId()).isPresent().isNotEqualTo(Optional.of(leader.id()));
    }
  }

  @Test
  @Order(4)
  void withoutAMajorityAWriteSaysWhyAndAWorkerWaitsForTheClusterToReturn() throws Exception {
    try (Belfry belfry = connectToAll()) {
      JobQueue<String> queue = belfry.queue("outage", Codec.text());
      CompletableFuture<String> handled = new CompletableFuture<>();
      queue.consume(job -> handled.complete(job.id()));
      NodeProcess leader = cluster.awaitLeader();
      NodeProcess survivor = cluster.followers().get(0);
      cluster.nodes().stream().filter(node -> !node.equals(survivor)).forEach(NodeProcess::kill);
      await().atMost(PATIENCE).until(() -> belfry.cluster().leaderId().isEmpty());
      try (Belfry hasty =
          Belfry.builder(survivor.address()).timeout(Duration.ofSeconds(1)).build()) {
        await()
            .atMost(PATIENCE)
            .ignoreExceptions()
            .until(() -> hasty.cluster().leaderId().isEmpty());
        assertThatThrownBy(() -> hasty.queue("outage", Codec.text()).cancel("a"))
            .isInstanceOf(BelfryException.class)
            .hasMessageContaining("no leader");
      }
      survivor.kill();

      leader.launch();
      survivor.launch();
      leader.awaitReady();
      queue.schedule("after", "x", Duration.ZERO);
      assertThat(handled.get(PATIENCE.toSeconds(), SECONDS)).isEqualTo("after");
    }
  }

  private static NodeProcess awaitOnLeader(Belfry belfry) {
    await()
        .atMost(PATIENCE)
        .until(() -> belfry.cluster().nodeId().equals(cluster.awaitLeader().id()));
    return cluster.awaitLeader();
  }
}
