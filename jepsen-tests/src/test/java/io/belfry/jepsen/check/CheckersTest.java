package io.belfry.jepsen.check;

import static io.belfry.jepsen.history.Times.duration;
import static io.belfry.v1.CancelResponse.Outcome.OUTCOME_CANCELLED;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.belfry.jepsen.history.FaultSpan;
import io.belfry.jepsen.history.NodeExit;
import io.belfry.jepsen.history.ReplicaState;
import io.belfry.v1.AckRequest;
import io.belfry.v1.CancelRequest;
import io.belfry.v1.Delivery;
import io.belfry.v1.ExtendRequest;
import io.belfry.v1.ExtendResponse;
import io.belfry.v1.GatherRequest;
import io.belfry.v1.Job;
import io.belfry.v1.JobState;
import io.belfry.v1.QueueSettings;
import io.belfry.v1.ReceiptOutcome;
import io.belfry.v1.ReceiveResponse;
import io.belfry.v1.Repeat;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleResponse;
import io.belfry.v1.UpdateQueueRequest;
import io.grpc.Status;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each checker against histories known to be bad, and against their innocent neighbours. */
class CheckersTest {
  private final Story story = new Story();

  private void rejects(Checker checker, String because) {
    assertThat(story.violations(checker)).isNotEmpty().allMatch(text -> text.contains(because));
  }

  private void accepts(Checker checker) {
    assertThat(story.violations(checker)).isEmpty();
  }

  @Test
  void aSoundHistoryPassesEveryChecker() {
    story.faults.add(new FaultSpan("kill-leader", 0, 1000, true, "died"));
    story.replicas.add(new ReplicaState("node-1", 7, "abc"));
    story.replicas.add(new ReplicaState("node-2", 7, "abc"));
    for (int i = 0; i < 40; i++) {
      story.ack(story.deliver(story.schedule("id" + i, "p" + i, 0), i));
    }
    story.work();
    story.drained();
    for (Checker checker : Checker.values()) {
      accepts(checker);
    }
  }

  @Test
  void anAcceptedJobThatVanishesIsLost() {
    story.schedule("a", "p", 0);
    story.drained();
    rejects(Checker.LOST, "job a");
  }

  @Test
  void aJobThatVanishesAfterAnUnackedDeliveryIsLost() {
    story.deliver(story.schedule("a", "p", 0), 1);
    story.drained();
    rejects(Checker.LOST, "job a");
  }

  @Test
  void anEarlierCancelDoesNotExplainALoss() {
    story.schedule("a", "p1", 0);
    story.cancel("a", OUTCOME_CANCELLED);
    story.schedule("a", "p2", 0);
    story.drained();
    assertThat(story.violations(Checker.LOST)).hasSize(1);
  }

  @Test
  void halfABatchIsALoss() {
    story.unknown(
        ScheduleBatchRequest.newBuilder()
            .addJobs(Story.request("a", "p1", 0))
            .addJobs(Story.request("b", "p2", 0)));
    story.ack(story.deliver(Story.job("a", "p1", 0), 1));
    story.drained();
    rejects(Checker.LOST, "job b");
  }

  @Test
  void aLaterJobWithOneOfItsIdsDoesNotShowThatABatchWasStored() {
    story.unknown(
        ScheduleBatchRequest.newBuilder()
            .addJobs(Story.request("a", "p1", 0))
            .addJobs(Story.request("b", "p2", 0)));
    story.ack(story.deliver(story.schedule("a", "p3", 0), 1));
    story.drained();
    accepts(Checker.LOST);
  }

  @Test
  void unknownWritesAndDeadJobsAreNotLosses() {
    story.unknown(Story.request("never-stored", "p1", 0));
    story.schedule("perhaps-cancelled", "p2", 0);
    story.unknown(CancelRequest.newBuilder().setQueue(Story.QUEUE).setIdPrefix("perhaps-"));
    Delivery lease = story.deliver(story.schedule("perhaps-acked", "p3", 0), 1);
    story.unknown(AckRequest.newBuilder().addReceipts(lease.getReceipt()));
    story.drained(story.schedule("dead", "p4", 0).setState(JobState.JOB_STATE_DEAD));
    accepts(Checker.LOST);
  }

  @Test
  void aJobThatNobodyScheduledIsAPhantom() {
    story.deliver(Story.job("a", "p", 0), 1);
    rejects(Checker.PHANTOM, "no call stored");
  }

  @Test
  void anotherPayloadIsAPhantom() {
    story.schedule("a", "p", 0);
    story.deliver(Story.job("a", "q", 0), 1);
    rejects(Checker.PHANTOM, "no call stored");
  }

  @Test
  void otherHeadersAreAPhantom() {
    story.deliver(story.schedule("a", "p", 0).putHeaders("k", "v"), 1);
    rejects(Checker.PHANTOM, "no call stored");
  }

  @Test
  void aPartThatNobodySentIsAPhantom() {
    ByteString sent = ByteString.copyFromUtf8("p");
    story.unknown(
        GatherRequest.newBuilder()
            .setQueue(Story.QUEUE)
            .setId("a")
            .setPart("one")
            .setPayload(sent));
    Job.Builder job = Story.job("a", "", 0).putParts("one", sent);
    story.deliver(job, 1);
    accepts(Checker.PHANTOM);
    story.deliver(job.putParts("two", sent), 2);
    rejects(Checker.PHANTOM, "no call stored");
  }

  @Test
  void aRefusedJobThatArrivesIsAPhantom() {
    story.failed(Story.request("a", "p", 0), Status.Code.RESOURCE_EXHAUSTED);
    story.deliver(Story.job("a", "p", 0), 1);
    rejects(Checker.PHANTOM, "no call stored");
  }

  @Test
  void aDeliveryBeforeItsDueTimeIsEarly() {
    story.deliver(story.schedule("a", "p", 25), 1);
    rejects(Checker.EARLY, "4 ms before its due_time");
  }

  @Test
  void aDelayCountedFromASlowClockIsEarly() {
    story.answered(Story.request("a", "p", 0).setDelay(duration(2000)), Story.created(-1000));
    story.deliver(Story.job("a", "p", -1000), 1);
    rejects(Checker.EARLY, "before the time asked for");
  }

  @Test
  void aSeriesThatIsDeclaredAgainKeepsItsDueTime() {
    Repeat.Builder rule = Repeat.newBuilder().setFixedDelay(duration(200));
    story.answered(Story.request("a", "p", 0).setRepeat(rule), Story.created(0));
    story.answered(
        Story.request("a", "q", 5000).setRepeat(rule).setReplace(true),
        Story.created(0)
            .setOutcome(ScheduleResponse.Outcome.OUTCOME_REPLACED)
            .setPreviousState(JobState.JOB_STATE_READY));
    Job.Builder job = Story.job("a", "q", 0);
    story.deliver(job.setOccurrenceTime(job.getDueTime()), 1);
    accepts(Checker.EARLY);
    accepts(Checker.LINEARIZABLE);
  }

  @Test
  void theClusterFollowsAStepOfAllClocks() {
    Job.Builder job = story.schedule("a", "p", 60_000);
    story.stepClocks(60_000);
    story.deliver(job, 1);
    accepts(Checker.EARLY);
    accepts(Checker.LINEARIZABLE);
  }

  @Test
  void aStepBackMakesADueJobEarlyAgain() {
    Job.Builder job = story.schedule("a", "p", 0);
    story.stepClocks(-60_000);
    story.deliver(job, 1);
    rejects(Checker.EARLY, "before its due_time");
  }

  @Test
  void aJobThatWasDueIsReadyAgainAfterAStepBack() {
    story.deliver(story.schedule("a", "p", 0), 1);
    story.stepClocks(-60_000);
    story.deliver(Story.job("a", "p", -60_000), 2);
    accepts(Checker.EARLY);
  }

  @Test
  void nothingFollowsAConfirmedAck() {
    Job.Builder job = story.schedule("a", "p", 0);
    story.ack(story.deliver(job, 1));
    story.deliver(job, 2);
    rejects(Checker.FINISHED, "after its ack");
  }

  @Test
  void cancelledNeverCoincidesWithADelivery() {
    story.deliver(story.schedule("a", "p", 0), 1);
    story.cancel("a", OUTCOME_CANCELLED);
    rejects(Checker.FINISHED, "CANCELLED");
  }

  @Test
  void aCancelledIdMayBeUsedAgainButItsOldJobStaysGone() {
    Job.Builder old = story.schedule("a", "p1", 0);
    story.cancel("a", OUTCOME_CANCELLED);
    story.deliver(story.schedule("a", "p2", 0), 1);
    accepts(Checker.FINISHED);
    story.deliver(old, 2);
    rejects(Checker.FINISHED, "CANCELLED");
  }

  @Test
  void leasesDoNotOverlap() {
    Job.Builder job = story.schedule("a", "p", 0);
    story.deliver(job, 1);
    story.at(1010);
    story.deliver(job, 2);
    accepts(Checker.LEASES);
    story.at(1900);
    story.deliver(job, 3);
    rejects(Checker.LEASES, "while another lease held");
  }

  @Test
  void anExtendedLeaseHoldsLonger() {
    Job.Builder job = story.schedule("a", "p", 0);
    story.answered(
        ExtendRequest.newBuilder()
            .addReceipts(story.deliver(job, 1).getReceipt())
            .setLease(duration(5000)),
        ExtendResponse.newBuilder().addOutcomes(ReceiptOutcome.RECEIPT_OUTCOME_OK));
    story.at(3000);
    story.deliver(job, 2);
    rejects(Checker.LEASES, "while another lease held");
  }

  @Test
  void fencesDoNotFall() {
    Job.Builder job = story.schedule("a", "p", 0);
    story.deliver(job, 2);
    story.at(5000);
    story.deliver(job, 1);
    rejects(Checker.LEASES, "lower fence");
  }

  @Test
  void fencesDoNotRepeat() {
    Job.Builder job = story.schedule("a", "p", 0);
    story.deliver(job, 1);
    story.at(5000);
    story.deliver(job, 1);
    rejects(Checker.LEASES, "twice with one fence");
  }

  @Test
  void aRepeatGetsTheFirstAnswer() {
    var request = Story.request("a", "p", 0).setRequestId("r");
    story.answered(request, Story.created(0));
    story.answered(request, Story.created(0));
    accepts(Checker.REQUEST_ID);
    accepts(Checker.LINEARIZABLE);
    story.answered(request, Story.created(0).setOutcome(ScheduleResponse.Outcome.OUTCOME_EXISTS));
    rejects(Checker.REQUEST_ID, "Schedule r");
  }

  @Test
  void aRepeatWithOtherContentIsRefused() {
    story.answered(Story.request("a", "p", 0).setRequestId("r"), Story.created(0));
    story.failed(Story.request("a", "q", 0).setRequestId("r"), Status.Code.INVALID_ARGUMENT);
    accepts(Checker.REQUEST_ID);
    story.answered(Story.request("a", "q", 0).setRequestId("r"), Story.created(0));
    rejects(Checker.REQUEST_ID, "Schedule r");
  }

  @Test
  void aRepeatedPollLeasesNothingNew() {
    var poll = Story.poll().setRequestId("r");
    Job.Builder other = story.schedule("b", "q", 0);
    var first =
        ReceiveResponse.newBuilder().addDeliveries(story.lease(story.schedule("a", "p", 0), 1));
    story.answered(poll, first);
    story.answered(poll, first);
    accepts(Checker.REQUEST_ID);
    accepts(Checker.LEASES);
    story.answered(poll, ReceiveResponse.newBuilder().addDeliveries(story.lease(other, 2)));
    rejects(Checker.REQUEST_ID, "Receive r");
  }

  @ParameterizedTest
  @ValueSource(strings = {"payload", "headers", "fence"})
  void aRepeatedPollShowsTheSameJob(String changed) {
    var poll = Story.poll().setRequestId("r");
    Delivery.Builder lease = story.lease(story.schedule("a", "p", 0), 1).toBuilder();
    story.answered(poll, ReceiveResponse.newBuilder().addDeliveries(lease));
    lease.getLeaseEndTimeBuilder().setSeconds(lease.getLeaseEndTime().getSeconds() + 1);
    story.answered(poll, ReceiveResponse.newBuilder().addDeliveries(lease));
    accepts(Checker.REQUEST_ID);
    switch (changed) {
      case "payload" -> lease.getJobBuilder().clearPayload();
      case "headers" -> lease.getJobBuilder().putHeaders("k", "v");
      default -> lease.setFence(2);
    }
    story.answered(poll, ReceiveResponse.newBuilder().addDeliveries(lease));
    rejects(Checker.REQUEST_ID, "Receive r");
  }

  @Test
  void aPausedQueueLeasesNothing() {
    story.configure(QueueSettings.newBuilder().setPaused(true));
    story.deliver(story.schedule("a", "p", 0), 1);
    rejects(Checker.LIMITS, "during a pause");
  }

  @Test
  void anUnknownResumeMayHaveEndedThePause() {
    story.configure(QueueSettings.newBuilder().setPaused(true));
    story.unknown(
        UpdateQueueRequest.newBuilder()
            .setName(Story.QUEUE)
            .setSettings(QueueSettings.newBuilder().setPaused(false)));
    story.deliver(story.schedule("a", "p", 0), 1);
    accepts(Checker.LIMITS);
  }

  @Test
  void maxLeasedCountsTheLeasesThatHold() {
    story.configure(QueueSettings.newBuilder().setMaxLeased(1));
    story.ack(story.deliver(story.schedule("a", "p", 0), 1));
    story.deliver(story.schedule("b", "q", 0), 2);
    accepts(Checker.LIMITS);
    story.deliver(story.schedule("c", "r", 0), 3);
    rejects(Checker.LIMITS, "had 2 jobs out");
  }

  @Test
  void maxRateAllowsASecondsWorthAtOnce() {
    story.configure(QueueSettings.newBuilder().setMaxRate(3));
    for (int i = 0; i < 4; i++) {
      story.deliver(story.schedule("id" + i, "p" + i, 0), i);
    }
    accepts(Checker.LIMITS);
    story.deliver(story.schedule("one-more", "p", 0), 9);
    rejects(Checker.LIMITS, "leased 5 jobs");
  }

  @Test
  void replicasMustBeReadAtOneIndexAndAgree() {
    story.replicas.add(new ReplicaState("node-1", 7, "abc"));
    rejects(Checker.REPLICAS, "could not all be read");
    story.replicas.add(new ReplicaState("node-2", 8, "abc"));
    rejects(Checker.REPLICAS, "did not reach the same index");
    story.replicas.set(1, new ReplicaState("node-2", 7, "abd"));
    rejects(Checker.REPLICAS, "differ");
  }

  @Test
  void onlyADamagedNodeMayStopAndItMustGiveAdvice() {
    story.exits.add(new NodeExit("node-1", 0, 1, true, "a file is damaged; start the node again"));
    accepts(Checker.EXITS);
    story.exits.set(0, new NodeExit("node-1", 0, 1, true, "checksum mismatch"));
    rejects(Checker.EXITS, "did not say what to do");
    story.exits.set(0, new NodeExit("node-1", 0, 1, false, "start the node again"));
    rejects(Checker.EXITS, "its disk was sound");
    story.exits.set(0, new NodeExit("node-1", 0, 1, true, "Stream Closed; start the node again"));
    rejects(Checker.EXITS, "no fault explains");
  }

  @Test
  void workMustResumeWithinTheBound() {
    story.ack(story.deliver(story.schedule("before", "p", 0), 1));
    story.faults.add(new FaultSpan("bridge", 0, 1_000_000, true, "seen"));
    story.at(2000);
    story.work();
    story.at(1000 + Liveness.BOUND.toMillis());
    story.ack(story.deliver(story.schedule("after", "q", 0), 2));
    story.drained();
    rejects(Checker.LIVENESS, "no new job was delivered");
  }

  @Test
  void theQueuesMustDrain() {
    Job.Builder job = story.schedule("a", "p", 0).setState(JobState.JOB_STATE_READY);
    rejects(Checker.LIVENESS, "broke off");
    story.drained(job);
    rejects(Checker.LIVENESS, "still pending");
  }

  @Test
  void aPollDoesNotComeBackEmptyWhileAJobIsOverdue() {
    Job.Builder job = story.schedule("a", "p", 1000);
    story.answered(Story.poll(), ReceiveResponse.newBuilder());
    story.at(9000);
    story.deliver(job, 1);
    accepts(Checker.PASSED_OVER);
    story.at(5000);
    story.answered(Story.poll(), ReceiveResponse.newBuilder());
    rejects(Checker.PASSED_OVER, "job a");
  }

  @Test
  void aPollDoesNotTakeALaterJobFirst() {
    Job.Builder early = story.schedule("a", "p", 1000);
    Job.Builder late = story.schedule("b", "q", 5000);
    story.at(6000);
    story.deliver(late, 1);
    story.deliver(early, 2);
    rejects(Checker.PASSED_OVER, "job a");
  }

  @Test
  void aRepeatedPollReturnsTheLeasesThatHold() {
    var poll = Story.poll().setRequestId("r");
    Delivery lease = story.lease(story.schedule("a", "p", 0), 1);
    story.answered(poll, ReceiveResponse.newBuilder().addDeliveries(lease));
    story.at(5000);
    story.answered(poll, ReceiveResponse.newBuilder());
    accepts(Checker.REQUEST_ID);
    story.at(500);
    story.answered(poll, ReceiveResponse.newBuilder());
    rejects(Checker.REQUEST_ID, "although its lease held");
  }

  @Test
  void aJobThatDiesWithoutReachingAnyoneIsLost() {
    story.drained(story.schedule("a", "p", 0).setState(JobState.JOB_STATE_DEAD).setAttempts(20));
    rejects(Checker.LOST, "job a");
  }

  @ParameterizedTest
  @EnumSource(
      names = {
        "INTERNAL",
        "UNKNOWN",
        "INVALID_ARGUMENT",
        "RESOURCE_EXHAUSTED",
        "NOT_FOUND",
        "FAILED_PRECONDITION"
      })
  void aValidCallIsNotRefusedWithoutCause(Status.Code code) {
    story.unknown(Story.request("a", "p", 0));
    accepts(Checker.ERRORS);
    story.failed(Story.request("b", "q", 0), code);
    rejects(Checker.ERRORS, code.name());
  }

  @Test
  void aResetConnectionMayEndInUnknownButNotInInternal() {
    story.faults.add(new FaultSpan("resets", 0, 1_000_000, true, "seen"));
    story.failed(Story.poll(), Status.Code.UNKNOWN);
    accepts(Checker.ERRORS);
    story.failed(Story.poll(), Status.Code.INTERNAL);
    rejects(Checker.ERRORS, "INTERNAL");
  }

  @Test
  void aLoneFailoverHasATighterBound() {
    story.ack(story.deliver(story.schedule("before", "p", 0), 1));
    story.faults.add(new FaultSpan("kill-leader", 100_000, 1_000_000, true, "died"));
    story.at(20_000);
    story.work();
    story.ack(story.deliver(story.schedule("after", "q", 0), 2));
    story.drained();
    rejects(Checker.LIVENESS, "the failover after kill-leader");
  }

  @Test
  void theWorkerMustResumeToo() {
    story.work();
    story.faults.add(new FaultSpan("bridge", 0, 1_000_000, true, "seen"));
    story.at(2000);
    story.ack(story.deliver(story.schedule("after", "q", 0), 1));
    story.drained();
    rejects(Checker.LIVENESS, "the worker");
    story.work();
    accepts(Checker.LIVENESS);
  }

  @Test
  void aLongRoundMustShowEachPartOfTheContract() {
    story.faults.add(new FaultSpan("bridge", 0, 1, true, "seen"));
    for (int i = 0; i < 5000; i++) {
      story.answered(Story.poll(), ReceiveResponse.newBuilder());
    }
    rejects(Checker.COVERAGE, "the round had no ");
  }

  @Test
  void aRoundMustShowEnough() {
    for (int i = 0; i < 100; i++) {
      story.schedule("id" + i, "p" + i, 0);
    }
    rejects(Checker.COVERAGE, "no fault");
    story.faults.add(new FaultSpan("bridge", 0, 1, false, "waited in vain"));
    rejects(Checker.COVERAGE, "did not bite");
    story.faults.set(0, new FaultSpan("bridge", 0, 1, true, "seen"));
    accepts(Checker.COVERAGE);
    for (int i = 0; i < 20; i++) {
      story.unknown(Story.poll());
    }
    rejects(Checker.COVERAGE, "no Receive call succeeded");
    for (int i = 0; i < 100; i++) {
      story.unknown(Story.poll());
    }
    assertThat(story.violations(Checker.COVERAGE)).contains("only 100 of 220 calls succeeded");
  }
}
