package io.belfry.system.contract;

import static io.belfry.system.contract.TestQueue.failing;
import static io.belfry.system.contract.Wire.DAY;
import static io.belfry.system.contract.Wire.HOUR;
import static io.belfry.system.contract.Wire.assertInvalid;
import static io.belfry.system.contract.Wire.duration;
import static io.belfry.system.contract.Wire.every;
import static io.belfry.system.contract.Wire.numbered;
import static io.belfry.system.contract.Wire.text;
import static io.belfry.v1.CancelResponse.Outcome.OUTCOME_ALREADY_DONE;
import static io.belfry.v1.CancelResponse.Outcome.OUTCOME_CANCELLED;
import static io.belfry.v1.CancelResponse.Outcome.OUTCOME_CANCELLED_AFTER_DELIVERY;
import static io.belfry.v1.CancelResponse.Outcome.OUTCOME_NOT_FOUND;
import static io.belfry.v1.JobState.JOB_STATE_CANCELLED;
import static io.belfry.v1.JobState.JOB_STATE_SCHEDULED;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_STALE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.belfry.v1.CancelRequest;
import io.belfry.v1.CancelResponse;
import io.belfry.v1.Delivery;
import java.util.List;

/** Cancel tells the truth. */
class CancelTest {
  @Fact
  void eachIdGetsItsOutcomeInOrderAndGetsItAgain(TestQueue q) {
    Delivery leased = q.leased("leased");
    q.ack(q.leased("done"));
    q.nack(failing(q.leased("dead")).setDead(true));
    q.batch(q.job("scheduled", HOUR).setPayload(text("gone")), q.job("ready"));
    List<String> ids = List.of("scheduled", "ready", "leased", "dead", "done", "unknown", "ready");

    CancelResponse first = q.cancel(q.cancelling().addAllIds(ids));

    assertThat(first.getResultsList()).extracting(CancelResponse.Result::getId).isEqualTo(ids);
    assertThat(first.getResultsList())
        .extracting(CancelResponse.Result::getOutcome)
        .containsExactly(
            OUTCOME_CANCELLED,
            OUTCOME_CANCELLED,
            OUTCOME_CANCELLED_AFTER_DELIVERY,
            OUTCOME_CANCELLED_AFTER_DELIVERY,
            OUTCOME_ALREADY_DONE,
            OUTCOME_NOT_FOUND,
            OUTCOME_CANCELLED);
    assertThat(q.cancel(q.cancelling().addAllIds(ids))).isEqualTo(first);
    assertThat(q.state("scheduled")).isEqualTo(JOB_STATE_CANCELLED);
    assertThat(q.get("scheduled").getPayload()).isEmpty();
    assertThat(q.ack(leased)).isEqualTo(RECEIPT_OUTCOME_STALE);
    q.assertNothingDue();
  }

  @Fact
  void noLeaseFollowsACancel(TestQueue q) {
    q.schedule(q.job("leased"));
    q.takeFor(500);
    q.schedule(q.job("waiting", 500));
    q.cancel(q.cancelling().addIds("leased").addIds("waiting"));
    assertThat(q.receiveWithin(1500)).isEmpty();
  }

  @Fact
  void anIdCountsAsDeliveredUntilItFinishes(TestQueue q) {
    q.nack(failing(q.leased("released")).setRelease(true).setDelay(duration(HOUR)));
    q.nack(failing(q.leased("moved")).setDelay(duration(HOUR)));
    q.reschedule(q.move("moved").setDelay(duration(DAY)));
    q.leased("replaced");
    q.schedule(q.job("replaced", HOUR).setReplace(true));
    q.schedule(q.job("repeating").setRepeat(every(HOUR)));
    q.ack(q.take());
    for (String id : List.of("released", "moved", "replaced", "repeating")) {
      assertThat(q.cancel(id)).as(id).isEqualTo(OUTCOME_CANCELLED_AFTER_DELIVERY);
      q.schedule(q.job(id, HOUR));
      assertThat(q.cancel(id)).as("a new " + id).isEqualTo(OUTCOME_CANCELLED);
    }
  }

  @Fact
  void aPrefixCancelsAndReportsOnlyUnfinishedJobs(TestQueue q, TestQueue other) {
    q.ack(q.leased("order-4/done"));
    q.leased("order-4/leased");
    q.batch(q.job("order-4/remind", HOUR), q.job("order-42", HOUR), q.job("order-5", HOUR));
    other.schedule(other.job("order-4/remind", HOUR));

    CancelResponse cancelled = q.cancel(q.cancelling().setIdPrefix("order-4/"));

    assertThat(cancelled.getMore()).isFalse();
    assertThat(cancelled.getResultsList())
        .extracting(CancelResponse.Result::getId, CancelResponse.Result::getOutcome)
        .containsExactlyInAnyOrder(
            tuple("order-4/leased", OUTCOME_CANCELLED_AFTER_DELIVERY),
            tuple("order-4/remind", OUTCOME_CANCELLED));
    assertThat(q.cancel(q.cancelling().setIdPrefix("order-4")).getResultsList())
        .extracting(CancelResponse.Result::getId)
        .containsExactly("order-42");
    assertThat(q.listIds(q.listing())).containsExactly("order-5");
    assertThat(other.state("order-4/remind")).isEqualTo(JOB_STATE_SCHEDULED);
  }

  @Fact
  void aPrefixCancelsAThousandAtATime(TestQueue q) {
    q.scheduleAll(numbered("a/", 2000), job -> job.setDelay(duration(HOUR)));
    CancelRequest.Builder all = q.cancelling().setIdPrefix("a/");
    assertThat(List.of(q.cancel(all), q.cancel(all), q.cancel(all)))
        .extracting(CancelResponse::getResultsCount, CancelResponse::getMore)
        .containsExactly(tuple(1000, true), tuple(1000, false), tuple(0, false));
  }

  @Fact
  void itTakesIdsOrAPrefix(TestQueue q) {
    q.schedule(q.job("a", HOUR));
    assertInvalid(() -> q.cancel(q.cancelling()), "ids", "id_prefix");
    assertInvalid(() -> q.cancel(q.cancelling().addIds("a").setIdPrefix("a")), "ids", "id_prefix");
    assertInvalid(() -> q.cancel(q.cancelling().addIds("a").addIds("")), "ids[1]");
    assertThat(q.state("a")).isEqualTo(JOB_STATE_SCHEDULED);
  }
}
