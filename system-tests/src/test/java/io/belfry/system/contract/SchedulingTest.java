package io.belfry.system.contract;

import static io.belfry.system.contract.TestQueue.failing;
import static io.belfry.system.contract.TestQueue.settings;
import static io.belfry.system.contract.Wire.CENTURY;
import static io.belfry.system.contract.Wire.DAY;
import static io.belfry.system.contract.Wire.HOUR;
import static io.belfry.system.contract.Wire.SECOND;
import static io.belfry.system.contract.Wire.assertFails;
import static io.belfry.system.contract.Wire.assertInvalid;
import static io.belfry.system.contract.Wire.duration;
import static io.belfry.system.contract.Wire.ids;
import static io.belfry.system.contract.Wire.ms;
import static io.belfry.system.contract.Wire.now;
import static io.belfry.system.contract.Wire.receipts;
import static io.belfry.system.contract.Wire.text;
import static io.belfry.system.contract.Wire.time;
import static io.belfry.v1.JobState.JOB_STATE_DEAD;
import static io.belfry.v1.JobState.JOB_STATE_DONE;
import static io.belfry.v1.JobState.JOB_STATE_LEASED;
import static io.belfry.v1.JobState.JOB_STATE_READY;
import static io.belfry.v1.JobState.JOB_STATE_SCHEDULED;
import static io.belfry.v1.JobState.JOB_STATE_UNSPECIFIED;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_OK;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_STALE;
import static io.belfry.v1.ScheduleResponse.Outcome.OUTCOME_CREATED;
import static io.belfry.v1.ScheduleResponse.Outcome.OUTCOME_EXISTS;
import static io.belfry.v1.ScheduleResponse.Outcome.OUTCOME_REPLACED;
import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import io.belfry.v1.Delivery;
import io.belfry.v1.Job;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.ScheduleResponse;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** Schedule, ScheduleBatch, Reschedule and GetJob. */
class SchedulingTest {
  @Fact
  void aShortDelayOvertakesALongOneAndNeitherIsEarly(TestQueue q) {
    long startMs = now();
    q.schedule(q.job("slow", 12 * SECOND));
    long secondStartMs = now();
    q.schedule(q.job("quick", 130));

    Delivery first = q.take();
    long firstMs = now();
    q.ack(first);
    Delivery second = q.take();
    long secondMs = now();

    assertThat(ids(List.of(first, second))).containsExactly("quick", "slow");
    assertThat(firstMs).isGreaterThanOrEqualTo(secondStartMs + 130);
    assertThat(secondMs).isBetween(startMs + 12 * SECOND, startMs + 20 * SECOND);
    System.out.printf(
        "Delays of 130 ms and 12 s: %d ms and %d ms late%n",
        firstMs - ms(first.getJob().getDueTime()), secondMs - ms(second.getJob().getDueTime()));
  }

  @Fact
  void noTimeAZeroOrNegativeDelayAndAPastTimeAreDueAtOnce(TestQueue q) {
    for (ScheduleRequest.Builder job :
        List.of(
            q.job("neither"),
            q.job("zero", 0),
            q.job("negative", -5 * CENTURY),
            q.job("past").setDueTime(time(now() - DAY)),
            q.job("epoch").setDueTime(time(0)),
            q.job("ancient").setDueTime(time(-15 * CENTURY)))) {
      assertThat(q.schedule(job).getState()).as(job.getId()).isEqualTo(JOB_STATE_READY);
      assertThat(ids(q.receive(q.poll()))).containsExactly(job.getId());
    }
  }

  @Fact
  void longDelaysKeepTheirTimeAndDoNotFire(TestQueue q) {
    // Fifty days is just over 2^32 ms.
    for (long delayMs : new long[] {50 * DAY, 1L << 31, 1L << 32, CENTURY}) {
      long beforeMs = now();
      ScheduleResponse stored = q.schedule(q.job("in-" + delayMs, delayMs));
      assertThat(ms(stored.getDueTime())).isBetween(beforeMs + delayMs, now() + 1 + delayMs);
      assertThat(stored.getState()).isEqualTo(JOB_STATE_SCHEDULED);
      assertThat(q.get(stored.getId()).getDueTime()).isEqualTo(stored.getDueTime());
    }
    assertThat(q.receiveWithin(SECOND)).isEmpty();
  }

  @Fact
  void timesAreRoundedUpToTheMillisecond(TestQueue q) {
    long dueMs = (now() / 1000 + 3600) * 1000;
    Timestamp justAfter = time(dueMs).toBuilder().setNanos(1).build();
    assertThat(q.schedule(q.job("a").setDueTime(justAfter)).getDueTime())
        .isEqualTo(time(dueMs + 1));
    assertThat(q.schedule(q.job("b").setDueTime(time(dueMs))).getDueTime()).isEqualTo(time(dueMs));
    assertThat(q.configure(settings().setLease(duration(100, 1))).getSettings().getLease())
        .isEqualTo(duration(101));
  }

  @Fact
  void aJobShowsWhatWasScheduledThroughEachOfItsStates(TestQueue q) {
    ByteString payload = ByteString.copyFrom(new byte[] {0, -1, 10, -128});
    Map<String, String> headers = Map.of("trace", "订单", "", "", "line", "a\nb");
    long beforeMs = now();
    ScheduleResponse stored =
        q.schedule(q.job("a", HOUR).setPayload(payload).putAllHeaders(headers));
    assertThat(stored.getId()).isEqualTo("a");
    assertThat(stored.getOutcome()).isEqualTo(OUTCOME_CREATED);

    Job job = q.get("a");
    assertThat(ms(job.getCreateTime())).isBetween(beforeMs, now() + 1);
    assertThat(job)
        .isEqualTo(
            Job.newBuilder()
                .setQueue(q.name)
                .setId("a")
                .setState(JOB_STATE_SCHEDULED)
                .setDueTime(stored.getDueTime())
                .setPayload(payload)
                .putAllHeaders(headers)
                .setCreateTime(job.getCreateTime())
                .build());

    Timestamp moved = q.reschedule(q.move("a")).getDueTime();
    assertThat(q.state("a")).isEqualTo(JOB_STATE_READY);

    Delivery delivery = q.take();
    assertThat(delivery.getJob())
        .isEqualTo(
            job.toBuilder().setState(JOB_STATE_LEASED).setDueTime(moved).setAttempts(1).build())
        .isEqualTo(q.get("a"));

    q.ack(delivery);
    assertThat(q.state("a")).isEqualTo(JOB_STATE_DONE);
    assertThat(q.get("a").getPayload()).isEmpty();
  }

  @Fact
  void anUnknownJobOrQueueIsNotFound(TestQueue q) {
    assertFails(NOT_FOUND, () -> q.get("nobody"), "nobody");
    assertFails(NOT_FOUND, () -> q.reschedule(q.move("nobody")));
    q.schedule(q.job("somebody"));
    assertFails(NOT_FOUND, () -> q.get("nobody"), "nobody");
    assertFails(NOT_FOUND, () -> q.reschedule(q.move("nobody")));
  }

  @Fact
  void emptyIdsAreGeneratedAndDiffer(TestQueue q) {
    q.scheduleAll(Collections.nCopies(2000, ""), job -> job);
    String id = q.schedule(q.job("")).getId();
    assertThat(q.listIds(q.listing().setPageSize(1000)))
        .hasSize(2001)
        .contains(id)
        .doesNotContain("");
  }

  @Fact
  void namesAreAnyTextAndAreComparedExactly(TestQueue q) {
    List<String> names =
        List.of("订单-42", "🔔", "a", "A", "a ", "a/b", "\u00e9", "e\u0301", "-", "%s");
    for (String name : names) {
      TestQueue named = q.named(q.name + name);
      named.scheduleAll(names, job -> job.setPayload(text(name)));
      List<Delivery> deliveries = named.takeMany(names.size());
      assertThat(ids(deliveries)).isEqualTo(names);
      assertThat(deliveries).allMatch(d -> d.getJob().getPayload().equals(text(name)));
      assertThat(deliveries).allMatch(d -> d.getJob().getQueue().equals(named.name));
      assertThat(named.ack(receipts(deliveries))).containsOnly(RECEIPT_OUTCOME_OK);
    }
  }

  @Fact
  void anUnfinishedIdIsLeftAsItIs(TestQueue q) {
    q.leased("leased");
    q.nack(failing(q.leased("dead")).setDead(true));
    q.batch(q.job("scheduled", HOUR), q.job("ready"));
    for (String id : List.of("scheduled", "ready", "leased", "dead")) {
      Job before = q.get(id);
      ScheduleResponse again = q.schedule(q.job(id, DAY).setPayload(text("new")));
      assertThat(again.getOutcome()).isEqualTo(OUTCOME_EXISTS);
      assertThat(again.getState().name()).isEqualToIgnoringCase("JOB_STATE_" + id);
      assertThat(again.getDueTime()).isEqualTo(before.getDueTime());
      assertThat(q.get(id)).isEqualTo(before);
    }
  }

  @Fact
  void aFinishedIdCanBeUsedAgainExceptWithOnce(TestQueue q) {
    q.ack(q.leased("done"));
    q.schedule(q.job("cancelled", HOUR));
    q.cancel("cancelled");
    for (String id : List.of("done", "cancelled")) {
      ScheduleResponse once = q.schedule(q.job(id).setOnce(true));
      assertThat(once.getOutcome()).isEqualTo(OUTCOME_EXISTS);
      assertThat(once.getState().name()).isEqualToIgnoringCase("JOB_STATE_" + id);
      q.assertNothingDue();

      assertThat(q.schedule(q.job(id)).getOutcome()).isEqualTo(OUTCOME_CREATED);
      assertThat(q.take().getJob().getAttempts()).isOne();
    }
    assertThat(q.schedule(q.job("new").setOnce(true)).getOutcome()).isEqualTo(OUTCOME_CREATED);
    assertInvalid(() -> q.schedule(q.job("x").setOnce(true).setReplace(true)), "once", "replace");
  }

  @Fact
  void replaceTakesThePlaceOfAnUnfinishedJob(TestQueue q) {
    ScheduleResponse fresh = q.schedule(q.job("a", HOUR).putHeaders("old", "1").setReplace(true));
    assertThat(fresh.getOutcome()).isEqualTo(OUTCOME_CREATED);
    assertThat(fresh.getPreviousState()).isEqualTo(JOB_STATE_UNSPECIFIED);

    ScheduleResponse second = q.schedule(q.job("a").setReplace(true));
    assertThat(second.getOutcome()).isEqualTo(OUTCOME_REPLACED);
    assertThat(second.getPreviousState()).isEqualTo(JOB_STATE_SCHEDULED);
    Delivery old = q.take();
    assertThat(old.getJob().getHeadersMap()).isEmpty();

    ScheduleResponse third = q.schedule(q.job("a").setPayload(text("third")).setReplace(true));
    assertThat(third.getPreviousState()).isEqualTo(JOB_STATE_LEASED);
    assertThat(q.ack(old)).isEqualTo(RECEIPT_OUTCOME_STALE);
    Delivery replacement = q.take();
    assertThat(replacement.getJob().getPayload()).isEqualTo(text("third"));
    assertThat(replacement.getJob().getAttempts()).isOne();

    q.nack(failing(replacement).setDead(true));
    assertThat(q.schedule(q.job("a").setReplace(true)).getPreviousState())
        .isEqualTo(JOB_STATE_DEAD);
    q.ack(q.take());
    assertThat(q.schedule(q.job("a").setReplace(true)).getOutcome()).isEqualTo(OUTCOME_CREATED);
  }

  @Fact
  void aBatchIsAppliedAndAnsweredInOrder(TestQueue q) {
    List<ScheduleResponse> results =
        q.batch(
            q.job("b").setPayload(text("1")),
            q.job("a", HOUR),
            q.job("b").setPayload(text("2")).setReplace(true),
            q.job("b").setPayload(text("3")));
    assertThat(results)
        .extracting(ScheduleResponse::getId, ScheduleResponse::getOutcome)
        .containsExactly(
            tuple("b", OUTCOME_CREATED),
            tuple("a", OUTCOME_CREATED),
            tuple("b", OUTCOME_REPLACED),
            tuple("b", OUTCOME_EXISTS));
    assertThat(q.get("b").getPayload()).isEqualTo(text("2"));
    assertThat(q.batch()).isEmpty();
  }

  @Fact
  void oneInvalidJobRefusesItsWholeBatch(TestQueue q, TestQueue other) {
    assertInvalid(() -> q.batch(q.job("a"), q.job("b\n")), "jobs[1].id");
    assertInvalid(
        () -> q.batch(q.job("a"), q.job("b").setDueTime(time(now() + 2 * CENTURY))),
        "jobs[1].due_time");
    assertInvalid(() -> q.batch(q.job("a"), other.job("b")), "jobs[1]", "one queue");
    assertThat(q.find()).isEmpty();
    assertThat(other.find()).isEmpty();
  }

  @Fact
  void rescheduleMovesAWaitingJobEitherWay(TestQueue q) {
    q.schedule(q.job("a").setPayload(text("kept")));
    long laterMs = now() + DAY;
    assertThat(ms(q.reschedule(q.move("a").setDueTime(time(laterMs))).getDueTime()))
        .isEqualTo(laterMs);
    q.assertNothingDue();

    long beforeMs = now();
    long dueMs = ms(q.reschedule(q.move("a").setDelay(duration(300))).getDueTime());
    assertThat(dueMs).isBetween(beforeMs + 300, now() + 301);
    assertThat(q.take().getJob().getPayload()).isEqualTo(text("kept"));
    assertThat(now()).isGreaterThanOrEqualTo(dueMs);
  }

  @Fact
  void rescheduleGivesADeadJobItsAttemptsBack(TestQueue q) {
    q.configure(settings().setMaxAttempts(2).setMinBackoff(duration(0)));
    q.schedule(q.job("a").setPayload(text("kept")));
    for (int life = 0; life < 2; life++) {
      for (int attempt = 1; attempt <= 2; attempt++) {
        Delivery delivery = q.take();
        assertThat(delivery.getJob().getAttempts()).isEqualTo(attempt);
        assertThat(delivery.getJob().getPayload()).isEqualTo(text("kept"));
        q.nack(failing(delivery));
      }
      assertThat(q.state("a")).isEqualTo(JOB_STATE_DEAD);
      q.reschedule(q.move("a"));
    }
  }

  @Fact
  void rescheduleRefusesALeasedFinishedOrGatheringJob(TestQueue q) {
    q.leased("leased");
    q.ack(q.leased("done"));
    q.schedule(q.job("cancelled"));
    q.cancel("cancelled");
    q.gather(q.part("gathering", "one", 2, HOUR));
    for (String id : List.of("leased", "done", "cancelled", "gathering")) {
      Job before = q.get(id);
      assertFails(FAILED_PRECONDITION, () -> q.reschedule(q.move(id)));
      assertThat(q.get(id)).isEqualTo(before);
    }
  }
}
