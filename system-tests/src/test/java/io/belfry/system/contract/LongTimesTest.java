package io.belfry.system.contract;

import static io.belfry.system.contract.Wire.CENTURY;
import static io.belfry.system.contract.Wire.DAY;
import static io.belfry.system.contract.Wire.HOUR;
import static io.belfry.system.contract.Wire.MINUTE;
import static io.belfry.system.contract.Wire.SECOND;
import static io.belfry.system.contract.Wire.assertFails;
import static io.belfry.system.contract.Wire.assertInvalid;
import static io.belfry.system.contract.Wire.eventually;
import static io.belfry.system.contract.Wire.every;
import static io.belfry.system.contract.Wire.ms;
import static io.belfry.system.contract.Wire.numbered;
import static io.belfry.system.contract.Wire.receipts;
import static io.belfry.system.contract.Wire.time;
import static io.belfry.v1.CancelResponse.Outcome.OUTCOME_NOT_FOUND;
import static io.belfry.v1.JobState.JOB_STATE_CANCELLED;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_OK;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_STALE;
import static io.belfry.v1.ScheduleResponse.Outcome.OUTCOME_CREATED;
import static io.belfry.v1.ScheduleResponse.Outcome.OUTCOME_EXISTS;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.v1.Delivery;
import io.belfry.v1.NackRequest;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.ScheduleResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What takes minutes or years to show. */
class LongTimesTest {
  private static ManualClockNode node;
  private final TestQueue q = node.newQueue();

  @BeforeAll
  static void start() {
    node = new ManualClockNode();
  }

  @AfterAll
  static void stop() {
    node.close();
  }

  @Test
  void delaysOfFiftyDaysAndAHundredYearsFireToTheMillisecond() {
    long startMs = node.nowMs();
    q.batch(q.job("century", CENTURY), q.job("days", 50 * DAY));
    assertThat(q.ack(node.takeAt(q, startMs + 50 * DAY))).isEqualTo(RECEIPT_OUTCOME_OK);
    assertThat(node.takeAt(q, startMs + CENTURY).getJob().getId()).isEqualTo("century");
  }

  @Test
  void theDefaultLeaseRunsOutAfterThirtySeconds() {
    node.advance(MINUTE);
    q.leased("a");
    assertThat(node.takeAt(q, node.nowMs() + 30 * SECOND).getJob().getAttempts()).isEqualTo(2);
  }

  @Test
  void theBackoffDoublesFromASecondToAnHourLessUpToAFifth() {
    q.scheduleAll(numbered("job-", 10), job -> job);
    for (int attempt = 1; attempt < 20; attempt++) {
      q.nack(NackRequest.newBuilder().addAllReceipts(receipts(q.takeMany(10))));
      long fullMs = Math.min(SECOND << (attempt - 1), HOUR);
      List<Long> backoffsMs =
          q.page(q.listing()).getJobsList().stream()
              .map(job -> ms(job.getDueTime()) - node.nowMs())
              .toList();
      assertThat(backoffsMs).allSatisfy(ms -> assertThat(ms).isBetween(fullMs * 4 / 5, fullMs));
      assertThat(Set.copyOf(backoffsMs)).as("jitter").hasSizeGreaterThan(1);
      node.advance(fullMs);
    }
  }

  @Test
  void aFinishedIdIsRememberedForAnHourAndThenForgotten() {
    Delivery delivery = q.leased("done");
    q.ack(delivery);
    q.schedule(q.job("cancelled", DAY));
    q.cancel("cancelled");
    passSlowly(HOUR - 1);
    assertThat(q.state("cancelled")).isEqualTo(JOB_STATE_CANCELLED);
    assertThat(q.ack(delivery)).isEqualTo(RECEIPT_OUTCOME_OK);
    assertThat(q.schedule(q.job("done").setOnce(true)).getOutcome()).isEqualTo(OUTCOME_EXISTS);

    passSlowly(HOUR);
    eventually().untilAsserted(() -> assertFails(NOT_FOUND, () -> q.get("done")));
    eventually().until(() -> q.cancel("cancelled") == OUTCOME_NOT_FOUND);
    assertThat(q.ack(delivery)).isEqualTo(RECEIPT_OUTCOME_STALE);
    assertThat(q.schedule(q.job("done").setOnce(true)).getOutcome()).isEqualTo(OUTCOME_CREATED);
  }

  @Test
  void aRequestIdHoldsForFiveMinutesWheneverItIsFirstUsedButNotForEver() {
    List<ScheduleResponse> answers = new ArrayList<>();
    IntFunction<ScheduleResponse> call = i -> q.schedule(q.job("", DAY).setRequestId("r" + i));
    for (int step = 0; step < 36; step++) {
      answers.add(call.apply(step));
      if (step >= 15) {
        assertThat(call.apply(step - 15)).isEqualTo(answers.get(step - 15));
      }
      node.advance(20 * SECOND);
      assertThat(q.receiveWithin(10)).isEmpty();
    }
    passSlowly(HOUR);
    eventually().until(() -> !call.apply(0).equals(answers.get(0)));
  }

  @Test
  void aRepeatGetsItsFirstAnswerThoughItsRuleHasEndedSince() {
    ScheduleRequest.Builder job =
        q.job("a").setRepeat(every(HOUR).setEndTime(time(node.nowMs() + SECOND))).setRequestId("r");
    ScheduleResponse first = q.schedule(job);
    node.advance(MINUTE);
    assertThat(q.schedule(job)).isEqualTo(first);
    assertInvalid(() -> q.schedule(job.setId("b").setRequestId("new")), "end_time");
  }

  /**
   * In steps, with a moment after each, so that the node's sweeps run as they would in real time.
   */
  private void passSlowly(long ms) {
    for (long leftMs = ms; leftMs > 0; leftMs -= 5 * MINUTE) {
      node.advance(Math.min(leftMs, 5 * MINUTE));
      node.newQueue().receiveWithin(10);
    }
  }
}
