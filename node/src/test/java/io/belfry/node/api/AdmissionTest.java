package io.belfry.node.api;

import static io.belfry.node.api.ScriptedNode.next;
import static io.belfry.node.api.ScriptedNode.status;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import io.belfry.node.model.EncodedDeliveries;
import io.belfry.node.model.Receipt;
import io.belfry.node.model.Reply;
import io.belfry.node.raft.ConsensusException.Reason;
import io.belfry.v1.AckRequest;
import io.belfry.v1.Delivery;
import io.belfry.v1.GetJobRequest;
import io.belfry.v1.Job;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ReceiveResponse;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.Status.Code;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Each bound on what calls hold refuses when it is reached, and gives all its room back. */
class AdmissionTest {
  private static final int MIB = 1 << 20;
  private static final String RECEIPT =
      new String(Receipt.encode("q".getBytes(UTF_8), "job".getBytes(UTF_8), 1), UTF_8);
  private static final ReceiveRequest POLL =
      ReceiveRequest.newBuilder().setQueue("q").setWait(Times.duration(60_000)).build();

  private ScriptedNode node;

  @BeforeEach
  void start() throws IOException {
    node = new ScriptedNode("a", new Api.Budget(100, 2, MIB));
    node.lead();
  }

  @AfterEach
  void allRoomComesBack() {
    try {
      node.channel.shutdownNow();
      for (String gauge : node.metrics.getGauges().keySet()) {
        await(gauge).until(() -> node.gauge(gauge) == 0);
      }
    } finally {
      node.close();
    }
  }

  @Test
  void waitingPollsAreBounded() throws Exception {
    Future<?> first = node.stub().receive(POLL);
    var waiting = next(node.polls);
    Future<?> second = node.stub().receive(POLL);
    next(node.polls);
    assertExhausted(node.stub().receive(POLL), "2 waiting polls");

    waiting.answer().complete(EncodedDeliveries.getDefaultInstance());
    assertThat(status(first)).isEqualTo(Status.OK);
    Future<?> fourth = node.stub().receive(POLL);
    next(node.polls);
    assertThat(List.of(second, fourth)).noneMatch(Future::isDone);
  }

  @Test
  void acksStillPassWhenNewJobsAreRefused() throws Exception {
    Future<?> large = node.stub().schedule(job(MIB / 2));
    next(node.proposals);
    assertExhausted(node.stub().schedule(job(1)), "calls in flight");

    Future<?> ack = node.stub().ack(AckRequest.newBuilder().addReceipts(RECEIPT).build());
    next(node.proposals).answer().complete(Reply.getDefaultInstance());
    assertThat(status(ack)).isEqualTo(Status.OK);
    assertThat(large).isNotDone();
  }

  @Test
  void largeRequestsThatArriveTogetherAreRefusedBeforeTheyAreWhole() throws Exception {
    List<Future<?>> calls = new ArrayList<>();
    for (int i = 0; i < 40; i++) {
      calls.add(node.stub().schedule(job(MIB - 100)));
    }
    await()
        .until(() -> calls.stream().filter(Future::isDone).count() + node.proposals.size() == 40);
    node.proposals.forEach(proposal -> proposal.fail(Reason.OVERLOADED));

    List<String> reasons = new ArrayList<>();
    for (Future<?> call : calls) {
      assertThat(status(call).getCode()).isEqualTo(Code.RESOURCE_EXHAUSTED);
      reasons.add(status(call).getDescription());
    }
    assertThat(reasons).anyMatch(reason -> reason.contains("still arriving"));
  }

  @Test
  void repliesThatNobodyReadsAreBounded() throws Exception {
    ClientCall<ReceiveRequest, ReceiveResponse> unread =
        node.channel.newCall(SchedulerGrpc.getReceiveMethod(), CallOptions.DEFAULT);
    unread.start(new ClientCall.Listener<>() {}, new Metadata());
    unread.sendMessage(POLL);
    unread.halfClose();
    var first = next(node.polls);
    Future<?> admittedEarlier = node.stub().receive(POLL);
    var second = next(node.polls);
    assertThat(node.consumersKeepUp.getAsBoolean()).isTrue();
    Job.Builder job = Job.newBuilder().setPayload(ByteString.copyFrom(new byte[3 * MIB]));
    EncodedDeliveries large =
        EncodedDeliveries.newBuilder()
            .addDeliveries(
                Delivery.newBuilder().setJob(job).setReceipt(RECEIPT).build().toByteString())
            .build();

    // The lane hangs its callback on the answer just after it has asked.
    await().until(() -> first.answer().getNumberOfDependents() > 0);
    first.answer().complete(large);

    assertThat(node.consumersKeepUp.getAsBoolean()).as("before the lane has the reply").isFalse();
    await().until(() -> node.gauge("api.bytes.unsent") > 0);
    assertExhausted(node.stub().receive(POLL), "replies that clients have not read");
    second.answer().complete(large);
    assertThat(status(admittedEarlier).getCode()).isEqualTo(Code.UNAVAILABLE);
    var release = next(node.proposals);
    assertThat(release.question().getNack().getRelease()).isTrue();
    assertThat(release.question().getNack().getClaims(0).getId()).isEqualTo("job");
    release.answer().complete(Reply.getDefaultInstance());
  }

  @Test
  void aBurstOfReadsTakesTurnsAndNoneIsRefused() throws Exception {
    List<Future<?>> calls = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      calls.add(node.stub().getJob(GetJobRequest.newBuilder().setQueue("q").setId("a").build()));
    }
    await().until(() -> node.gauge("api.bytes.working") >= 100 * 2048);
    await().until(() -> node.reads.size() >= ReplySlots.SLOTS);
    assertThat(node.reads).hasSize(ReplySlots.SLOTS);

    for (int i = 0; i < 100; i++) {
      next(node.reads).answer().complete(Optional.of(Job.getDefaultInstance()));
    }
    for (Future<?> call : calls) {
      assertThat(status(call)).isEqualTo(Status.OK);
    }
  }

  @Test
  void aRequestCountsForItsObjectsAndNotOnlyItsBytes() throws Exception {
    ScheduleRequest.Builder job = job(0).toBuilder();
    for (int i = 0; i < 1000; i++) {
      job.putHeaders(Integer.toString(i), "");
    }
    ScheduleBatchRequest batch =
        ScheduleBatchRequest.newBuilder().addAllJobs(Collections.nCopies(10, job.build())).build();
    assertThat(batch.getSerializedSize()).isLessThan(MIB / 10);
    Future<?> first = node.stub().scheduleBatch(batch);
    next(node.proposals);
    assertExhausted(node.stub().scheduleBatch(batch), "calls in flight");
    assertThat(first).isNotDone();
  }

  private static void assertExhausted(Future<?> call, String reason) throws Exception {
    assertThat(status(call).getCode()).isEqualTo(Code.RESOURCE_EXHAUSTED);
    assertThat(status(call).getDescription()).contains(reason);
  }

  private static ScheduleRequest job(int payloadBytes) {
    return ScheduleRequest.newBuilder()
        .setQueue("q")
        .setPayload(ByteString.copyFrom(new byte[payloadBytes]))
        .build();
  }
}
