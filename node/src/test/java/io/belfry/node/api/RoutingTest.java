package io.belfry.node.api;

import static io.belfry.node.api.ScriptedNode.next;
import static io.belfry.node.api.ScriptedNode.status;
import static io.belfry.node.raft.ConsensusException.Reason.CLOCK_UNTRUSTED;
import static io.belfry.node.raft.ConsensusException.Reason.NOT_LEADER;
import static io.belfry.node.raft.ConsensusException.Reason.OVERLOADED;
import static io.belfry.node.raft.ConsensusException.Reason.UNKNOWN;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.belfry.node.model.Command;
import io.belfry.node.model.EncodedDeliveries;
import io.belfry.node.model.Refusal;
import io.belfry.node.model.Reply;
import io.belfry.node.model.Scheduled;
import io.belfry.v1.GetJobRequest;
import io.belfry.v1.Job;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.ScheduleResponse;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.Status.Code;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A call's way to the leader, and what may be said of it when that goes wrong. */
class RoutingTest {
  private static final Reply STORED =
      Reply.newBuilder()
          .setSchedule(
              Scheduled.newBuilder()
                  .addOutcomes(1)
                  .addDueTimeStepsMs(0)
                  .addStates(1)
                  .addPreviousStates(0)
                  .addGeneratedIds("job"))
          .build();

  private ScriptedNode leader;
  private ScriptedNode follower;

  @BeforeEach
  void start() throws IOException {
    leader = new ScriptedNode("a", Api.Budget.DEFAULT);
    follower = new ScriptedNode("b", Api.Budget.DEFAULT);
    leader.lead();
    follower.follow(leader);
  }

  @AfterEach
  void stop() {
    follower.close();
    leader.close();
  }

  @Test
  void healthFollowsAProblemThatNobodyAnnounced() {
    var health = HealthGrpc.newBlockingStub(leader.channel);
    for (ServingStatus expected :
        List.of(ServingStatus.SERVING, ServingStatus.NOT_SERVING, ServingStatus.SERVING)) {
      leader.catchingUp = expected == ServingStatus.NOT_SERVING;
      await()
          .until(
              () -> health.check(HealthCheckRequest.getDefaultInstance()).getStatus() == expected);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void onlyAForwardedAnswerNamesTheLeader(boolean forwarded) throws Exception {
    AtomicReference<Metadata> headers = new AtomicReference<>();
    Future<ScheduleResponse> call =
        entry(forwarded)
            .stub()
            .withInterceptors(
                MetadataUtils.newCaptureMetadataInterceptor(headers, new AtomicReference<>()))
            .schedule(job(""));
    next(leader.proposals).answer().complete(STORED);

    assertThat(call.get().getId()).isEqualTo("job");
    assertThat(
            headers.get().get(Metadata.Key.of("belfry-leader", Metadata.ASCII_STRING_MARSHALLER)))
        .isEqualTo(forwarded ? "a:1" : null);
    assertThat(entry(forwarded).metrics.timer("api.calls.Schedule").getCount()).isOne();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWriteThatWasNotProposedIsTriedAgain(boolean forwarded) throws Exception {
    Future<?> call = entry(forwarded).stub().schedule(job(""));
    next(leader.proposals).fail(NOT_LEADER);
    next(leader.proposals).fail(CLOCK_UNTRUSTED);
    next(leader.proposals).answer().complete(STORED);
    assertThat(status(call)).isEqualTo(Status.OK);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anUnknownWriteIsTriedAgainOnlyWithARequestId(boolean forwarded) throws Exception {
    Future<?> bare = entry(forwarded).stub().schedule(job(""));
    next(leader.proposals).fail(UNKNOWN);
    assertThat(status(bare).getCode()).isEqualTo(Code.UNAVAILABLE);
    assertThat(leader.proposals).isEmpty();

    Future<?> repeatable = entry(forwarded).stub().schedule(job("r"));
    var first = next(leader.proposals);
    first.fail(UNKNOWN);
    var second = next(leader.proposals);
    second.answer().complete(STORED);
    assertThat(status(repeatable)).isEqualTo(Status.OK);
    assertThat(second.question()).isEqualTo(first.question());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRefusalAfterAnUnknownAttemptIsStillUnknown(boolean forwarded) throws Exception {
    Future<?> plain = entry(forwarded).stub().schedule(job("r1"));
    next(leader.proposals).fail(OVERLOADED);
    assertThat(status(plain).getCode()).isEqualTo(Code.RESOURCE_EXHAUSTED);

    Future<?> overloaded = entry(forwarded).stub().schedule(job("r2"));
    next(leader.proposals).fail(UNKNOWN);
    next(leader.proposals).fail(NOT_LEADER);
    next(leader.proposals).fail(OVERLOADED);
    assertThat(status(overloaded).getCode()).isEqualTo(Code.UNAVAILABLE);

    Future<?> invalid = entry(forwarded).stub().schedule(job("r3"));
    next(leader.proposals).fail(UNKNOWN);
    Refusal.Builder refusal = Refusal.newBuilder().setCode(Refusal.Code.CODE_INVALID_ARGUMENT);
    next(leader.proposals).answer().complete(Reply.newBuilder().setRefusal(refusal).build());
    assertThat(status(invalid).getCode()).isEqualTo(Code.UNAVAILABLE);
  }

  @Test
  void aReadIsAlwaysTriedAgain() throws Exception {
    Future<?> call =
        follower.stub().getJob(GetJobRequest.newBuilder().setQueue("q").setId("job").build());
    next(leader.reads).fail(UNKNOWN);
    next(leader.reads).answer().complete(Optional.of(Job.getDefaultInstance()));
    assertThat(status(call)).isEqualTo(Status.OK);
  }

  @Test
  void aCallStuckOnASilentLeaderMovesOnOrEnds() throws Exception {
    Future<?> bare = follower.stub().schedule(job(""));
    Future<?> repeatable = follower.stub().schedule(job("r"));
    next(leader.proposals);
    next(leader.proposals);

    follower.loseLeader();
    follower.lead();

    var moved = next(follower.proposals);
    assertThat(moved.question().getRequestId()).isEqualTo("r");
    moved.answer().complete(STORED);
    assertThat(status(repeatable)).isEqualTo(Status.OK);
    assertThat(status(bare).getCode()).isEqualTo(Code.UNAVAILABLE);
    assertThat(follower.proposals).isEmpty();
  }

  @Test
  void aLeaderThatIsOutOfSightForAMomentKeepsItsCalls() throws Exception {
    Future<?> call = follower.stub().schedule(job(""));
    var proposal = next(leader.proposals);
    follower.loseLeader();
    assertThat(leader.proposals.poll(100, MILLISECONDS)).isNull();
    follower.follow(leader);
    proposal.answer().complete(STORED);
    assertThat(status(call)).isEqualTo(Status.OK);
  }

  @Test
  void aWriteThatCouldNotReachADeadLeaderWaitsForTheNext() throws Exception {
    leader.peerPort.shutdownNow().awaitTermination();
    Future<?> call = follower.stub().schedule(job(""));
    await().until(() -> follower.metrics.meter("api.forwarded").getCount() >= 2);
    follower.lead();
    next(follower.proposals).answer().complete(STORED);
    assertThat(status(call)).isEqualTo(Status.OK);
  }

  @Test
  void aForwardedCallIsNotForwardedAgainAndGivesUpAfterFiveSeconds() throws Exception {
    leader.follow(follower);
    long startNanos = System.nanoTime();
    Status status = status(follower.stub().schedule(job("")));

    assertThat(System.nanoTime() - startNanos).isBetween(SECONDS.toNanos(5), SECONDS.toNanos(15));
    assertThat(status.getCode()).isEqualTo(Code.UNAVAILABLE);
    assertThat(status.getDescription()).contains("a does not lead");
    assertThat(leader.metrics.meter("api.forwarded").getCount()).isZero();
  }

  @Test
  void aHangUpReachesTheLeadersPoll() throws Exception {
    Future<?> call = follower.stub().receive(poll(60));
    var waiting = next(leader.polls);
    call.cancel(true);
    await().until(waiting.answer()::isCancelled);
    await()
        .until(() -> follower.gauge("api.polls.waiting") + leader.gauge("api.polls.waiting") == 0);
  }

  @Test
  void aPollsWaitIsCutToItsDeadlineAndNotStartedAgain() throws Exception {
    Future<?> call = follower.stub().withDeadlineAfter(20, SECONDS).receive(poll(60));
    var first = next(leader.polls);
    assertThat(first.question().waitMs()).isBetween(10_000L, 18_000L);
    assertThat(leader.polls.poll(300, MILLISECONDS)).isNull();
    first.fail(NOT_LEADER);

    var second = next(leader.polls);
    assertThat(second.question().waitMs()).isLessThanOrEqualTo(17_700);
    second.answer().complete(EncodedDeliveries.getDefaultInstance());
    assertThat(status(call)).isEqualTo(Status.OK);
  }

  @Test
  void stoppingEndsPollsAndLetsWritesFinish() throws Exception {
    Future<?> poll = leader.stub().receive(poll(60));
    Future<?> write = leader.stub().schedule(job(""));
    var waiting = next(leader.polls);
    var proposal = next(leader.proposals);
    var unused = waiting.answer().whenComplete((r, e) -> proposal.answer().complete(STORED));

    leader.api.close();

    assertThat(status(poll).getDescription()).isEqualTo("a is stopping");
    assertThat(status(write)).isEqualTo(Status.OK);
  }

  @Test
  void aLowDiskRefusesThroughTheLogWhenAnEarlierAnswerMayBeOwed() throws Exception {
    Future<?> first = follower.stub().schedule(job("r"));
    var accepted = next(leader.proposals);
    accepted.answer().complete(STORED);
    assertThat(status(first)).isEqualTo(Status.OK);
    leader.diskLow = true;

    Status bare = status(follower.stub().schedule(job("")));
    assertThat(bare.getCode()).isEqualTo(Code.RESOURCE_EXHAUSTED);
    assertThat(bare.getDescription()).contains("disk");

    Future<?> repeat = follower.stub().schedule(job("r"));
    var refusal = next(leader.proposals);
    assertThat(refusal.question().getRefuse().getOperation())
        .isEqualTo(Command.SCHEDULE_FIELD_NUMBER);
    assertThat(refusal.question().getFingerprint()).isEqualTo(accepted.question().getFingerprint());
    refusal.answer().complete(STORED);
    assertThat(status(repeat)).isEqualTo(Status.OK);
  }

  private ScriptedNode entry(boolean forwarded) {
    return forwarded ? follower : leader;
  }

  private static ScheduleRequest job(String requestId) {
    return ScheduleRequest.newBuilder().setQueue("q").setId("job").setRequestId(requestId).build();
  }

  private static ReceiveRequest poll(int seconds) {
    return ReceiveRequest.newBuilder()
        .setQueue("q")
        .setWait(Times.duration(seconds * 1000L))
        .build();
  }
}
