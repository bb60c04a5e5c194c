package io.belfry.jepsen.workload;

import com.google.protobuf.ByteString;
import io.belfry.client.CancelOutcome;
import io.belfry.client.JobInfo;
import io.belfry.client.NewJob;
import io.belfry.client.OutcomeUnknownException;
import io.belfry.client.RefusedException;
import io.belfry.client.Repeat;
import io.belfry.client.ScheduleResult;
import io.belfry.jepsen.history.Times;
import io.belfry.v1.CancelResponse;
import io.belfry.v1.Delivery;
import io.belfry.v1.Job;
import io.belfry.v1.JobState;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.ScheduleResponse;
import io.grpc.Status;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletionException;

/** Translates between the Java client's types and the contract's. */
final class ClientTerms {
  private ClientTerms() {}

  static Duration duration(com.google.protobuf.Duration duration) {
    return Duration.ofMillis(Times.ms(duration));
  }

  static NewJob<String> newJob(ScheduleRequest request) {
    NewJob<String> job =
        NewJob.of(request.getId(), request.getPayload().toStringUtf8())
            .withHeaders(request.getHeadersMap());
    if (request.hasDelay()) {
      job = job.withDelay(duration(request.getDelay()));
    } else if (request.hasDueTime()) {
      job = job.withDueTime(Instant.ofEpochMilli(Times.ms(request.getDueTime())));
    }
    if (request.hasRepeat()) {
      job = job.withRepeat(repeat(request.getRepeat()));
    }
    return request.getReplace() ? job.replacing() : request.getOnce() ? job.once() : job;
  }

  private static Repeat repeat(io.belfry.v1.Repeat rule) {
    Repeat repeat =
        rule.hasCron()
            ? Repeat.cron(rule.getCron())
            : rule.hasFixedRate()
                ? Repeat.fixedRate(duration(rule.getFixedRate()))
                : Repeat.fixedDelay(duration(rule.getFixedDelay()));
    return repeat.withLimit(rule.getLimit()).withCatchUp(rule.getCatchUp());
  }

  static ScheduleResponse response(ScheduleResult result) {
    ScheduleResponse.Builder response =
        ScheduleResponse.newBuilder()
            .setId(result.id())
            .setOutcome(ScheduleResponse.Outcome.valueOf("OUTCOME_" + result.outcome()))
            .setDueTime(Times.timestamp(result.dueTime().toEpochMilli()))
            .setState(state(result.state()));
    result.previousState().ifPresent(state -> response.setPreviousState(state(state)));
    return response.build();
  }

  static CancelResponse response(Map<String, CancelOutcome> outcomes) {
    CancelResponse.Builder response = CancelResponse.newBuilder();
    outcomes.forEach(
        (id, outcome) ->
            response.addResults(
                CancelResponse.Result.newBuilder()
                    .setId(id)
                    .setOutcome(CancelResponse.Outcome.valueOf("OUTCOME_" + outcome))));
    return response.build();
  }

  static Job.Builder listed(JobInfo info) {
    Job.Builder job =
        Job.newBuilder()
            .setQueue(info.queue())
            .setId(info.id())
            .setState(state(info.state()))
            .setDueTime(Times.timestamp(info.dueTime().toEpochMilli()))
            .putAllHeaders(info.headers())
            .setAttempts(info.attempts());
    info.occurrenceTime().ifPresent(t -> job.setOccurrenceTime(Times.timestamp(t.toEpochMilli())));
    return job;
  }

  static Job job(io.belfry.client.Job<String> got) {
    Job.Builder job =
        listed(got)
            .setPayload(ByteString.copyFrom(got.payloadBytes()))
            .setComplete(got.isComplete());
    got.parts().forEach((name, part) -> job.putParts(name, ByteString.copyFromUtf8(part)));
    return job.build();
  }

  static Delivery delivery(io.belfry.client.Delivery<String> got) {
    return Delivery.newBuilder()
        .setJob(job(got))
        .setReceipt(got.receipt())
        .setFence(got.fence())
        .setLeaseEndTime(Times.timestamp(got.leaseEndTime().toEpochMilli()))
        .build();
  }

  /** The code for a failure that the client documents. Any other is a bug, and is thrown. */
  static Status.Code code(Throwable failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    if (cause instanceof OutcomeUnknownException) {
      return Status.Code.UNKNOWN;
    }
    if (!(cause instanceof RefusedException refused)) {
      throw new IllegalStateException("the client failed in an undocumented way", failure);
    }
    return switch (refused.reason()) {
      case INVALID -> Status.Code.INVALID_ARGUMENT;
      case NOT_FOUND -> Status.Code.NOT_FOUND;
      case WRONG_STATE -> Status.Code.FAILED_PRECONDITION;
      case OVERLOADED -> Status.Code.RESOURCE_EXHAUSTED;
      default -> Status.Code.ABORTED;
    };
  }

  private static JobState state(io.belfry.client.JobState state) {
    return JobState.valueOf("JOB_STATE_" + state);
  }
}
