package io.belfry.node.dispatch;

import static io.belfry.node.dispatch.Commands.cancel;
import static io.belfry.node.dispatch.Commands.ids;
import static io.belfry.node.dispatch.Commands.job;
import static io.belfry.node.dispatch.Commands.schedule;
import static io.belfry.node.dispatch.Commands.update;
import static io.belfry.v1.CancelResponse.Outcome.OUTCOME_CANCELLED;
import static io.belfry.v1.JobState.JOB_STATE_LEASED;
import static io.belfry.v1.JobState.JOB_STATE_READY;
import static io.belfry.v1.JobState.JOB_STATE_SCHEDULED;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.belfry.node.engine.JobEvent;
import io.belfry.node.engine.LeaseLimits;
import io.belfry.node.model.Body;
import io.belfry.node.model.Command;
import io.belfry.node.model.DeleteQueue;
import io.belfry.node.model.Entry;
import io.belfry.node.model.Nack;
import io.belfry.node.model.Policy;
import io.belfry.node.model.Reply;
import io.belfry.node.model.Rule;
import io.belfry.node.model.SweepRequests;
import io.belfry.node.raft.ConsensusException;
import io.belfry.v1.Delivery;
import io.belfry.v1.JobState;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each test begins with one job, which is due in ten milliseconds. */
class ReservationsTest {
  private Rig rig;

  @BeforeEach
  void open(@TempDir Path directory) {
    rig = new Rig(directory, 4 << 20, 400);
    rig.pass(Rig.GRACE_MS);
    rig.commit(schedule("q", job("a", 10)));
  }

  @AfterEach
  void close() {
    rig.close();
  }

  @Test
  void aJobIsHandedOverAtItsTimeWithoutTheLogAndWithAWholeLease() {
    Rig.Answer answer = reserve("r");
    tick(9);
    assertThat(answer.deliveries).isNull();
    tick(1);

    Delivery delivery = answer.deliveries.get(0);
    assertThat(delivery.getLeaseEndTime())
        .isEqualTo(
            delivery.getJob().getDueTime().toBuilder()
                .setSeconds(delivery.getJob().getDueTime().getSeconds() + 30)
                .build());
  }

  @Test
  void onlyJobsWithinTheSpreadShareAReservation() {
    rig.commit(schedule("q", job("b", 10 + Reservations.SPREAD_MS)));
    rig.commit(schedule("q", job("c", 11 + Reservations.SPREAD_MS)));
    Rig.Answer first = reserve("r");
    Rig.Answer second = reserve("s");

    tick(9 + Reservations.SPREAD_MS);
    assertThat(first.deliveries).isNull();
    tick(1);
    assertThat(ids(first.deliveries)).containsExactly("a", "b");
    assertThat(second.deliveries).isNull();
    tick(1);
    assertThat(ids(second.deliveries)).containsExactly("c");
  }

  @Test
  void nothingIsReservedForAPollThatHasNoRequestIdOrWillNotWaitSoLong() {
    Rig.Answer brief = rig.poll(new Poll("q", 1, 8, 0, "r"));
    assertThat(rig.proposals).isEmpty();
    rig.pass(9);
    assertThat(brief.deliveries).isEmpty();

    Rig.Answer anonymous = poll("");
    assertThat(rig.proposals).isEmpty();
    rig.pass(1);
    assertThat(ids(anonymous.deliveries)).containsExactly("a");
  }

  @Test
  void aRetryARepeatingJobAndALargeOneAreLeasedOnlyOnceDue() {
    rig.pass(10);
    Nack.Builder nack = Nack.newBuilder().addClaims(Commands.claim(rig.receive("q", 1).get(0)));
    rig.commit(Commands.on("q").setNack(nack.setDelayMs(1)).build());
    rig.commit(schedule("q", job("series", 2).setRule(Rule.newBuilder().setFixedRateMs(1_000))));
    ByteString large = ByteString.copyFrom(new byte[(int) Offer.MAX_RESERVED_BYTES]);
    rig.commit(schedule("q", job("large", 3).setBody(Body.newBuilder().setPayload(large))));

    for (String id : List.of("a", "series", "large")) {
      Rig.Answer answer = poll("for " + id);
      assertThat(rig.proposals).isEmpty();
      rig.pass(1);
      assertThat(ids(answer.deliveries)).containsExactly(id);
    }
  }

  @Test
  void aClockThatIsMovedByHandReservesNothing() {
    rig.runs = false;
    rig.restart();
    poll("r");

    assertThat(rig.proposals).isEmpty();
  }

  @Test
  void aQueueHasABoundedNumberOfReservations() {
    for (int i = 0; i < 2 * Reservations.MAX_FOR_A_QUEUE; i++) {
      rig.commit(schedule("q", job("job-" + i, 10)));
      rig.poll(new Poll("q", 1, 1_000, 0, "r" + i));
    }

    assertThat(rig.proposals).hasSize(Reservations.MAX_FOR_A_QUEUE);
  }

  @Test
  void aCancelWinsEvenIfItCommitsOnlyAfterTheDueTime() {
    Rig.Answer answer = reserve("r");
    tick(9);
    Entry onItsWay = rig.stamp(cancel("q", "a"));
    rig.nowMs += 5;
    rig.elapsedMs += 5;
    rig.dispatcher.advance();

    assertThat(rig.apply(onItsWay).getCancel().getResults(0).getOutcome())
        .isEqualTo(OUTCOME_CANCELLED);
    rig.settle();
    assertThat(answer.deliveries).isNull();
  }

  @Test
  void aWithdrawalIsRepeatedIfItsEntryFails() {
    reserve("r");
    var unused = rig.stamp(cancel("q", "a"));

    assertThat(rig.commit(cancel("q", "a")).getCancel().getResults(0).getOutcome())
        .isEqualTo(OUTCOME_CANCELLED);
  }

  @Test
  void aWithdrawnPollGetsTheOtherJobsUnderItsRequestIdAndTheQueueRests() {
    rig.commit(schedule("q", job("b", 10)));
    Rig.Answer answer = reserve("r");
    SweepRequests nextGeneration = SweepRequests.getDefaultInstance();
    rig.commit(Command.newBuilder().setSweepRequests(nextGeneration).build());
    rig.commit(cancel("q", "a"));
    rig.settle();
    assertThat(stateOf("b")).isEqualTo(JOB_STATE_SCHEDULED);

    rig.pass(10);
    assertThat(ids(answer.deliveries)).containsExactly("b");
    assertThat(answer.deliveries.get(0).getJob().getAttempts()).isEqualTo(1);

    rig.pass(Reservations.REST_MS);
    rig.commit(schedule("q", job("c", 10)));
    reserve("s");
  }

  @Test
  void aLateWithdrawalLeavesALaterReservationOfItsRequestIdAlone() {
    Rig.Answer answer = reserve("r");
    Command withdrawal = rig.stamp(cancel("q", "a")).getCommands(0);
    rig.commit(withdrawal);
    rig.settle();
    rig.elapsedMs += Reservations.REST_MS;
    rig.settle();
    rig.commit(schedule("q", job("b", 15)));
    rig.settle();
    tick(10);
    assertThat(ids(answer.deliveries)).containsExactly("a");

    rig.commit(withdrawal);

    assertThat(stateOf("a")).isEqualTo(JOB_STATE_LEASED);
  }

  @Test
  void aLaterJobIsNotLeasedPastAReservationThatIsThenWithdrawn() {
    rig.commit(schedule("q", job("b", 15)));
    Rig.Answer first = poll("r");
    rig.nowMs += 15;
    rig.elapsedMs += 15;
    Rig.Answer second = poll("s");
    Rig.Answer anonymous = poll("");
    rig.dispatcher.abandon(first);
    rig.settle();

    assertThat(ids(anonymous.deliveries)).containsExactly("a", "b");
    assertThat(second.deliveries).isNull();
  }

  @Test
  void aPollWithNoWaitFindsADueJobHoweverSlowAWithdrawalIs() {
    rig.dispatcher.abandon(reserve("r"));
    rig.commit(schedule("q", job("now", 0)));
    Rig.Answer brief = rig.poll(new Poll("q", 1, 0, 0, "s"));
    for (int second = 0; second < 3; second++) {
      rig.elapsedMs += 1_000;
      rig.dispatcher.advance();
    }
    rig.settle();

    assertThat(ids(brief.deliveries)).containsExactly("now");
  }

  @Test
  void aReservationThatCommitsAfterItsOwnEndCostsNoAttempt() {
    Rig.Answer answer = rig.poll(new Poll("q", 1, 60_000, 100, "r"));
    Rig.Proposal lease = rig.proposals.remove();
    Reply reply = rig.commit(lease.command());
    rig.pass(200);
    lease.onReply().accept(reply);
    rig.settle();

    assertThat(answer.deliveries.get(0).getJob().getAttempts()).isEqualTo(1);
  }

  @Test
  void aJobThatIsDueSoonerComesFirst() {
    Rig.Answer answer = reserve("r");
    rig.commit(schedule("q", job("sooner", 0)));
    rig.settle();

    assertThat(ids(answer.deliveries)).containsExactly("sooner");
  }

  @Test
  void aConsumerThatHangsUpLeavesNoLeaseBehind() {
    rig.dispatcher.abandon(reserve("r"));
    rig.pass(10);

    assertThat(stateOf("a")).isEqualTo(JOB_STATE_READY);
  }

  @Test
  void aPauseAndADeletionMeetNoLease() {
    Rig.Answer answer = reserve("r");
    Command pause = update("q", Policy.newBuilder().setPaused(true));
    assertThat(rig.commit(pause).getUpdateQueue().getQueue().getLeased()).isZero();
    rig.pass(Reservations.REST_MS);
    assertThat(answer.deliveries).isNull();

    rig.commit(schedule("gone", job("b", 10)));
    Rig.Answer other = rig.poll(new Poll("gone", 1, 1_000, 0, "r"));
    rig.settle();
    rig.commit(Commands.on("gone").setDeleteQueue(DeleteQueue.newBuilder().setForce(true)).build());
    rig.pass(10);
    assertThat(other.deliveries).isNull();
  }

  @Test
  void aLimitThatCommitsJustBeforeAReservationWithdrawsIt() {
    poll("r");
    rig.commit(update("q", Policy.newBuilder().setMaxRate(0.001)));
    rig.settle();
    rig.pass(10);

    assertThat(stateOf("a")).isEqualTo(JOB_STATE_READY);
  }

  @Test
  void aReadThatWouldSeeAReservationWaitsAndNoOtherIsMadeMeanwhile() {
    rig.commit(schedule("q", job("b", 15)));
    reserve("r");
    List<Object> own = rig.read(new Scope.OneJob("q", "a"), reads -> stateOf("a"));
    List<Object> all = rig.read(Scope.all(), reads -> reads.queue("q").orElseThrow().getLeased());
    poll("s");

    assertThat(rig.read(new Scope.OneJob("q", "b"), reads -> stateOf("b")))
        .containsExactly(JOB_STATE_SCHEDULED);
    assertThat(rig.read(new Scope.OneQueue("other"), reads -> "read")).containsExactly("read");
    rig.pass(9);
    assertThat(own).isEmpty();
    assertThat(all).isEmpty();
    rig.pass(1);
    assertThat(own).containsExactly(JOB_STATE_LEASED);
    assertThat(all).containsExactly(1L);
  }

  @Test
  void onlyThePageOfQueuesThatHasAReservationWaits() {
    for (String queue : List.of("o", "p", "r")) {
      rig.commit(update(queue, Policy.newBuilder()));
    }
    reserve("r");

    assertThat(rig.read(new Scope.Page("", 2), reads -> "read")).containsExactly("read");
    assertThat(rig.read(new Scope.Page("q", 2), reads -> "read")).containsExactly("read");
    List<Object> held = rig.read(new Scope.Page("o", 2), reads -> "read");
    assertThat(held).isEmpty();
    rig.pass(10);
    assertThat(held).containsExactly("read");
  }

  @Test
  void aJobThatIsAboutToBeDueIsNotCountedAsReady() {
    rig.commit(schedule("q", job("b", 11)));
    rig.commit(schedule("q", job("c", 11)));
    rig.pass(9);

    for (long ready : List.of(0, 1, 3)) {
      assertThat(rig.dispatcher.reads().queue("q").orElseThrow().getReady()).isEqualTo(ready);
      rig.pass(1);
    }
  }

  @Test
  void eachJobIsCountedOnceAsReservedAndAsWithdrawnAndAPlainLeaseIsNot() {
    rig.commit(schedule("q", job("b", 10)));
    Rig.Answer answer = reserve("r");
    rig.commit(cancel("q", "a"));
    rig.commit(cancel("q", "a"));
    rig.pass(10);

    assertThat(ids(answer.deliveries)).containsExactly("b");
    assertThat(rig.events.count(JobEvent.RESERVED)).isEqualTo(2);
    assertThat(rig.events.count(JobEvent.WITHDRAWN)).isEqualTo(2);
  }

  enum Ending {
    HANDOVER,
    CANCEL,
    HANG_UP,
    FAILED_LEASE,
    FAILED_WITHDRAWAL,
    STEP_DOWN
  }

  /** The jobs are together larger than all the room for replies, without which none is offered. */
  @ParameterizedTest
  @EnumSource
  void aReservationGivesBackItsRoomHoweverItEnds(Ending ending) {
    Body.Builder body = Body.newBuilder().setPayload(ByteString.copyFrom(new byte[1_000_000]));
    for (long bytes = 0; bytes < 5 * LeaseLimits.REPLY_BYTES; bytes += 1_000_000) {
      String queue = "q" + bytes;
      rig.commit(schedule(queue, job("large", 10).setBody(body)));
      Rig.Answer answer = rig.poll(new Poll(queue, 1, 60_000, 3_600_000, "r"));
      assertThat(rig.proposals.element().command().getLease().getReservation()).isPositive();
      end(ending, queue, answer);
      rig.pass(2 * LeaseLimits.MAX_AHEAD_MS);
    }
  }

  private void end(Ending ending, String queue, Rig.Answer answer) {
    if (ending == Ending.FAILED_LEASE) {
      rig.failProposals();
    }
    rig.settle();
    switch (ending) {
      case HANDOVER, FAILED_LEASE -> {}
      case CANCEL -> rig.commit(cancel(queue, "large"));
      case HANG_UP -> rig.dispatcher.abandon(answer);
      case FAILED_WITHDRAWAL -> {
        rig.dispatcher.abandon(answer);
        rig.failProposals();
      }
      case STEP_DOWN -> {
        rig.dispatcher.follow();
        rig.dispatcher.lead();
      }
    }
  }

  @Test
  void aPollIsNotToldThatNothingIsDueWhileADueJobMayComeBack() {
    rig.commit(schedule("q", job("b", 12)));
    Rig.Answer reserved = reserve("r");
    tick(10);
    Rig.Answer brief = rig.poll(new Poll("q", 1, 0, 0, ""));
    assertThat(brief.deliveries).isNull();

    rig.dispatcher.abandon(reserved);
    rig.settle();

    assertThat(ids(brief.deliveries)).containsExactly("a");
  }

  @Test
  void aStepOfTheClockEitherWayHandsNothingOver() {
    Rig.Answer answer = reserve("r");
    rig.nowMs += 60_000;
    rig.dispatcher.advance();
    assertThat(answer.deliveries).isNull();
    assertThat(rig.proposals.element().command().hasWithdraw()).isTrue();
    rig.settle();
    rig.pass(Reservations.REST_MS);
    assertThat(ids(answer.deliveries)).containsExactly("a");

    rig.commit(schedule("q", job("b", 10)));
    Rig.Answer next = reserve("s");
    rig.nowMs -= 5_000;
    rig.settle();
    rig.pass(5_009);
    assertThat(next.deliveries).isNull();
    rig.pass(1);
    assertThat(ids(next.deliveries)).containsExactly("b");
  }

  @Test
  void aWithdrawalOutlastsTheRefusalsThatFollowAStepBackOfTheClock() {
    Rig.Answer answer = reserve("r");
    rig.nowMs -= 5_000;
    passWithTheLogClosed(1_000);
    assertThat(answer.failure).isNull();

    rig.pass(LeaseLimits.MAX_AHEAD_MS);
    assertThat(stateOf("a")).isEqualTo(JOB_STATE_SCHEDULED);
    rig.pass(4_009 - LeaseLimits.MAX_AHEAD_MS);
    assertThat(answer.deliveries).isNull();
    rig.pass(1);
    assertThat(ids(answer.deliveries)).containsExactly("a");
  }

  @Test
  void aLogThatStaysClosedAfterAStepBackDoesNotHoldReadsForEver() {
    Rig.Answer answer = reserve("r");
    rig.nowMs -= 3_600_000;
    List<Object> read = rig.read(Scope.all(), reads -> "read");
    passWithTheLogClosed(Reservations.CLOCK_PATIENCE_MS + 2 * LeaseLimits.MAX_AHEAD_MS);

    assertUnknown(answer);
    assertThat(read).containsExactly("read");
  }

  @Test
  void oneCommandWithdrawsAllOfAQueuesReservations() {
    rig.commit(schedule("q", job("b", 15)));
    Rig.Answer first = reserve("r");
    reserve("s");
    rig.dispatcher.abandon(first);

    assertThat(rig.proposals)
        .singleElement()
        .matches(only -> only.command().getWithdraw().getItemsCount() == 2);
  }

  @Test
  void aPollWithNoWaitFindsADueJobOnceAFailedWithdrawalIsGivenUp() {
    rig.dispatcher.abandon(reserve("r"));
    rig.failProposals();
    rig.commit(schedule("q", job("due", 0)));
    Rig.Answer answer = rig.poll(new Poll("q", 1, 0, 0, "s"));
    rig.pass(LeaseLimits.MAX_AHEAD_MS - 2);
    rig.pass(2);

    assertThat(ids(answer.deliveries)).containsExactly("due");
  }

  @Test
  void aReplicaLeasesNoJobThatIsFurtherAheadThanTheFormatAllows() {
    poll("r");
    Command lease = rig.proposals.remove().command();
    rig.nowMs -= LeaseLimits.MAX_AHEAD_MS - 9;

    assertThat(rig.commit(lease).getLeased().getIds()).isEmpty();
  }

  @Test
  void aReservationThatCannotBeWithdrawnIsLeftToARepeatOnceItHasBegun() {
    Rig.Answer answer = reserve("r");
    rig.commit(schedule("q", job("sooner", 5)));
    rig.failProposals();
    rig.pass(9);
    assertThat(answer.failure).isNull();
    rig.pass(LeaseLimits.MAX_AHEAD_MS - 9);
    assertUnknown(answer);

    Rig.Answer repeat = poll("r");
    rig.settle();
    assertThat(ids(repeat.deliveries)).containsExactly("a");
  }

  @Test
  void theNextLeaderWaitsForAReservationToBeginAndGivesItToARepeat() {
    Rig.Answer answer = reserve("r");
    List<Object> read = rig.read(Scope.all(), reads -> "read");
    rig.dispatcher.follow();
    assertUnknown(answer);
    assertThat(read).singleElement().asString().contains("does not lead");

    assertThat(rig.read(Scope.all(), reads -> "read"))
        .singleElement()
        .isInstanceOf(Throwable.class);

    assertThat(rig.dispatcher.nanosUntilLeadable()).isEqualTo(10_000_000);
    rig.pass(10);
    assertThat(rig.dispatcher.nanosUntilLeadable()).isZero();
    rig.dispatcher.lead();
    Rig.Answer repeat = poll("r");
    rig.settle();
    assertThat(ids(repeat.deliveries)).containsExactly("a");
  }

  private static void assertUnknown(Rig.Answer answer) {
    assertThat(answer.failure)
        .isInstanceOfSatisfying(
            ConsensusException.class,
            failure -> assertThat(failure.reason()).isEqualTo(ConsensusException.Reason.UNKNOWN));
  }

  private Rig.Answer poll(String requestId) {
    return rig.poll(new Poll("q", 10, 60_000, 0, requestId));
  }

  private Rig.Answer reserve(String requestId) {
    Rig.Answer answer = poll(requestId);
    assertThat(rig.proposals.element().command().getLease().getReservation()).isPositive();
    rig.settle();
    assertThat(answer.deliveries).isNull();
    return answer;
  }

  /** Lets time pass in which the leader must need nothing of the log. */
  private void tick(long ms) {
    rig.nowMs += ms;
    rig.elapsedMs += ms;
    rig.dispatcher.advance();
    assertThat(rig.proposals).isEmpty();
  }

  private void passWithTheLogClosed(long ms) {
    for (long passed = 0; passed < ms; passed++) {
      rig.nowMs++;
      rig.elapsedMs++;
      rig.dispatcher.advance();
      rig.failProposals();
    }
  }

  private JobState stateOf(String id) {
    return rig.dispatcher.reads().job("q", id).orElseThrow().getState();
  }
}
