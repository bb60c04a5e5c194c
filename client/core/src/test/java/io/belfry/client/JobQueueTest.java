package io.belfry.client;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.belfry.client.RefusedException.Reason;
import io.belfry.node.EmbeddedBelfry;
import io.belfry.v1.ListJobsRequest;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.Status;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class JobQueueTest extends WithNode {
  @Test
  void aJobComesBackAsItWasScheduled() throws Exception {
    Instant due = Instant.ofEpochMilli(System.currentTimeMillis() + 150);
    ScheduleResult result =
        queue.schedule(NewJob.of("订单🔔", "close it").withDueTime(due).withHeader("trace", "7"));
    assertThat(result.outcome()).isEqualTo(ScheduleOutcome.CREATED);
    assertThat(result.dueTime()).isEqualTo(due);

    Delivery<String> job = queue.take();
    assertThat(Instant.now()).isAfterOrEqualTo(due);
    assertThat(job.id()).isEqualTo("订单🔔");
    assertThat(job.payload()).isEqualTo("close it");
    assertThat(job.headers()).containsExactly(entry("trace", "7"));
    assertThat(job.attempts()).isEqualTo(1);
    assertThat(job.isLeaseLost()).isFalse();
    assertThat(job.toString()).doesNotContain("close it");
    assertThat(job.ack()).isTrue();
    assertThat(stateOf(job.id())).isEqualTo(JobState.DONE);
    assertThat(queue.get("unknown")).isEmpty();
  }

  @Test
  void anIdThatIsTakenIsKeptUnlessReplaced() {
    queue.schedule("a", "first", HOUR);
    assertThat(queue.schedule("a", "second", NOW).outcome()).isEqualTo(ScheduleOutcome.EXISTS);
    ScheduleResult replaced = queue.schedule(NewJob.of("a", "third").replacing());
    assertThat(replaced.outcome()).isEqualTo(ScheduleOutcome.REPLACED);
    assertThat(replaced.previousState()).contains(JobState.SCHEDULED);
    assertThat(queue.get("a").orElseThrow().payload()).isEqualTo("third");

    queue.cancel("a");
    assertThat(queue.schedule(NewJob.of("a", "fourth").once()).outcome())
        .isEqualTo(ScheduleOutcome.EXISTS);
    assertThat(queue.schedule("a", "fifth", HOUR).outcome()).isEqualTo(ScheduleOutcome.CREATED);
  }

  @Test
  void anyTimeInThePastIsDueAtOnce() throws Exception {
    queue.schedule("x", Duration.ofMillis(-1_500));
    queue.schedule("x", Duration.ofSeconds(Long.MIN_VALUE));
    queue.schedule("x", Instant.MIN);
    assertThat(queue.receive(10, NOW)).hasSize(3);
  }

  @Test
  void limitsHoldJustInsideAndJustOutside() {
    int mib = 1 << 20;
    queue.schedule(
        NewJob.of("é".repeat(127) + "x", "x".repeat(mib))
            .withHeader("k", "v".repeat(16_383))
            .withDelay(Duration.ofDays(36_525)));
    relay.on(
        SchedulerGrpc.getScheduleMethod(),
        (request, node) -> {
          throw Status.PERMISSION_DENIED.asRuntimeException();
        });

    assertRefused(
        () -> queue.schedule("é".repeat(128), "x", NOW),
        Reason.INVALID,
        "id is 256 bytes; the limit is 255");
    assertRefused(() -> queue.schedule("", "x", NOW), Reason.INVALID, "id is empty");
    assertRefused(() -> queue.schedule("a\nb", "x", NOW), Reason.INVALID, "U+000A");
    assertRefused(() -> queue.schedule("a\ud83d", "x", NOW), Reason.INVALID, "surrogate");
    assertRefused(
        () -> queue.schedule("x".repeat(mib + 1), NOW), Reason.INVALID, "payload is 1048577 bytes");
    assertRefused(
        () -> queue.schedule(NewJob.of("x").withHeader("k", "v".repeat(16_384))),
        Reason.INVALID,
        "16385 bytes");
    assertRefused(() -> queue.schedule("x", Duration.ofDays(36_526)), Reason.INVALID, "100 years");
    assertRefused(() -> queue.schedule("x", Instant.MAX), Reason.INVALID, "100 years");
    assertRefused(() -> queue.receive(1_001, NOW), Reason.INVALID, "maxJobs is 1001");
    assertRefused(() -> queue.receive(1, NOW, Duration.ofMillis(99)), Reason.INVALID, "lease");
    assertRefused(() -> queue.cancelPrefix(""), Reason.INVALID, "prefix is empty");
    assertRefused(() -> belfry.queue("", Codec.text()), Reason.INVALID, "queue is empty");
    assertThat(queue.scheduleAsync("", "x", NOW)).isCompletedExceptionally();
  }

  @Test
  void aBatchIsAllOrNothing() {
    NewJob<String> badCron = NewJob.of("b", "x").withRepeat(Repeat.cron("every day"));
    assertRefused(
        () -> queue.scheduleAll(List.of(NewJob.of("a", "x"), badCron)), Reason.INVALID, "cron");
    assertRefused(
        () -> queue.scheduleAll(Collections.nCopies(4, NewJob.of("x".repeat(1 << 20)))),
        Reason.INVALID,
        "the limit is 4194304");
    assertThat(queue.list()).isEmpty();
    assertThat(queue.scheduleAll(List.of(NewJob.of("a", "x"), NewJob.of("a", "y"))))
        .extracting(ScheduleResult::outcome)
        .containsExactly(ScheduleOutcome.CREATED, ScheduleOutcome.EXISTS);
  }

  @Test
  void cancelTellsWhetherAConsumerHadTheJob() throws Exception {
    queue.schedule("done", "x", NOW);
    queue.take().ack();
    queue.schedule("leased", "x", NOW);
    Delivery<String> leased = queue.take();
    queue.schedule("waiting", "x", HOUR);

    assertThat(queue.cancelAll(List.of("waiting", "leased", "done", "unknown", "done")))
        .containsExactly(
            entry("waiting", CancelOutcome.CANCELLED),
            entry("leased", CancelOutcome.CANCELLED_AFTER_DELIVERY),
            entry("done", CancelOutcome.ALREADY_DONE),
            entry("unknown", CancelOutcome.NOT_FOUND));
    assertThat(leased.ack()).isFalse();
    assertThat(leased.isLeaseLost()).isTrue();
  }

  @Test
  void listingsAndPrefixCancelsGoBeyondOnePage() {
    for (String prefix : List.of("a/", "b/", "c/")) {
      for (int from : List.of(0, 600)) {
        queue.scheduleAll(
            IntStream.range(from, from + 600)
                .mapToObj(i -> NewJob.of(prefix + i, "x").withDelay(HOUR))
                .toList());
      }
    }
    assertThat(queue.list().limit(5)).hasSize(5);
    assertThat(relay.seen(ListJobsRequest.class)).hasSize(1);
    assertThat(queue.list(JobFilter.all().withIdPrefix("b/")).map(JobInfo::id).toList())
        .hasSize(1_200)
        .isSorted();

    assertThat(queue.cancelPrefix("a/")).hasSize(1_200);
    Set<String> reported = new HashSet<>();
    assertThat(queue.cancelPrefix("b/", (id, outcome) -> reported.add(id))).isEqualTo(1_200);
    assertThat(reported).hasSize(1_200);
    assertThat(queue.list().count()).isEqualTo(1_200);
  }

  @Test
  void rescheduleMovesOnlyAWaitingJob() throws Exception {
    queue.schedule("a", "x", HOUR);
    assertThat(queue.reschedule("a", NOW)).isBefore(Instant.now().plusSeconds(60));
    assertThat(queue.take().id()).isEqualTo("a");
    assertRefused(() -> queue.reschedule("a", HOUR), Reason.WRONG_STATE, "");
    assertRefused(() -> queue.reschedule("b", Instant.now()), Reason.NOT_FOUND, "");
  }

  @Test
  void aRepeatingJobKeepsItsRule() throws Exception {
    Repeat weekdays =
        Repeat.cron("0 9 * * MON-FRI", ZoneId.of("Asia/Shanghai"))
            .withLimit(3)
            .withCatchUp(true)
            .withEndTime(Instant.parse("2090-01-01T00:00:00Z"));
    queue.schedule(NewJob.of("cron", "x").withRepeat(weekdays));
    assertThat(queue.get("cron").orElseThrow().repeat()).contains(weekdays);
    queue.cancel("cron");

    queue.schedule(
        NewJob.of("rate", "x")
            .withRepeat(Repeat.fixedRate(Duration.ofMillis(20)).withCatchUp(true)));
    Delivery<String> first = queue.take();
    first.ack();
    assertThat(queue.take().occurrenceTime())
        .contains(first.occurrenceTime().orElseThrow().plusMillis(20));
  }

  @Test
  void gatheredPartsArriveDecoded() throws Exception {
    assertThat(queue.gather("g", "b", "two", 2, HOUR).outcome()).isEqualTo(GatherOutcome.ADDED);
    assertThat(queue.gather("g", "b", "again", 2, HOUR).outcome())
        .isEqualTo(GatherOutcome.DUPLICATE);
    GatherResult last = resultOf(queue.gatherAsync("g", "a", "one", 2, HOUR));
    assertThat(last.outcome()).isEqualTo(GatherOutcome.COMPLETED);
    assertThat(last.receivedParts()).isEqualTo(2);
    Delivery<String> job = queue.take();
    assertThat(job.isComplete()).isTrue();
    assertThat(job.parts()).containsExactly(entry("a", "one"), entry("b", "two"));
  }

  @Test
  void aLeaseCanBeExtendedReleasedAndNacked() throws Exception {
    String id = queue.offer("x", NOW).id();
    Delivery<String> first = queue.take();
    assertThat(first.extend(HOUR)).isTrue();
    assertThat(first.leaseEndTime()).isAfter(Instant.now().plusSeconds(3_000));
    assertThat(first.release()).isTrue();

    Delivery<String> second = queue.take();
    assertThat(second.attempts()).isEqualTo(1);
    assertThat(second.fence()).isGreaterThan(first.fence());
    assertThat(first.extend(HOUR)).isFalse();
    assertThat(second.nack("out of stock", NOW)).isTrue();

    Delivery<String> third = queue.take();
    assertThat(third.attempts()).isEqualTo(2);
    assertThat(third.lastError()).contains("out of stock");
    assertThat(queue.lease(third.receipt()).ack()).isTrue();
    assertThat(stateOf(id)).isEqualTo(JobState.DONE);
    assertThat(queue.poll(Duration.ofMillis(50))).isEmpty();
    assertRefused(() -> queue.lease("nonsense").ack(), Reason.INVALID, "receipt");
  }

  @Test
  void aLeaseThatRanOutCountsAsLost() throws Exception {
    queue.offer("x", NOW);
    Delivery<String> job = queue.receive(1, PATIENCE, Duration.ofMillis(100)).get(0);
    eventually().until(job::isLeaseLost);
  }

  @Test
  void aLeaseIsMeasuredByTheClustersClockNotOurs() throws Exception {
    Instant longAgo = Instant.parse("2001-01-01T00:00:00Z");
    try (EmbeddedBelfry behind = EmbeddedBelfry.builder().manualClock(longAgo).start();
        Belfry client = Belfry.connect(behind.address())) {
      JobQueue<String> skewed = client.queue("skewed", Codec.text());
      skewed.offer("x", NOW);
      Delivery<String> job = skewed.take();
      assertThat(job.leaseEndTime()).isBefore(longAgo.plus(HOUR));
      assertThat(job.isLeaseLost()).isFalse();
    }
  }

  @Test
  void onlyDeadJobsAreRetriedOrDropped() throws Exception {
    queue.schedule("alive", "x", HOUR);
    killJobs("a", "b", "c", "d");
    assertThat(queue.listDead().map(job -> job.lastError().orElseThrow()))
        .hasSize(4)
        .containsOnly("hopeless");

    assertThat(queue.retryDead("alive")).isFalse();
    assertThat(queue.dropDead("alive")).isFalse();
    assertThat(queue.dropDead("unknown")).isFalse();
    assertThat(queue.dropDead("a")).isTrue();
    assertThat(queue.retryDead("b")).isTrue();
    assertThat(resultOf(queue.retryAllDeadAsync())).isEqualTo(2);
    assertThat(queue.receive(10, PATIENCE))
        .extracting(Delivery::id)
        .containsExactlyInAnyOrder("b", "c", "d");

    killJobs("e", "f");
    assertThat(queue.dropAllDead()).isEqualTo(2);
    assertThat(queue.listDead()).isEmpty();
    assertThat(stateOf("alive")).isEqualTo(JobState.SCHEDULED);
  }

  @Test
  void anIdThatCameAliveSinceTheListingIsNeitherDroppedNorFiredEarly() throws Exception {
    relay.on(
        SchedulerGrpc.getListJobsMethod(),
        (request, node) -> {
          var page = node.get();
          queue.schedule(NewJob.of("revived", "x").withDelay(HOUR).replacing());
          return page;
        });
    killJobs("revived", "dropped");
    assertThat(queue.dropAllDead()).isEqualTo(1);
    assertThat(stateOf("revived")).isEqualTo(JobState.SCHEDULED);

    queue.cancel("revived");
    killJobs("revived", "retried");
    assertThat(queue.retryAllDead()).isEqualTo(1);
    assertThat(stateOf("revived")).isEqualTo(JobState.SCHEDULED);
  }

  private void killJobs(String... ids) throws InterruptedException {
    for (String id : ids) {
      queue.schedule(id, "x", NOW);
      queue.take().giveUp("hopeless");
    }
  }

  @Test
  void aQueueCanBeConfiguredPausedAndDeleted() throws Exception {
    assertThat(queue.status()).isEmpty();
    QueueSettings settings =
        queue.configure(QueueSettings.unchanged().withMaxAttempts(3).withMaxRate(50)).settings();
    assertThat(settings.maxAttempts()).hasValue(3);
    assertThat(settings.lease()).contains(Duration.ofSeconds(30));

    assertThat(queue.pause().settings().maxRate()).hasValue(50);
    queue.offer("x", NOW);
    assertThat(queue.poll(NOW)).isEmpty();
    queue.resume();
    assertThat(queue.poll(PATIENCE)).isPresent();
    assertThat(queue.status().orElseThrow().leased()).isEqualTo(1);

    assertRefused(queue::delete, Reason.WRONG_STATE, "");
    assertThat(queue.deleteWithJobs()).isEqualTo(1);
    assertThat(belfry.queues().map(QueueStatus::name)).doesNotContain(queue.name());
  }

  @Test
  void theClusterNamesItsLeader() {
    try (Belfry direct = Belfry.connect(nodeAddress())) {
      ClusterStatus cluster = direct.cluster();
      assertThat(cluster.leaderId()).contains(cluster.nodeId());
      assertThat(cluster.members())
          .extracting(ClusterStatus.Member::address)
          .containsExactly(nodeAddress());
    }
  }

  @Test
  void aPayloadThatCannotBeDecodedStillHasItsBytes() throws Exception {
    belfry.queue(queue.name(), Codec.bytes()).schedule("odd", new byte[] {-1}, NOW);
    Delivery<String> job = queue.take();
    assertThatThrownBy(job::payload)
        .isInstanceOf(DecodeException.class)
        .hasMessageContaining("job odd");
    assertThat(job.payloadBytes()).containsExactly(-1);
  }
}
