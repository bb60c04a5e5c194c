package io.belfry.node.dispatch;

import static io.belfry.node.dispatch.Commands.ack;
import static io.belfry.node.dispatch.Commands.ids;
import static io.belfry.node.dispatch.Commands.job;
import static io.belfry.node.dispatch.Commands.schedule;
import static io.belfry.node.dispatch.Commands.update;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.belfry.node.model.Body;
import io.belfry.node.model.Command;
import io.belfry.node.model.Nack;
import io.belfry.node.model.Policy;
import io.belfry.node.model.Rule;
import io.belfry.node.model.Schedule;
import io.belfry.v1.Delivery;
import io.belfry.v1.JobState;
import io.belfry.v1.ScheduleResponse;
import io.belfry.v1.ScheduleResponse.Outcome;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The races and clock steps that a test against a cluster cannot arrange. */
class DispatcherTest {
  private static final long YEAR_MS = Duration.ofDays(365).toMillis();
  private static final int MAX_TIMERS = 400;

  private Rig rig;

  @BeforeEach
  void open(@TempDir Path directory) {
    rig = new Rig(directory, 1 << 20, MAX_TIMERS);
    rig.pass(Rig.GRACE_MS);
  }

  @AfterEach
  void close() {
    rig.close();
  }

  @Test
  void aTimerIsProposedOnceWhileItsEntryIsOnItsWay() {
    rig.commit(schedule("q", job("a", 0)));
    rig.poll(new Poll("q", 1, 1_000, 0, ""));
    rig.poll(new Poll("q", 1, 1_000, 0, ""));
    rig.nowMs += 50;
    rig.dispatcher.advance();

    assertThat(rig.proposals).hasSize(1);
  }

  @Test
  void aLeaseIsExpectedOnlyWhileAConsumerOfItsQueueWaitsForIt() {
    rig.commit(schedule("q", job("a", 3)));
    rig.commit(schedule("q", job("b", 4)));
    rig.poll(new Poll("other", 1, 1_000, 0, ""));
    rig.pass(1);
    assertThat(rig.dispatcher.nanosToNextLease()).isEmpty();

    rig.poll(new Poll("q", 1, 1_000, 0, ""));
    assertThat(rig.dispatcher.nanosToNextLease()).hasValue(2_000_000);
    rig.pass(2);
    assertThat(rig.dispatcher.nanosToNextLease()).isEmpty();

    rig.poll(new Poll("q", 1, 1_000, 0, ""));
    assertThat(rig.dispatcher.nanosToNextLease()).hasValue(1_000_000);
    rig.commit(update("q", Policy.newBuilder().setMaxLeased(1)));
    assertThat(rig.dispatcher.nanosToNextLease()).isEmpty();
  }

  @Test
  void roomIsAwaitedOnlyWhileAFullCacheHasAConsumerWhoIsAboutOnTime(@TempDir Path elsewhere) {
    try (Rig small = new Rig(elsewhere, 1 << 20, 10_000)) {
      small.poll(new Poll("q", 1, 20_000, 0, ""));
      int fitting = 0;
      while (!small.dispatcher.awaitsRoom() && fitting < 10_000) {
        small.commit(schedule("q", job("job-" + fitting++, 500)));
      }
      assertThat(fitting).isBetween(2_000, 5_000);

      small.nowMs -= 501;
      assertThat(small.dispatcher.awaitsRoom()).as("over a second ahead").isFalse();
      small.nowMs += 2_001;
      assertThat(small.dispatcher.awaitsRoom()).isTrue();
      small.nowMs += 1;
      assertThat(small.dispatcher.awaitsRoom()).as("over a second behind").isFalse();

      small.nowMs -= 1;
      small.dispatcher.follow();
      assertThat(small.dispatcher.awaitsRoom()).as("on a follower").isFalse();
    }
  }

  @Test
  void roomIsNotAwaitedFromTheConsumersOfAnotherQueue(@TempDir Path elsewhere) {
    try (Rig small = new Rig(elsewhere, 1 << 20, 10_000)) {
      small.poll(new Poll("other", 1, 20_000, 0, ""));
      for (int i = 0; i < 5_000; i++) {
        small.commit(schedule("q", job("job-" + i, 500)));
        assertThat(small.dispatcher.awaitsRoom()).isFalse();
      }
    }
  }

  @Test
  void aFarJobsLeaseIsNotExpectedYet() {
    rig.commit(schedule("q", job("a", 1_000)));
    rig.poll(new Poll("q", 1, 5_000, 0, ""));
    assertThat(rig.dispatcher.nanosToNextLease()).isEmpty();

    rig.pass(999);
    assertThat(rig.dispatcher.nanosToNextLease()).hasValue(1_000_000);
  }

  @Test
  void aRepeatThatArrivesBeforeTheFirstPollCommitsGetsItsLeases() {
    rig.commit(schedule("q", job("a", 0)));
    Rig.Answer first = rig.poll(new Poll("q", 1, 1_000, 0, "r"));
    Rig.Answer repeat = rig.poll(new Poll("q", 1, 0, 0, "r"));
    rig.settle();

    assertThat(repeat.deliveries).hasSize(1).isEqualTo(first.deliveries);
  }

  @Test
  void aRepeatAfterARestartGetsEachLeaseThoughOneCandidateWasPassedOver() {
    List.of("a b", "gone", "订单,7", "z\u2028\uD83D\uDD14")
        .forEach(id -> rig.commit(schedule("q", job(id, 0))));
    Rig.Answer first = rig.poll(new Poll("q", 10, 1_000, 0, "r"));
    rig.commit(Commands.cancel("q", "gone"));
    rig.settle();
    rig.beginSnapshot();
    rig.finishSnapshot();
    rig.restart();
    Rig.Answer repeat = rig.poll(new Poll("q", 10, 0, 0, "r"));
    rig.settle();

    assertThat(repeat.deliveries).hasSize(3).isEqualTo(first.deliveries);
  }

  @Test
  void twoWaitingTriesOfOnePollGetTheSameLease() {
    Rig.Answer first = rig.poll(new Poll("q", 1, 1_000, 0, "r"));
    Rig.Answer repeat = rig.poll(new Poll("q", 1, 1_000, 0, "r"));
    List.of("a", "b").forEach(id -> rig.commit(schedule("q", job(id, 0))));
    rig.settle();

    assertThat(repeat.deliveries).hasSize(1).isEqualTo(first.deliveries);
    assertThat(stateOf("b")).isEqualTo(JobState.JOB_STATE_READY);
  }

  @Test
  void anEmptyAnswerToARepeatEndsTheFirstTryToo() {
    rig.poll(new Poll("q", 1, 60_000, 0, "r"));
    assertThat(rig.poll(new Poll("q", 1, 0, 0, "r")).deliveries).isEmpty();
    rig.commit(schedule("q", job("a", 0)));
    rig.settle();

    assertThat(stateOf("a")).isEqualTo(JobState.JOB_STATE_READY);
  }

  @Test
  void anAbandonedPollLeasesNothing() {
    rig.dispatcher.abandon(rig.poll(new Poll("q", 1, 60_000, 0, "")));
    rig.commit(schedule("q", job("a", 0)));
    rig.settle();

    assertThat(stateOf("a")).isEqualTo(JobState.JOB_STATE_READY);
  }

  @Test
  void aDeposedLeaderFailsItsPolls() {
    Rig.Answer answer = rig.poll(new Poll("q", 1, 60_000, 0, ""));
    rig.dispatcher.follow();

    assertThat(answer.failure).hasMessageContaining("does not lead");
  }

  @Test
  void aNewLeaderGivesHoldersTwoSeconds() {
    rig.commit(schedule("q", job("a", 0)));
    rig.receive("q", 1);
    rig.nowMs += 60_000;
    rig.restart();

    rig.pass(Rig.GRACE_MS - 1);
    assertThat(stateOf("a")).isEqualTo(JobState.JOB_STATE_LEASED);
    rig.pass(1);
    assertThat(stateOf("a")).isEqualTo(JobState.JOB_STATE_READY);
  }

  @Test
  void aFailedExpiryIsProposedAgain() {
    rig.commit(schedule("q", job("a", 0)));
    rig.receive("q", 1);
    rig.nowMs += 30_000;
    rig.dispatcher.advance();
    assertThat(rig.proposals).hasSize(1);
    rig.failProposals();

    rig.pass(100);
    assertThat(stateOf("a")).isEqualTo(JobState.JOB_STATE_READY);
  }

  @Test
  void aBacklogWithNoConsumerHoldsOnePageAndDelaysNoOtherQueue() {
    for (int i = 0; i < 5_000; i++) {
      rig.commit(schedule("backlog", job("b" + i, 0)));
      rig.dispatcher.advance();
    }
    assertThat(rig.dispatcher.timers()).isLessThanOrEqualTo(MAX_TIMERS / 4);

    rig.commit(schedule("q", job("a", 130)));
    Rig.Answer answer = rig.poll(new Poll("q", 1, 1_000, 0, ""));
    rig.pass(129);
    assertThat(answer.deliveries).isNull();
    rig.pass(1);
    assertThat(ids(answer.deliveries)).containsExactly("a");
  }

  @Test
  void aClockStepDoesNotMakeARequestIdExpire() {
    Command command = schedule("q", job("a", 0)).toBuilder().setRequestId("r").build();
    rig.pass(309_000 - Rig.GRACE_MS); // Just before a generation closes, the worst moment.
    rig.commit(command);

    rig.nowMs += YEAR_MS;
    for (int second = 0; second < 300; second++) {
      rig.pass(1_000);
    }
    assertThat(outcomeOf(command)).isEqualTo(Outcome.OUTCOME_CREATED);
    rig.pass(20_000);
    assertThat(outcomeOf(command)).isEqualTo(Outcome.OUTCOME_EXISTS);
  }

  @Test
  void aFinishedIdLastsItsRetentionAndAtMostHalfAsLongAgain() {
    rig.commit(update("q", Policy.newBuilder().setRetentionMs(10_000)));
    for (int second = 0; second < 40; second++) {
      finish("j" + second);
      rig.pass(1_000);
      assertThat(rig.dispatcher.reads().job("q", "j" + Math.max(0, second - 9))).isPresent();
      assertThat(rig.dispatcher.reads().job("q", "j" + (second - 14))).isEmpty();
    }
  }

  @Test
  void idsFinishedUnderAClockThatWasAYearAheadAreStillForgotten() {
    rig.commit(update("q", Policy.newBuilder().setRetentionMs(10_000)));
    rig.nowMs += YEAR_MS;
    finish("a");
    rig.settle();
    rig.nowMs -= YEAR_MS;

    rig.pass(1);
    assertThat(stateOf("a")).isEqualTo(JobState.JOB_STATE_CANCELLED);
    rig.pass(10_001);
    assertThat(rig.dispatcher.reads().job("q", "a")).isEmpty();
  }

  @Test
  void aCronRetryOvertakenOnItsWayToTheLogDoesNotRepeatAnOccurrence() {
    rig.commit(schedule("q", job("a", 0).setRule(Rule.newBuilder().setCron("* * * * * *"))));
    Delivery first = rig.receive("q", 1).get(0);
    Nack.Builder nack = Nack.newBuilder().addClaims(Commands.claim(first)).setDelayMs(999);
    rig.commit(Commands.on("q").setNack(nack).build());
    rig.pass(999);

    Rig.Answer answer = rig.poll(new Poll("q", 1, 0, 0, ""));
    rig.pass(1);
    Delivery second = answer.deliveries.get(0);
    rig.commit(ack(second));

    assertThat(second.getJob().getAttempts()).isEqualTo(1);
    assertThat(second.getJob().getOccurrenceTime().getSeconds()).isEqualTo(rig.nowMs / 1000);
    assertThat(rig.receive("q", 1)).isEmpty();
  }

  @Test
  void leasesOnTheirWayCountAgainstMaxLeased() {
    rig.commit(update("q", Policy.newBuilder().setMaxLeased(2)));
    List.of("a", "b", "c").forEach(id -> rig.commit(schedule("q", job(id, 0))));
    Rig.Answer first = rig.poll(new Poll("q", 5, 1_000, 0, ""));
    Rig.Answer second = rig.poll(new Poll("q", 5, 1_000, 0, ""));
    assertThat(rig.proposals).hasSize(1);
    rig.settle();

    rig.commit(ack(first.deliveries.get(0)));
    rig.settle();
    assertThat(ids(second.deliveries)).containsExactly("c");
  }

  @Test
  void largeJobsAreReadForAFewPollsAtATimeAndHoldUpNoSmallOne() {
    List<Rig.Answer> answers = new ArrayList<>();
    for (int i = 0; i < 40; i++) {
      rig.commit(schedule("large", megabyteJob("j" + i)));
      answers.add(rig.poll(new Poll("large", 1, 60_000, 0, "")));
    }
    assertThat(rig.proposals).hasSize(16);
    rig.consumersKeepUp = false;
    rig.pass(10);
    assertThat(answers).filteredOn(answer -> answer.deliveries != null).hasSize(16);
    rig.commit(schedule("q", job("small", 0)));
    assertThat(ids(rig.receive("q", 1))).containsExactly("small");

    rig.consumersKeepUp = true;
    rig.pass(10);
    assertThat(answers).filteredOn(answer -> answer.deliveries != null).hasSize(32);
    rig.pass(2);
    assertThat(answers).allMatch(answer -> answer.deliveries.size() == 1);
  }

  @Test
  void repliesKeepTheirRoomUntilTheTurnThatHandsThemOverHasEnded() {
    for (int i = 0; i < 40; i++) {
      rig.commit(schedule("large", megabyteJob("j" + i)));
      rig.poll(new Poll("large", 1, 60_000, 0, ""));
    }
    while (!rig.proposals.isEmpty()) {
      Rig.Proposal lease = rig.proposals.remove();
      lease.onReply().accept(rig.commit(lease.command()));
    }

    rig.dispatcher.advance();

    assertThat(rig.proposals).isEmpty();
  }

  private static Schedule.Item.Builder megabyteJob(String id) {
    return job(id, 0).setBody(Body.newBuilder().setPayload(ByteString.copyFrom(new byte[1 << 20])));
  }

  @Test
  void aPollWithNoWaitOutstaysABriefLackOfRoom() {
    rig.commit(schedule("q", megabyteJob("a")));
    rig.consumersKeepUp = false;
    Rig.Answer answer = rig.poll(new Poll("q", 1, 0, 0, ""));
    rig.pass(10);
    rig.consumersKeepUp = true;
    rig.pass(10);

    assertThat(ids(answer.deliveries)).containsExactly("a");
  }

  @Test
  void aMinBackoffAboveTheCapIsRefusedAndCreatesNothing() {
    Policy.Builder change = Policy.newBuilder().setMinBackoffMs(3_600_001);

    assertThat(rig.commit(update("q", change)).getRefusal().getMessage()).contains("max_backoff");
    assertThat(rig.dispatcher.reads().queue("q")).isEmpty();
  }

  @Test
  void anUnknownCommandIsNeverSkipped() {
    assertThatThrownBy(() -> rig.commit(Commands.on("q").build()))
        .hasMessageContaining("does not know");
  }

  private void finish(String id) {
    rig.commit(schedule("q", job(id, 0)));
    rig.commit(Commands.cancel("q", id));
  }

  private Outcome outcomeOf(Command schedule) {
    return ScheduleResponse.Outcome.forNumber(rig.commit(schedule).getSchedule().getOutcomes(0));
  }

  private JobState stateOf(String id) {
    return rig.dispatcher.reads().job("q", id).orElseThrow().getState();
  }
}
