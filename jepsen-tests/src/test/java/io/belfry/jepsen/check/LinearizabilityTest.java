package io.belfry.jepsen.check;

import static io.belfry.jepsen.history.Times.duration;
import static io.belfry.jepsen.history.Times.timestamp;
import static io.belfry.v1.CancelResponse.Outcome.OUTCOME_ALREADY_DONE;
import static io.belfry.v1.CancelResponse.Outcome.OUTCOME_CANCELLED;
import static io.belfry.v1.CancelResponse.Outcome.OUTCOME_CANCELLED_AFTER_DELIVERY;
import static io.belfry.v1.GatherResponse.Outcome.OUTCOME_ADDED;
import static io.belfry.v1.GatherResponse.Outcome.OUTCOME_COMPLETED;
import static io.belfry.v1.GatherResponse.Outcome.OUTCOME_DUPLICATE;
import static io.belfry.v1.GatherResponse.Outcome.OUTCOME_LATE;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_OK;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_STALE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.belfry.v1.CancelRequest;
import io.belfry.v1.CancelResponse;
import io.belfry.v1.DeleteQueueRequest;
import io.belfry.v1.DeleteQueueResponse;
import io.belfry.v1.Delivery;
import io.belfry.v1.GatherRequest;
import io.belfry.v1.GatherResponse;
import io.belfry.v1.Job;
import io.belfry.v1.JobState;
import io.belfry.v1.NackRequest;
import io.belfry.v1.NackResponse;
import io.belfry.v1.Repeat;
import io.belfry.v1.RescheduleRequest;
import io.belfry.v1.RescheduleResponse;
import io.belfry.v1.ScheduleResponse;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Most tests tell a story that the model accepts, then add one call that it must not. */
class LinearizabilityTest {
  private final Story story = new Story();

  private void soundUntil(Runnable wrongCall) {
    assertThat(story.violations(Checker.LINEARIZABLE)).isEmpty();
    wrongCall.run();
    assertThat(story.violations(Checker.LINEARIZABLE))
        .singleElement()
        .asString()
        .contains("has no valid order");
  }

  @Test
  void aReadMayMissAWriteOnlyWhileTheyOverlap() {
    story.at(5);
    story.schedule("a", "p", 100);
    story.at(10);
    story.notFound("a");
    soundUntil(() -> story.notFound("a"));
  }

  @Test
  void aStepBackDoesNotShortenTheRetention() {
    story.ack(story.deliver(story.schedule("a", "p", 0), 1));
    story.stepClocks(-86_400_000);
    soundUntil(() -> story.notFound("a"));
  }

  @Test
  void theRetentionPassesAfterAStepBack() {
    story.ack(story.deliver(story.schedule("a", "p", 0), 1));
    story.stepClocks(-86_400_000);
    story.at(7_200_000);
    story.notFound("a");
    assertThat(story.violations(Checker.LINEARIZABLE)).isEmpty();
  }

  @Test
  void anUnknownWriteMayTakeEffectLateButOnlyOnce() {
    story.unknown(Story.request("a", "p", 0));
    story.notFound("a");
    story.ack(story.deliver(Story.job("a", "p", 0), 1));
    soundUntil(() -> story.deliver(Story.job("a", "p", 0), 2));
  }

  @Test
  void anUnfinishedIdIsNotCreatedAgain() {
    story.schedule("a", "p", 500);
    story.answered(
        Story.request("a", "q", 900),
        Story.created(500).setOutcome(ScheduleResponse.Outcome.OUTCOME_EXISTS));
    soundUntil(() -> story.schedule("a", "r", 900));
  }

  @Test
  void aFinishedIdIsRememberedForItsRetention() {
    story.ack(story.deliver(story.schedule("a", "p", 0), 1));
    story.cancel("a", OUTCOME_ALREADY_DONE);
    story.at(4_000_000);
    story.notFound("a");
    story.ack(story.deliver(story.schedule("a", "q", 4_000_000), 2));
    soundUntil(() -> story.answered(Story.request("a", "r", 0).setOnce(true), Story.created(0)));
  }

  @Test
  void replacingMakesAReceiptStale() {
    Delivery old = story.deliver(story.schedule("a", "p", 0), 1);
    story.answered(
        Story.request("a", "q", 500).setReplace(true),
        Story.created(500)
            .setOutcome(ScheduleResponse.Outcome.OUTCOME_REPLACED)
            .setPreviousState(JobState.JOB_STATE_LEASED));
    story.ack(old, RECEIPT_OUTCOME_STALE);
    soundUntil(() -> story.ack(old));
  }

  @Test
  void aReceiptAcksPastItsLeaseUntilTheJobIsLeasedAgain() {
    Delivery lease = story.deliver(story.schedule("a", "p", 0), 1);
    story.at(5000);
    soundUntil(() -> story.ack(lease, RECEIPT_OUTCOME_STALE));
  }

  @Test
  void onlyALostReplyExplainsADeliveryThatNobodySaw() {
    story.schedule("a", "p", 0);
    story.cancel("a", OUTCOME_CANCELLED_AFTER_DELIVERY);
    assertThat(story.violations(Checker.LINEARIZABLE)).hasSize(1);
    story.at(5);
    story.unknown(Story.poll());
    assertThat(story.violations(Checker.LINEARIZABLE)).isEmpty();
  }

  @Test
  void aNackedJobWaitsOutItsBackoff() {
    story.twoAttemptsOnly();
    nack(story.deliver(story.schedule("a", "p", 0), 1));
    story.at(300);
    soundUntil(() -> story.deliver(Story.job("a", "p", 300).setAttempts(2), 2));
  }

  @Test
  void aJobOutOfAttemptsIsDead() {
    story.twoAttemptsOnly();
    nack(story.deliver(story.schedule("a", "p", 0), 1));
    story.at(600);
    nack(story.deliver(Story.job("a", "p", 500).setAttempts(2), 2));
    story.at(9000);
    soundUntil(() -> story.deliver(Story.job("a", "p", 1600).setAttempts(3), 3));
  }

  @Test
  void aRescheduledJobKeepsToItsNewTime() {
    Job.Builder job = story.schedule("a", "p", 100);
    story.answered(move(900), moved(900));
    story.at(1000);
    soundUntil(() -> story.deliver(job, 1));
  }

  @Test
  void aLeasedJobCannotBeRescheduled() {
    story.deliver(story.schedule("a", "p", 0), 1);
    story.failed(move(900), Status.Code.FAILED_PRECONDITION);
    soundUntil(() -> story.answered(move(900), moved(900)));
  }

  @Test
  void aPrefixCancelMissesNoJob() {
    story.schedule("x/1", "p", 500);
    story.schedule("y/1", "q", 500);
    story.answered(
        CancelRequest.newBuilder().setQueue(Story.QUEUE).setIdPrefix("x/"),
        CancelResponse.newBuilder()
            .addResults(
                CancelResponse.Result.newBuilder().setId("x/1").setOutcome(OUTCOME_CANCELLED)));
    soundUntil(
        () ->
            story.answered(
                CancelRequest.newBuilder().setQueue(Story.QUEUE).setIdPrefix("y/"),
                CancelResponse.newBuilder()));
  }

  @Test
  void aListingMissesNoJob() {
    story.schedule("a", "p", 500);
    soundUntil(story::drained);
  }

  @Test
  void deletingAQueueWithJobsTakesForce() {
    var delete = DeleteQueueRequest.newBuilder().setName(Story.QUEUE);
    story.schedule("a", "p", 500);
    story.answered(delete.setForce(true), DeleteQueueResponse.newBuilder());
    story.schedule("a", "q", 500);
    soundUntil(() -> story.answered(delete.setForce(false), DeleteQueueResponse.newBuilder()));
  }

  @Test
  void aGatheredJobAgreesWithWhatItsSendersWereTold() {
    gather("x", OUTCOME_ADDED, 1);
    gather("x", OUTCOME_DUPLICATE, 1);
    gather("y", OUTCOME_COMPLETED, 2);
    gather("z", OUTCOME_LATE, 2);
    Job.Builder job =
        Story.job("a", "", 25)
            .putParts("x", ByteString.copyFromUtf8("x"))
            .putParts("y", ByteString.copyFromUtf8("y"));
    story.deliver(job.setComplete(true), 1);
    story.at(2000);
    soundUntil(() -> story.deliver(job.setAttempts(2).setComplete(false), 2));
  }

  @Test
  void aPartIsNotLateBeforeTheTimeOut() {
    gather("x", OUTCOME_ADDED, 1);
    soundUntil(() -> gather("y", OUTCOME_LATE, 1));
  }

  @Test
  void aPartIsNotAddedAfterTheTimeOut() {
    gather("x", OUTCOME_ADDED, 1);
    story.at(2000);
    soundUntil(() -> gather("y", OUTCOME_COMPLETED, 2));
  }

  @Test
  void aFixedRateMayCollapseOccurrencesButNotDrift() {
    repeat(Repeat.newBuilder().setFixedRate(duration(100)));
    occurrence(100, 1);
    occurrence(400, 2);
    soundUntil(() -> occurrence(501, 3));
  }

  @Test
  void noOccurrenceComesTwice() {
    repeat(Repeat.newBuilder().setFixedRate(duration(100)));
    occurrence(100, 1);
    soundUntil(() -> occurrence(100, 2));
  }

  @Test
  void catchUpSkipsNoOccurrence() {
    repeat(Repeat.newBuilder().setFixedRate(duration(100)).setCatchUp(true));
    occurrence(100, 1);
    occurrence(200, 2);
    soundUntil(() -> occurrence(400, 3));
  }

  @Test
  void aSeriesEndsAtItsLimit() {
    repeat(Repeat.newBuilder().setFixedRate(duration(100)).setLimit(2));
    occurrence(100, 1);
    occurrence(200, 2);
    soundUntil(() -> occurrence(300, 3));
  }

  @Test
  void onlyAnOccurrenceThatWasAckedCanBeAckedAgain() {
    repeat(Repeat.newBuilder().setFixedRate(duration(100)).setLimit(2));
    Job.Builder first = Story.job("a", "p", 100);
    Delivery abandoned = story.deliver(first.setOccurrenceTime(first.getDueTime()), 1);
    story.at(3000);
    Delivery acked = story.deliver(first.setAttempts(2), 2);
    story.ack(acked);
    occurrence(200, 3);
    story.ack(acked);
    soundUntil(() -> story.ack(abandoned));
  }

  @Test
  void aFixedDelayCountsFromTheAck() {
    repeat(Repeat.newBuilder().setFixedDelay(duration(100)));
    occurrence(100, 1);
    soundUntil(() -> occurrence(200, 2));
  }

  @Test
  void aSearchThatRunsOutOfStepsIsNotAPass() {
    story.ack(story.deliver(story.schedule("a", "p", 0), 1));
    List<Violation> found = new ArrayList<>();
    Linearizability.check(Evidence.of(story.history()), 2, found);
    assertThat(found).singleElement().asString().contains("could not be decided");
  }

  private void nack(Delivery lease) {
    story.answered(
        NackRequest.newBuilder().addReceipts(lease.getReceipt()),
        NackResponse.newBuilder().addOutcomes(RECEIPT_OUTCOME_OK));
  }

  private static RescheduleRequest.Builder move(long dueMs) {
    return RescheduleRequest.newBuilder()
        .setQueue(Story.QUEUE)
        .setId("a")
        .setDueTime(timestamp(Story.ORIGIN_MS + dueMs));
  }

  private static RescheduleResponse.Builder moved(long dueMs) {
    return RescheduleResponse.newBuilder().setDueTime(timestamp(Story.ORIGIN_MS + dueMs));
  }

  private void gather(String part, GatherResponse.Outcome outcome, int received) {
    story.answered(
        GatherRequest.newBuilder()
            .setQueue(Story.QUEUE)
            .setId("a")
            .setPart(part)
            .setPayload(ByteString.copyFromUtf8(part))
            .setExpectedParts(2)
            .setTimeout(duration(1000)),
        GatherResponse.newBuilder().setOutcome(outcome).setReceivedParts(received));
  }

  /** Starts a series at 100 ms, and moves on to 1 s. */
  private void repeat(Repeat.Builder rule) {
    story.answered(Story.request("a", "p", 100).setRepeat(rule), Story.created(100));
    story.at(1000);
  }

  private void occurrence(long timeMs, long fence) {
    Job.Builder job = Story.job("a", "p", timeMs);
    story.ack(story.deliver(job.setOccurrenceTime(job.getDueTime()), fence));
  }
}
