package io.belfry.jepsen.history;

import io.belfry.v1.CancelResponse;
import io.belfry.v1.Delivery;
import io.belfry.v1.GatherRequest;
import io.belfry.v1.GatherResponse;
import io.belfry.v1.Job;
import io.belfry.v1.NackRequest;
import io.belfry.v1.ReceiptOutcome;
import io.belfry.v1.RescheduleRequest;
import io.belfry.v1.RescheduleResponse;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.ScheduleResponse;
import org.jspecify.annotations.Nullable;

/** The part of a call that concerns one job id. An answer is null if the call got none. */
public sealed interface Event {
  Call call();

  record Scheduled(Call call, ScheduleRequest request, @Nullable ScheduleResponse answer)
      implements Event {
    /** Whether the caller was told that its job is stored. */
    public boolean accepted() {
      return answer != null && answer.getOutcome() != ScheduleResponse.Outcome.OUTCOME_EXISTS;
    }

    public boolean mayHaveStored() {
      return accepted() || call.unknown();
    }
  }

  record Rescheduled(Call call, RescheduleRequest request, @Nullable RescheduleResponse answer)
      implements Event {}

  record Cancelled(Call call, CancelResponse.@Nullable Outcome answer, boolean byPrefix)
      implements Event {}

  record Gathered(Call call, GatherRequest request, @Nullable GatherResponse answer)
      implements Event {
    public boolean accepted() {
      return answer != null
          && (answer.getOutcome() == GatherResponse.Outcome.OUTCOME_ADDED
              || answer.getOutcome() == GatherResponse.Outcome.OUTCOME_COMPLETED);
    }
  }

  record Delivered(Call call, Delivery delivery) implements Event {
    public Job job() {
      return delivery.getJob();
    }

    public long fence() {
      return delivery.getFence();
    }
  }

  /** A call that used a receipt. */
  sealed interface OnLease extends Event {
    Delivery lease();

    @Nullable ReceiptOutcome answer();

    default boolean confirmed() {
      return answer() == ReceiptOutcome.RECEIPT_OUTCOME_OK;
    }

    default boolean stale() {
      return answer() == ReceiptOutcome.RECEIPT_OUTCOME_STALE;
    }
  }

  record Acked(Call call, Delivery lease, @Nullable ReceiptOutcome answer) implements OnLease {}

  record Nacked(Call call, Delivery lease, @Nullable ReceiptOutcome answer, NackRequest request)
      implements OnLease {}

  record Extended(Call call, Delivery lease, @Nullable ReceiptOutcome answer, long leaseMs)
      implements OnLease {}

  /** A read found the job. A listing has no payloads. */
  record Seen(Call call, Job job, boolean withPayload) implements Event {}

  /** GetJob did not find the id. */
  record Missing(Call call) implements Event {}

  /** A call that reports every unfinished job under a prefix left this id out. */
  record NotPending(Call call) implements Event {}

  record QueueDeleted(Call call, boolean force) implements Event {}
}
