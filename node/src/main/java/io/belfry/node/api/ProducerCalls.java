package io.belfry.node.api;

import io.belfry.node.clock.TimeSource;
import io.belfry.node.model.Cancel;
import io.belfry.node.model.Command;
import io.belfry.node.model.Command.OperationCase;
import io.belfry.node.model.Gather;
import io.belfry.node.model.Limits;
import io.belfry.node.model.Reply;
import io.belfry.node.model.Reschedule;
import io.belfry.node.model.Schedule;
import io.belfry.node.raft.Consensus;
import io.belfry.v1.CancelRequest;
import io.belfry.v1.CancelResponse;
import io.belfry.v1.GatherRequest;
import io.belfry.v1.GatherResponse;
import io.belfry.v1.RescheduleRequest;
import io.belfry.v1.RescheduleResponse;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleBatchResponse;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.ScheduleResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Checks and translates the calls that create, move and cancel jobs. Any thread may call it. */
final class ProducerCalls {
  private final Consensus consensus;
  private final TimeSource time;
  private final BooleanSupplier diskLow;

  ProducerCalls(Consensus consensus, TimeSource time, BooleanSupplier diskLow) {
    this.consensus = consensus;
    this.time = time;
    this.diskLow = diskLow;
  }

  Plan<ScheduleResponse> schedule(ScheduleRequest request) {
    String queue = Fields.name("queue", request.getQueue());
    Write write = new Write(consensus, queue, request.getRequestId(), request);
    NewJob job = NewJob.check(request, time.wallMs());
    Consumer<Command.Builder> fill =
        command -> {
          checkDisk();
          command.setSchedule(Schedule.newBuilder().addItems(job.at(time.wallMs(), () -> "")));
        };
    return write.plan(
        () -> write.commandOrRefusal(OperationCase.SCHEDULE, fill),
        reply -> ScheduleAnswers.of(List.of(job), reply.getSchedule()).getResults(0));
  }

  Plan<ScheduleBatchResponse> scheduleBatch(ScheduleBatchRequest request) {
    Fields.entries("jobs", request.getJobsCount());
    Fields.requestId(request.getRequestId());
    if (request.getJobsCount() == 0) {
      return Plan.local(ScheduleBatchResponse.getDefaultInstance());
    }
    String queue = Fields.name("jobs[0].queue", request.getJobs(0).getQueue());
    long nowMs = time.wallMs();
    List<NewJob> jobs = new ArrayList<>(request.getJobsCount());
    for (ScheduleRequest job : request.getJobsList()) {
      if (!job.getQueue().equals(queue)) {
        String field = "jobs[" + jobs.size() + "]";
        throw Fields.otherQueue(field, Fields.name(field + ".queue", job.getQueue()), queue);
      }
      try {
        Fields.requestId(job.getRequestId());
        jobs.add(NewJob.check(job, nowMs));
      } catch (Failure e) {
        throw e.within("jobs[" + jobs.size() + "]");
      }
    }
    Write write =
        new Write(consensus, queue, request.getRequestId(), withoutJobRequestIds(request));
    Consumer<Command.Builder> fill =
        command -> {
          checkDisk();
          command.setScheduleBatch(batchAt(jobs, time.wallMs()));
        };
    return write.plan(
        () -> write.commandOrRefusal(OperationCase.SCHEDULE_BATCH, fill),
        reply -> ScheduleAnswers.of(jobs, reply.getSchedule()));
  }

  Plan<RescheduleResponse> reschedule(RescheduleRequest request) {
    String queue = Fields.name("queue", request.getQueue());
    Reschedule.Builder move = Reschedule.newBuilder().setId(Fields.name("id", request.getId()));
    if (request.hasDelay()) {
      move.setWhen(Times.after(request.getDelay()));
    } else if (request.hasDueTime()) {
      move.setWhen(Times.at(request.getDueTime()));
    }
    Write write = new Write(consensus, queue, request.getRequestId(), request);
    Consumer<Command.Builder> fill =
        command -> {
          if (move.getWhen().hasTimeMs()) {
            Times.checkReach("due_time", move.getWhen().getTimeMs(), time.wallMs());
          }
          command.setReschedule(move);
        };
    return write.plan(
        () -> write.commandOrRefusal(OperationCase.RESCHEDULE, fill), Reply::getReschedule);
  }

  Plan<CancelResponse> cancel(CancelRequest request) {
    String queue = Fields.name("queue", request.getQueue());
    boolean byPrefix = !request.getIdPrefix().isEmpty();
    if (byPrefix == (request.getIdsCount() > 0)) {
      throw Failure.invalid(
          "ids and id_prefix are both " + (byPrefix ? "set" : "empty") + "; a cancel takes one");
    }
    Cancel.Builder cancel = Cancel.newBuilder();
    if (byPrefix) {
      cancel.setIdPrefix(Fields.name("id_prefix", request.getIdPrefix()));
    }
    Fields.entries("ids", request.getIdsCount());
    for (String id : request.getIdsList()) {
      cancel.addIds(
          Fields.isPlainName(id) ? id : Fields.name("ids[" + cancel.getIdsCount() + "]", id));
    }
    Write write = new Write(consensus, queue, request.getRequestId(), request);
    Plan<CancelResponse> plan =
        write.plan(() -> write.command().setCancel(cancel), Reply::getCancel);
    return byPrefix ? plan.as(Plan.Kind.SCAN) : plan;
  }

  Plan<GatherResponse> gather(GatherRequest request) {
    String queue = Fields.name("queue", request.getQueue());
    Fields.size("payload", request.getPayload().size(), Limits.MAX_PAYLOAD_BYTES);
    Gather.Builder gather =
        Gather.newBuilder()
            .setId(Fields.name("id", request.getId()))
            .setPart(Fields.name("part", request.getPart()))
            .setPayload(request.getPayload())
            .setExpectedParts(request.getExpectedParts());
    if (request.hasTimeout()) {
      gather.setTimeoutMs(Times.durationMs("timeout", request.getTimeout()));
    }
    Write write = new Write(consensus, queue, request.getRequestId(), request);
    Consumer<Command.Builder> fill =
        command -> {
          checkDisk();
          command.setGather(gather);
        };
    return write.plan(() -> write.commandOrRefusal(OperationCase.GATHER, fill), Reply::getGather);
  }

  private void checkDisk() {
    if (diskLow.getAsBoolean()) {
      throw Failure.exhausted(
          "the leader's free disk space is below its reserve, so it takes no new jobs");
    }
  }

  private static Schedule batchAt(List<NewJob> jobs, long nowMs) {
    Schedule.Builder batch = Schedule.newBuilder();
    try {
      Supplier<String> path = () -> "jobs[" + batch.getItemsCount() + "].";
      for (NewJob job : jobs) {
        batch.addItems(job.at(nowMs, path));
      }
    } catch (Failure e) {
      throw e.within("jobs[" + batch.getItemsCount() + "]");
    }
    return batch.build();
  }

  /** Only the batch's request_id counts, so a repeat may differ in those of its jobs. */
  private static ScheduleBatchRequest withoutJobRequestIds(ScheduleBatchRequest request) {
    ScheduleBatchRequest.Builder content = request.toBuilder();
    for (int i = 0; i < request.getJobsCount(); i++) {
      ScheduleRequest job = request.getJobs(i);
      if (!job.getRequestId().isEmpty()) {
        content.setJobs(i, job.toBuilder().clearRequestId());
      }
    }
    return content.build();
  }
}
