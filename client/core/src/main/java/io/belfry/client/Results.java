package io.belfry.client;

import io.belfry.v1.CancelResponse;
import io.belfry.v1.GatherResponse;
import io.belfry.v1.GetClusterResponse;
import io.belfry.v1.ScheduleResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;

/** Turns the cluster's answers into the public value types. */
final class Results {
  private Results() {}

  static ScheduleResult of(ScheduleResponse response) {
    ScheduleOutcome outcome =
        switch (response.getOutcome()) {
          case OUTCOME_CREATED -> ScheduleOutcome.CREATED;
          case OUTCOME_EXISTS -> ScheduleOutcome.EXISTS;
          case OUTCOME_REPLACED -> ScheduleOutcome.REPLACED;
          default -> ScheduleOutcome.UNRECOGNIZED;
        };
    return new Scheduled(
        response.getId(),
        outcome,
        Times.fromWire(response.getDueTime()),
        of(response.getState()),
        outcome == ScheduleOutcome.REPLACED
            ? Optional.of(of(response.getPreviousState()))
            : Optional.empty());
  }

  static CancelOutcome of(CancelResponse.Outcome outcome) {
    return switch (outcome) {
      case OUTCOME_CANCELLED -> CancelOutcome.CANCELLED;
      case OUTCOME_CANCELLED_AFTER_DELIVERY -> CancelOutcome.CANCELLED_AFTER_DELIVERY;
      case OUTCOME_ALREADY_DONE -> CancelOutcome.ALREADY_DONE;
      case OUTCOME_NOT_FOUND -> CancelOutcome.NOT_FOUND;
      default -> CancelOutcome.UNRECOGNIZED;
    };
  }

  static GatherResult of(GatherResponse response) {
    GatherOutcome outcome =
        switch (response.getOutcome()) {
          case OUTCOME_ADDED -> GatherOutcome.ADDED;
          case OUTCOME_COMPLETED -> GatherOutcome.COMPLETED;
          case OUTCOME_DUPLICATE -> GatherOutcome.DUPLICATE;
          case OUTCOME_LATE -> GatherOutcome.LATE;
          default -> GatherOutcome.UNRECOGNIZED;
        };
    return new Gathered(outcome, response.getReceivedParts());
  }

  static JobState of(io.belfry.v1.JobState state) {
    return switch (state) {
      case JOB_STATE_SCHEDULED -> JobState.SCHEDULED;
      case JOB_STATE_READY -> JobState.READY;
      case JOB_STATE_LEASED -> JobState.LEASED;
      case JOB_STATE_DEAD -> JobState.DEAD;
      case JOB_STATE_DONE -> JobState.DONE;
      case JOB_STATE_CANCELLED -> JobState.CANCELLED;
      default -> JobState.UNRECOGNIZED;
    };
  }

  static Repeat of(io.belfry.v1.Repeat repeat) {
    return new Repeat(
        repeat.hasCron() ? repeat.getCron() : null,
        repeat.getTimeZone().isEmpty() ? ZoneOffset.UTC : ZoneId.of(repeat.getTimeZone()),
        repeat.hasFixedRate() ? Times.fromWire(repeat.getFixedRate()) : null,
        repeat.hasFixedDelay() ? Times.fromWire(repeat.getFixedDelay()) : null,
        repeat.getLimit(),
        repeat.hasEndTime() ? Times.fromWire(repeat.getEndTime()) : null,
        repeat.getCatchUp());
  }

  static QueueStatus of(io.belfry.v1.Queue queue) {
    return new Queue(
        queue.getName(),
        new QueueSettings(queue.getSettings()),
        queue.getScheduled(),
        queue.getReady(),
        queue.getLeased(),
        queue.getDead(),
        Times.fromWire(queue.getLag()));
  }

  static ClusterStatus of(GetClusterResponse view) {
    return new Cluster(
        view.getNodeId(),
        Optional.of(view.getLeaderId()).filter(id -> !id.isEmpty()),
        view.getTerm(),
        view.getAppliedIndex(),
        view.getMembersList().stream()
            .<ClusterStatus.Member>map(member -> new Node(member.getId(), member.getAddress()))
            .toList());
  }

  private record Scheduled(
      String id,
      ScheduleOutcome outcome,
      Instant dueTime,
      JobState state,
      Optional<JobState> previousState)
      implements ScheduleResult {}

  private record Gathered(GatherOutcome outcome, int receivedParts) implements GatherResult {}

  private record Queue(
      String name,
      QueueSettings settings,
      long scheduled,
      long ready,
      long leased,
      long dead,
      Duration lag)
      implements QueueStatus {}

  private record Cluster(
      String nodeId,
      Optional<String> leaderId,
      long term,
      long appliedIndex,
      List<ClusterStatus.Member> members)
      implements ClusterStatus {}

  private record Node(String id, String address) implements ClusterStatus.Member {}
}
