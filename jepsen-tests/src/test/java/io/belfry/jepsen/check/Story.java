package io.belfry.jepsen.check;

import static io.belfry.jepsen.history.Times.duration;
import static io.belfry.jepsen.history.Times.timestamp;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.ClusterClock;
import io.belfry.jepsen.history.FaultSpan;
import io.belfry.jepsen.history.History;
import io.belfry.jepsen.history.NodeExit;
import io.belfry.jepsen.history.ReplicaState;
import io.belfry.v1.AckRequest;
import io.belfry.v1.AckResponse;
import io.belfry.v1.CancelRequest;
import io.belfry.v1.CancelResponse;
import io.belfry.v1.Delivery;
import io.belfry.v1.GetJobRequest;
import io.belfry.v1.Job;
import io.belfry.v1.JobState;
import io.belfry.v1.ListJobsRequest;
import io.belfry.v1.ListJobsResponse;
import io.belfry.v1.QueueSettings;
import io.belfry.v1.ReceiptOutcome;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ReceiveResponse;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.ScheduleResponse;
import io.belfry.v1.UpdateQueueRequest;
import io.belfry.v1.UpdateQueueResponse;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Writes a history on one queue. Calls follow one another and take 10 ms each, unless told
 * otherwise. Times are milliseconds since the story began.
 */
public final class Story {
  static final String QUEUE = "q";
  static final long ORIGIN_MS = 1_800_000_000_000L;
  static final long LEASE_MS = 1000;

  final List<FaultSpan> faults = new ArrayList<>();
  final List<NodeExit> exits = new ArrayList<>();
  final List<ReplicaState> replicas = new ArrayList<>();
  private final List<ClusterClock.Step> steps = new ArrayList<>();
  private final List<Call> calls = new ArrayList<>();
  private long nowMs;
  private long drainedUs = Long.MAX_VALUE;

  /** Moves to a time. Going back makes the next call overlap earlier ones. */
  void at(long timeMs) {
    nowMs = timeMs;
  }

  void stepClocks(long offsetMs) {
    steps.add(new ClusterClock.Step(nowMs * 1000, nowMs * 1000, offsetMs));
    nowMs += 10;
  }

  void answered(Message.Builder request, Message.Builder response) {
    add(request.build(), Status.Code.OK, response.build());
  }

  void failed(Message.Builder request, Status.Code code) {
    add(request.build(), code, null);
  }

  void unknown(Message.Builder request) {
    failed(request, Status.Code.DEADLINE_EXCEEDED);
  }

  private void add(Message request, Status.Code code, Message response) {
    calls.add(new Call("c", nowMs * 1000, (nowMs + 9) * 1000, 1, request, code, response));
    nowMs += 10;
  }

  static ScheduleRequest.Builder request(String id, String payload, long dueMs) {
    return ScheduleRequest.newBuilder()
        .setQueue(QUEUE)
        .setId(id)
        .setPayload(ByteString.copyFromUtf8(payload))
        .setDueTime(timestamp(ORIGIN_MS + dueMs));
  }

  static ScheduleResponse.Builder created(long dueMs) {
    return ScheduleResponse.newBuilder()
        .setOutcome(ScheduleResponse.Outcome.OUTCOME_CREATED)
        .setState(JobState.JOB_STATE_SCHEDULED)
        .setDueTime(timestamp(ORIGIN_MS + dueMs));
  }

  static Job.Builder job(String id, String payload, long dueMs) {
    return Job.newBuilder()
        .setQueue(QUEUE)
        .setId(id)
        .setPayload(ByteString.copyFromUtf8(payload))
        .setDueTime(timestamp(ORIGIN_MS + dueMs))
        .setState(JobState.JOB_STATE_LEASED)
        .setAttempts(1);
  }

  static ReceiveRequest.Builder poll() {
    return ReceiveRequest.newBuilder().setQueue(QUEUE);
  }

  /** Schedules a job, and returns it as its first delivery would show it. */
  @CanIgnoreReturnValue
  public Job.Builder schedule(String id, String payload, long dueMs) {
    answered(request(id, payload, dueMs), created(dueMs));
    return job(id, payload, dueMs);
  }

  Delivery lease(Job.Builder job, long fence) {
    return Delivery.newBuilder()
        .setJob(job)
        .setFence(fence)
        .setReceipt(job.getId() + "/" + fence)
        .setLeaseEndTime(timestamp(ORIGIN_MS + nowMs + LEASE_MS))
        .build();
  }

  @CanIgnoreReturnValue
  Delivery deliver(Job.Builder job, long fence) {
    Delivery delivery = lease(job, fence);
    answered(poll(), ReceiveResponse.newBuilder().addDeliveries(delivery));
    return delivery;
  }

  void ack(Delivery delivery) {
    ack(delivery, ReceiptOutcome.RECEIPT_OUTCOME_OK);
  }

  void ack(Delivery delivery, ReceiptOutcome outcome) {
    answered(
        AckRequest.newBuilder().addReceipts(delivery.getReceipt()),
        AckResponse.newBuilder().addOutcomes(outcome));
  }

  void cancel(String id, CancelResponse.Outcome outcome) {
    answered(
        CancelRequest.newBuilder().setQueue(QUEUE).addIds(id),
        CancelResponse.newBuilder()
            .addResults(CancelResponse.Result.newBuilder().setId(id).setOutcome(outcome)));
  }

  /** Shows the Java client's worker at work. */
  void work() {
    Message ack = AckRequest.getDefaultInstance();
    long nowUs = nowMs * 1000;
    calls.add(
        new Call(Call.WORKER, nowUs, nowUs, Call.UNSEEN_TRIES, ack, Status.Code.UNKNOWN, null));
  }

  void notFound(String id) {
    failed(GetJobRequest.newBuilder().setQueue(QUEUE).setId(id), Status.Code.NOT_FOUND);
  }

  void configure(QueueSettings.Builder settings) {
    answered(
        UpdateQueueRequest.newBuilder().setName(QUEUE).setSettings(settings),
        UpdateQueueResponse.newBuilder());
  }

  void twoAttemptsOnly() {
    configure(QueueSettings.newBuilder().setMaxAttempts(2).setMinBackoff(duration(500)));
  }

  /** Ends the story with the final listing. */
  public void drained(Job.Builder... left) {
    drainedUs = nowMs * 1000;
    ListJobsResponse.Builder page = ListJobsResponse.newBuilder();
    for (Job.Builder job : left) {
      page.addJobs(job.clone().clearPayload());
    }
    answered(ListJobsRequest.newBuilder().setQueue(QUEUE), page);
  }

  public History history() {
    return new History(
        new ClusterClock(ORIGIN_MS, steps),
        calls.stream().sorted(Comparator.comparingLong(Call::startUs)).toList(),
        faults,
        exits,
        replicas,
        drainedUs);
  }

  List<String> violations(Checker checker) {
    return checker.check(Evidence.of(history())).violations().stream()
        .map(Violation::message)
        .toList();
  }
}
