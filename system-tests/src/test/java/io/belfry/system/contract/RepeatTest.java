package io.belfry.system.contract;

import static io.belfry.system.contract.TestQueue.failing;
import static io.belfry.system.contract.TestQueue.settings;
import static io.belfry.system.contract.Wire.DAY;
import static io.belfry.system.contract.Wire.HOUR;
import static io.belfry.system.contract.Wire.MINUTE;
import static io.belfry.system.contract.Wire.SECOND;
import static io.belfry.system.contract.Wire.assertInvalid;
import static io.belfry.system.contract.Wire.cron;
import static io.belfry.system.contract.Wire.duration;
import static io.belfry.system.contract.Wire.every;
import static io.belfry.system.contract.Wire.occurrence;
import static io.belfry.system.contract.Wire.receipts;
import static io.belfry.system.contract.Wire.text;
import static io.belfry.system.contract.Wire.time;
import static io.belfry.v1.JobState.JOB_STATE_CANCELLED;
import static io.belfry.v1.JobState.JOB_STATE_DEAD;
import static io.belfry.v1.JobState.JOB_STATE_DONE;
import static io.belfry.v1.JobState.JOB_STATE_SCHEDULED;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_OK;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_STALE;
import static io.belfry.v1.ScheduleResponse.Outcome.OUTCOME_REPLACED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import com.google.protobuf.Timestamp;
import io.belfry.v1.Delivery;
import io.belfry.v1.Job;
import io.belfry.v1.Repeat;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.ScheduleResponse;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Repeating jobs, to the millisecond. */
class RepeatTest {
  private static ManualClockNode node;
  private final TestQueue q = node.newQueue();
  private long startMs;

  @BeforeAll
  static void start() {
    node = new ManualClockNode();
  }

  @AfterAll
  static void stop() {
    node.close();
  }

  @BeforeEach
  void beginAtMidnight() {
    node.advance(DAY - node.nowMs() % DAY);
    startMs = node.nowMs();
    q.configure(settings().setLease(duration(12 * HOUR)));
  }

  @Test
  void aFixedRateGoesFromDueTimeToDueTime() {
    q.schedule(q.job("a", SECOND).setPayload(text("kept")).setRepeat(every(MINUTE)));
    for (int n = 0; n < 4; n++) {
      long dueMs = startMs + SECOND + n * MINUTE;
      Delivery delivery = node.takeAt(q, dueMs);
      assertThat(occurrence(delivery)).isEqualTo(dueMs);
      assertThat(delivery.getJob())
          .extracting(Job::getId, Job::getAttempts, Job::getPayload, Job::getRepeat)
          .containsExactly("a", 1, text("kept"), every(MINUTE).build());
      node.advance(7 * SECOND);
      q.ack(delivery);
    }
  }

  @Test
  void aFixedDelayGoesFromTheEndOfAnOccurrence() {
    q.schedule(q.job("a").setRepeat(Repeat.newBuilder().setFixedDelay(duration(MINUTE))));
    Delivery first = q.take();
    node.advance(HOUR);
    q.ack(first);
    assertThat(occurrence(node.takeAt(q, startMs + HOUR + MINUTE))).isEqualTo(node.nowMs());
  }

  @Test
  void aCronJobIsFirstDueAtItsFirstOccurrenceInItsZone() {
    Map<String, Long> firstMs =
        Map.of(
            "30 9 * * *",
            9 * HOUR + 30 * MINUTE,
            "15 30 9 * * *",
            9 * HOUR + 30 * MINUTE + 15 * SECOND,
            "0 0 12 ? * * *",
            12 * HOUR);
    firstMs.forEach(
        (expression, ms) ->
            assertThat(q.schedule(q.job("").setRepeat(cron(expression))).getDueTime())
                .isEqualTo(time(startMs + ms)));
    q.delete(true);

    q.schedule(q.job("a").setRepeat(cron("0 9 * * *").setTimeZone("Asia/Shanghai")));
    for (int day = 0; day < 3; day++) {
      q.ack(node.takeAt(q, startMs + day * DAY + HOUR));
    }
  }

  @Test
  void aTimeBesideACronIsItsFirstOccurrence() {
    q.schedule(q.job("a", 90 * MINUTE).setRepeat(cron("0 * * * *")));
    q.ack(node.takeAt(q, startMs + 90 * MINUTE));
    assertThat(q.dueMs("a")).isEqualTo(startMs + 2 * HOUR);
  }

  @Test
  void thereIsOneLeaseAtATime() {
    q.schedule(q.job("a").setRepeat(every(MINUTE).setCatchUp(true)));
    Delivery slow = q.take();
    node.advance(10 * MINUTE);
    q.assertNothingDue();
    q.ack(slow);
    assertThat(q.receiveWithin(SECOND)).hasSize(1);
  }

  @Test
  void missedOccurrencesCollapseIntoOneOrAllComeWithCatchUp() {
    for (Repeat.Builder rule : List.of(every(MINUTE), cron("* * * * *"))) {
      long firstMs = node.nowMs() + MINUTE;
      q.schedule(q.job("one", MINUTE).setRepeat(rule));
      TestQueue all = node.newQueue();
      all.schedule(all.job("all", MINUTE).setRepeat(rule.setCatchUp(true)));
      node.advance(5 * MINUTE + SECOND);

      q.ack(q.take());
      for (int n = 0; n < 5; n++) {
        Delivery delivery = all.take();
        assertThat(occurrence(delivery)).isEqualTo(firstMs + n * MINUTE);
        all.ack(delivery);
      }

      assertThat(List.of(q.dueMs("one"), all.dueMs("all"))).containsOnly(firstMs + 5 * MINUTE);
      q.cancel("one");
      node.advance(MINUTE - SECOND);
    }
  }

  @Test
  void aSeriesEndsAtItsLimitItsEndTimeOrACancel() {
    q.batch(
        q.job("limit").setRepeat(every(MINUTE).setLimit(2)),
        q.job("end").setRepeat(every(MINUTE).setEndTime(time(startMs + MINUTE))),
        q.job("cancel").setRepeat(every(MINUTE)));
    q.ack(receipts(q.takeMany(3)));
    node.advance(MINUTE);
    List<Delivery> second = q.takeMany(3);
    q.cancel("cancel");
    q.ack(receipts(second));

    assertThat(List.of(q.state("limit"), q.state("end"), q.state("cancel")))
        .containsExactly(JOB_STATE_DONE, JOB_STATE_DONE, JOB_STATE_CANCELLED);
    node.advance(HOUR);
    q.assertNothingDue();
  }

  @Test
  void anOccurrenceOutOfAttemptsGivesWayAndOnlyTheLastEndsDead() {
    q.configure(settings().setMaxAttempts(2).setMinBackoff(duration(0)));
    q.schedule(q.job("a", HOUR).setRepeat(every(HOUR).setLimit(2)));
    for (int n = 1; n <= 2; n++) {
      assertThat(q.state("a")).isEqualTo(JOB_STATE_SCHEDULED);
      Delivery first = node.takeAt(q, startMs + n * HOUR);
      assertThat(first.getJob().getAttempts()).isOne();
      q.nack(failing(first));
      q.nack(failing(q.take()).setError("failure " + n));
    }
    assertThat(q.state("a")).isEqualTo(JOB_STATE_DEAD);
    assertThat(q.get("a").getLastError()).isEqualTo("failure 2");

    // An application that declares the series again at its next start does not run it again.
    q.schedule(q.job("a", HOUR).setRepeat(every(HOUR).setLimit(2)).setReplace(true));
    assertThat(q.state("a")).isEqualTo(JOB_STATE_DEAD);
  }

  @Test
  void retriesStopWhenTheNextOccurrenceIsDueExceptWithCatchUp() {
    for (Repeat.Builder rule : List.of(every(MINUTE), cron("* * * * *"))) {
      for (boolean catchUp : new boolean[] {false, true}) {
        long firstMs = node.nowMs();
        q.schedule(q.job("a", 0).setRepeat(rule.setCatchUp(catchUp)));
        q.nack(failing(q.take()).setDelay(duration(10 * SECOND)));
        Delivery retry = node.takeAt(q, firstMs + 10 * SECOND);
        assertThat(occurrence(retry)).isEqualTo(firstMs);
        q.nack(failing(retry).setDelay(duration(110 * SECOND)));

        Delivery next = node.takeAt(q, firstMs + (catchUp ? 2 : 1) * MINUTE);

        assertThat(occurrence(next)).isEqualTo(catchUp ? firstMs : firstMs + MINUTE);
        assertThat(next.getJob().getAttempts()).isEqualTo(catchUp ? 3 : 1);
        q.cancel("a");
      }
    }
  }

  @Test
  void rescheduleMovesAnOccurrenceButNotItsTimeOrTheSeries() {
    q.schedule(q.job("a", HOUR).setRepeat(every(HOUR)));
    q.reschedule(q.move("a").setDelay(duration(MINUTE)));
    Delivery early = node.takeAt(q, startMs + MINUTE);
    assertThat(occurrence(early)).isEqualTo(startMs + HOUR);
    q.ack(early);
    assertThat(q.dueMs("a")).isEqualTo(startMs + 2 * HOUR);
  }

  @Test
  void replacingWithAnUnchangedRuleKeepsTheDueTimeAndTheCount() {
    ScheduleRequest.Builder job = q.job("a").setRepeat(every(HOUR).setLimit(2)).setReplace(true);
    q.schedule(job);
    q.ack(q.take());
    node.advance(MINUTE);

    ScheduleResponse again = q.schedule(job.setPayload(text("new")).putHeaders("k", "v"));

    assertThat(again.getOutcome()).isEqualTo(OUTCOME_REPLACED);
    assertThat(again.getDueTime()).isEqualTo(time(startMs + HOUR));
    Delivery last = node.takeAt(q, startMs + HOUR);
    assertThat(last.getJob().getPayload()).isEqualTo(text("new"));
    assertThat(last.getJob().getHeadersMap()).containsExactly(entry("k", "v"));
    q.ack(last);
    assertThat(q.state("a")).isEqualTo(JOB_STATE_DONE);
  }

  @Test
  void aChangedRuleTakesEffectButAnOccurrenceThatIsDueOrLeasedStands() {
    q.batch(
        q.job("leased", 0).setRepeat(cron("0 * * * *")),
        q.job("due", 0).setRepeat(cron("0 * * * *")),
        q.job("waiting").setRepeat(cron("0 * * * *")));
    Delivery leased = q.take();
    node.advance(MINUTE);
    List<String> ids = List.of("leased", "due", "waiting");

    q.scheduleAll(ids, job -> job.setRepeat(cron("0 9 * * *")).setReplace(true));

    Delivery due = q.take();
    assertThat(due.getJob().getId()).isEqualTo("due");
    assertThat(occurrence(due)).isEqualTo(startMs);
    assertThat(q.ack(receipts(List.of(leased, due)))).containsOnly(RECEIPT_OUTCOME_OK);
    assertThat(ids).extracting(q::dueMs).containsOnly(startMs + 9 * HOUR);
  }

  @Test
  void theSameReplaceStillWorksWhileTheLastOccurrenceIsOut() {
    ScheduleRequest.Builder job =
        q.job("a").setRepeat(cron("0 * * * *").setEndTime(time(startMs + HOUR))).setReplace(true);
    q.schedule(job);
    Delivery last = node.takeAt(q, startMs + HOUR);
    assertThat(q.schedule(job).getOutcome()).isEqualTo(OUTCOME_REPLACED);
    assertThat(q.ack(last)).isEqualTo(RECEIPT_OUTCOME_OK);
    assertInvalid(() -> q.batch(q.job("b"), job), "jobs[1].repeat.end_time");
  }

  @Test
  void aChangedCronDoesNotRepeatAnOccurrenceThatWasTakenEarly() {
    q.schedule(q.job("a").setRepeat(cron("0 * * * *")));
    q.reschedule(q.move("a"));
    Delivery early = q.take();
    q.schedule(q.job("a").setRepeat(cron("0 1,5 * * *")).setReplace(true));
    q.ack(early);
    assertThat(q.dueMs("a")).isEqualTo(startMs + 5 * HOUR);
  }

  @Test
  void theGreatestEndTimeStaysAValidTimestamp() {
    long lastMs = Instant.parse("9999-12-31T23:59:59.999Z").toEpochMilli();
    Timestamp never = time(lastMs).toBuilder().setNanos(999_999_999).build();
    q.schedule(q.job("a").setRepeat(every(HOUR).setEndTime(never)));
    assertThat(q.get("a").getRepeat().getEndTime()).isEqualTo(time(lastMs));
  }

  @Test
  void replacingWithAPlainJobEndsTheSeries() {
    q.schedule(q.job("a").setRepeat(every(MINUTE)));
    Delivery old = q.take();
    q.schedule(q.job("a").setReplace(true));
    assertThat(q.ack(old)).isEqualTo(RECEIPT_OUTCOME_STALE);
    q.ack(q.take());
    assertThat(q.state("a")).isEqualTo(JOB_STATE_DONE);
  }
}
