package io.belfry.system.contract;

import static io.belfry.system.contract.TestQueue.settings;
import static io.belfry.system.contract.Wire.DAY;
import static io.belfry.system.contract.Wire.HOUR;
import static io.belfry.system.contract.Wire.MINUTE;
import static io.belfry.system.contract.Wire.SECOND;
import static io.belfry.system.contract.Wire.assertFails;
import static io.belfry.system.contract.Wire.assertInvalid;
import static io.belfry.system.contract.Wire.duration;
import static io.belfry.system.contract.Wire.every;
import static io.belfry.system.contract.Wire.ids;
import static io.belfry.system.contract.Wire.now;
import static io.belfry.system.contract.Wire.numbered;
import static io.belfry.system.contract.Wire.occurrence;
import static io.belfry.system.contract.Wire.sleepUntil;
import static io.belfry.system.contract.Wire.time;
import static io.belfry.v1.JobState.JOB_STATE_LEASED;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_OK;
import static io.grpc.Status.Code.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import io.belfry.v1.AckRequest;
import io.belfry.v1.Delivery;
import io.belfry.v1.GetJobRequest;
import io.belfry.v1.ReceiptOutcome;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ReceiveResponse;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.ScheduleResponse;
import io.grpc.StatusRuntimeException;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the contract promises while nodes die, freeze and return. */
class OutageTest {
  private static LocalCluster cluster;
  private final TestQueue q = TestQueue.on(cluster, "outage");

  @BeforeAll
  static void start() {
    cluster = LocalCluster.start(3);
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @BeforeEach
  void heal() {
    cluster.nodes().stream().filter(NodeProcess::isPaused).forEach(NodeProcess::resume);
    cluster.startAll();
  }

  @Test
  void aFixedRateKeepsItsBeatAndMaxLeasedItsBoundThroughTwoLeaderKills() {
    TestQueue bounded = q.named(q.name + "-bounded");
    persist(id -> bounded.configure(settings().setMaxLeased(5)));
    for (String job : numbered("job-", 20)) {
      persist(id -> bounded.schedule(bounded.job(job).setRequestId(id)));
    }
    ReceiveRequest.Builder greedy =
        bounded.poll().setMaxJobs(100).setLease(duration(HOUR)).setWait(duration(300));
    List<Delivery> out = persist(id -> bounded.receive(greedy.setRequestId("first")));
    assertThat(out).hasSize(5);

    long firstMs = now() + 500;
    persist(id -> q.schedule(q.job("beat").setDueTime(time(firstMs)).setRepeat(every(SECOND))));
    List<Delivery> beats = new CopyOnWriteArrayList<>();
    List<Delivery> overBound = new CopyOnWriteArrayList<>();
    AtomicInteger holders = new AtomicInteger();
    try (Crowd consumers = new Crowd()) {
      consumers.repeat(
          2,
          () -> overBound.addAll(persist(id -> bounded.receive(greedy.clone().setRequestId(id)))));
      consumers.repeat(
          3,
          () -> {
            ReceiveRequest.Builder poll = q.poll().setWait(duration(300)).setLease(duration(HOUR));
            for (Delivery beat : persist(id -> q.receive(poll.setRequestId(id)))) {
              assertThat(holders.incrementAndGet()).as("holders at once").isOne();
              assertThat(now()).isGreaterThanOrEqualTo(occurrence(beat));
              beats.add(beat);
              sleepUntil(now() + 400);
              holders.decrementAndGet();
              assertThat(ack(q, beat)).isEqualTo(RECEIPT_OUTCOME_OK);
            }
          });
      // The first kill comes while an occurrence is held, and the second between two.
      for (long pauseMs : new long[] {0, 600}) {
        int seen = beats.size();
        consumers.awaitUntil(() -> beats.size() > seen);
        sleepUntil(now() + pauseMs);
        cluster.awaitLeader().kill();
        consumers.awaitUntil(() -> beats.size() > seen + 2);
        cluster.startAll();
      }
    }

    List<Long> offsetsMs = beats.stream().map(beat -> occurrence(beat) - firstMs).toList();
    System.out.printf(
        "Occurrences through two leader kills, in ms from the first: %s%n", offsetsMs);
    assertThat(offsetsMs)
        .startsWith(0L)
        .isSorted()
        .doesNotHaveDuplicates()
        .allMatch(ms -> ms % SECOND == 0);
    assertThat(beats).allMatch(beat -> beat.getJob().getAttempts() == 1);

    assertThat(overBound).isEmpty();
    List<Delivery> repeated = persist(id -> bounded.receive(greedy.setRequestId("first")));
    assertThat(repeated).isEqualTo(out);
    assertThat(ack(bounded, out.get(0))).isEqualTo(RECEIPT_OUTCOME_OK);
    greedy.setWait(duration(20 * SECOND));
    List<Delivery> freed = persist(id -> bounded.receive(greedy.setRequestId(id)));
    assertThat(freed).hasSize(1);
  }

  @Test
  void withoutAMajorityCallsFailAfterFiveSecondsAndAfterwardsSeriesResume() throws Exception {
    TestQueue all = q.named(q.name + "-catch-up");
    long firstMs = now() + SECOND;
    ScheduleRequest.Builder beat = q.job("beat").setDueTime(time(firstMs)).setRequestId("r");
    ScheduleResponse stored = persist(id -> q.schedule(beat.setRepeat(every(SECOND))));
    ScheduleRequest.Builder catchingUp =
        beat.clone().setQueue(all.name).setRepeat(every(SECOND).setCatchUp(true));
    persist(id -> all.schedule(catchingUp));
    NodeProcess survivor = cluster.awaitLeader();
    cluster.followers().forEach(NodeProcess::kill);

    // A deposed leader that answered this read from its own state would not be linearizable.
    long startMs = now();
    Future<?> read =
        q.async().getJob(GetJobRequest.newBuilder().setQueue(q.name).setId("beat").build());
    assertFails(UNAVAILABLE, () -> q.schedule(q.job("lost", DAY).setRequestId("lost")), "leader");
    long tookMs = now() - startMs;
    System.out.printf("With two nodes down, a write failed after %d ms%n", tookMs);
    assertThat(tookMs).isBetween(5 * SECOND, 15 * SECOND);
    assertFails(UNAVAILABLE, () -> unwrap(read), "leader");
    assertInvalid(() -> q.schedule(q.job("\n")), "id");
    assertThat(survivor.view().orElseThrow().getLeaderId()).isEmpty();
    assertThat(survivor.view().orElseThrow().getMembersCount()).isEqualTo(3);
    assertThat(
            HealthGrpc.newBlockingStub(survivor.channel())
                .check(HealthCheckRequest.getDefaultInstance())
                .getStatus())
        .isEqualTo(ServingStatus.NOT_SERVING);

    survivor.kill();
    cluster.startAll();
    long backMs = now();

    ScheduleResponse repeated = persist(id -> q.schedule(beat));
    assertThat(repeated).isEqualTo(stored);
    ack(q, persist(id -> q.take(q.poll().setRequestId(id))));
    long nextMs = persist(id -> q.dueMs("beat"));
    assertThat(nextMs).isGreaterThan(backMs).matches(ms -> (ms - firstMs) % SECOND == 0);
    for (long dueMs = firstMs; dueMs <= backMs; dueMs += SECOND) {
      Delivery missed = persist(id -> all.take(all.poll().setRequestId(id)));
      assertThat(occurrence(missed)).isEqualTo(dueMs);
      ack(all, missed);
    }
  }

  @Test
  void callsStuckOnAFrozenLeaderMoveOnToTheNext() throws Exception {
    NodeProcess leader = cluster.awaitLeader();
    TestQueue through = q.through(cluster.followers().get(0));
    Future<ReceiveResponse> poll =
        through.async().receive(q.poll().setWait(duration(MINUTE)).setRequestId("poll").build());
    persist(id -> through.receive(q.poll().setWait(duration(200)).setRequestId(id)));

    leader.pause();
    long frozenMs = now();
    ScheduleResponse stored = through.schedule(q.job("").setRequestId("r"));

    assertThat(ids(poll.get().getDeliveriesList())).containsExactly(stored.getId());
    System.out.printf("A frozen leader held calls for %d ms%n", now() - frozenMs);
    leader.resume();
    TestQueue deposed = q.through(leader);
    assertThat(deposed.state(stored.getId())).isEqualTo(JOB_STATE_LEASED);
    assertThat(deposed.listIds(q.listing())).containsExactly(stored.getId());
  }

  private static ReceiptOutcome ack(TestQueue q, Delivery delivery) {
    AckRequest.Builder ack = AckRequest.newBuilder().addReceipts(delivery.getReceipt());
    return persist(id -> q.scheduler().ack(ack.setRequestId(id).build())).getOutcomes(0);
  }

  /** Does as the contract says: repeats a call with one request_id while its outcome is unknown. */
  private static <T> T persist(Function<String, T> call) {
    String requestId = UUID.randomUUID().toString();
    long giveUpMs = now() + 90 * SECOND;
    while (true) {
      try {
        return call.apply(requestId);
      } catch (StatusRuntimeException e) {
        if (e.getStatus().getCode() != UNAVAILABLE || now() > giveUpMs) {
          throw e;
        }
        sleepUntil(now() + 20);
      }
    }
  }

  private static void unwrap(Future<?> call) throws Throwable {
    try {
      call.get();
    } catch (ExecutionException e) {
      throw e.getCause();
    }
  }
}
