package io.belfry.jepsen.history;

import io.belfry.v1.AckRequest;
import io.belfry.v1.AckResponse;
import io.belfry.v1.CancelRequest;
import io.belfry.v1.CancelResponse;
import io.belfry.v1.DeleteQueueRequest;
import io.belfry.v1.Delivery;
import io.belfry.v1.ExtendRequest;
import io.belfry.v1.ExtendResponse;
import io.belfry.v1.GatherRequest;
import io.belfry.v1.GatherResponse;
import io.belfry.v1.GetJobRequest;
import io.belfry.v1.GetJobResponse;
import io.belfry.v1.Job;
import io.belfry.v1.JobState;
import io.belfry.v1.ListJobsRequest;
import io.belfry.v1.ListJobsResponse;
import io.belfry.v1.NackRequest;
import io.belfry.v1.NackResponse;
import io.belfry.v1.ReceiptOutcome;
import io.belfry.v1.ReceiveResponse;
import io.belfry.v1.RescheduleRequest;
import io.belfry.v1.RescheduleResponse;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleBatchResponse;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.ScheduleResponse;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Splits a history's calls into the events of each job id. */
public final class Projection {
  private final Map<String, NavigableMap<String, List<Event>>> queues = new TreeMap<>();
  private final Map<String, Delivery> leasesByReceipt = new HashMap<>();
  private final Set<List<String>> receiptsByPoll = new HashSet<>();

  private Projection() {}

  public static List<JobHistory> jobs(History history) {
    List<Call> calls = new ArrayList<>(Repeats.merged(history.calls()));
    calls.removeIf(Call::turnedAway);
    Projection projection = new Projection();
    calls.forEach(projection::addNamedIds);
    // Only now are all receipts and all ids known.
    calls.forEach(projection::addReceipts);
    calls.forEach(projection::addUnnamedIds);

    List<JobHistory> jobs = new ArrayList<>();
    projection.queues.forEach(
        (queue, ids) ->
            ids.forEach(
                (id, events) -> {
                  events.sort(Comparator.comparingLong(event -> event.call().startUs()));
                  jobs.add(new JobHistory(queue, id, events));
                }));
    return jobs;
  }

  private void addNamedIds(Call call) {
    if (call.request() instanceof ScheduleRequest request) {
      add(
          call,
          request.getId(),
          new Event.Scheduled(call, request, (ScheduleResponse) call.response()));
    } else if (call.request() instanceof ScheduleBatchRequest batch) {
      for (int i = 0; i < batch.getJobsCount(); i++) {
        ScheduleResponse answer =
            call.response() instanceof ScheduleBatchResponse all ? all.getResults(i) : null;
        add(call, batch.getJobs(i).getId(), new Event.Scheduled(call, batch.getJobs(i), answer));
      }
    } else if (call.request() instanceof RescheduleRequest request) {
      add(
          call,
          request.getId(),
          new Event.Rescheduled(call, request, (RescheduleResponse) call.response()));
    } else if (call.request() instanceof GatherRequest request) {
      add(
          call,
          request.getId(),
          new Event.Gathered(call, request, (GatherResponse) call.response()));
    } else if (call.request() instanceof CancelRequest request) {
      addCancel(call, request);
    } else if (call.response() instanceof ReceiveResponse response) {
      response.getDeliveriesList().forEach(delivery -> addDelivery(call, delivery));
    } else if (call.response() instanceof ListJobsResponse page) {
      page.getJobsList().forEach(job -> add(call, job.getId(), new Event.Seen(call, job, false)));
    } else if (call.request() instanceof GetJobRequest request) {
      if (call.response() instanceof GetJobResponse found) {
        add(call, request.getId(), new Event.Seen(call, found.getJob(), true));
      } else if (call.code() == Status.Code.NOT_FOUND) {
        add(call, request.getId(), new Event.Missing(call));
      }
    }
  }

  private void addCancel(Call call, CancelRequest request) {
    if (call.response() instanceof CancelResponse response) {
      for (CancelResponse.Result result : response.getResultsList()) {
        boolean byPrefix = request.getIdsCount() == 0;
        add(call, result.getId(), new Event.Cancelled(call, result.getOutcome(), byPrefix));
      }
    } else {
      request.getIdsList().forEach(id -> add(call, id, new Event.Cancelled(call, null, false)));
    }
  }

  private void addDelivery(Call call, Delivery delivery) {
    leasesByReceipt.put(delivery.getReceipt(), delivery);
    // The repeat of a poll shows the same lease again, which is not a second delivery.
    if (call.requestId().isEmpty()
        || receiptsByPoll.add(List.of(call.requestId(), delivery.getReceipt()))) {
      add(call, delivery.getJob().getId(), new Event.Delivered(call, delivery));
    }
  }

  private void addReceipts(Call call) {
    if (call.request() instanceof AckRequest ack) {
      addEach(
          ack.getReceiptsList(),
          call.response() instanceof AckResponse response ? response.getOutcomesList() : null,
          (lease, answer) -> new Event.Acked(call, lease, answer));
    } else if (call.request() instanceof NackRequest nack) {
      addEach(
          nack.getReceiptsList(),
          call.response() instanceof NackResponse response ? response.getOutcomesList() : null,
          (lease, answer) -> new Event.Nacked(call, lease, answer, nack));
    } else if (call.request() instanceof ExtendRequest extend) {
      addEach(
          extend.getReceiptsList(),
          call.response() instanceof ExtendResponse response ? response.getOutcomesList() : null,
          (lease, answer) -> new Event.Extended(call, lease, answer, Times.ms(extend.getLease())));
    }
  }

  private void addEach(
      List<String> receipts,
      @Nullable List<ReceiptOutcome> answers,
      BiFunction<Delivery, @Nullable ReceiptOutcome, Event> event) {
    for (int i = 0; i < receipts.size(); i++) {
      Delivery lease = Objects.requireNonNull(leasesByReceipt.get(receipts.get(i)), "no delivery");
      events(lease.getJob().getQueue(), lease.getJob().getId())
          .add(event.apply(lease, answers == null ? null : answers.get(i)));
    }
  }

  /** A call on a prefix or a whole queue also tells of the ids that it does not name. */
  private void addUnnamedIds(Call call) {
    if (call.request() instanceof CancelRequest cancel && cancel.getIdsCount() == 0) {
      if (call.unknown()) {
        addUnder(cancel.getIdPrefix(), List.of(), new Event.Cancelled(call, null, true));
      } else if (call.response() instanceof CancelResponse response && !response.getMore()) {
        addUnder(
            cancel.getIdPrefix(),
            response.getResultsList().stream().map(CancelResponse.Result::getId).toList(),
            new Event.NotPending(call));
      }
    } else if (call.request() instanceof ListJobsRequest list
        && call.response() instanceof ListJobsResponse page
        && list.getState() == JobState.JOB_STATE_UNSPECIFIED
        && list.getPageToken().isEmpty()
        && page.getNextPageToken().isEmpty()) {
      addUnder(
          list.getIdPrefix(),
          page.getJobsList().stream().map(Job::getId).toList(),
          new Event.NotPending(call));
    } else if (call.request() instanceof DeleteQueueRequest delete
        && call.outcome() != Call.Outcome.REFUSED) {
      addUnder("", List.of(), new Event.QueueDeleted(call, delete.getForce()));
    }
  }

  private void addUnder(String prefix, List<String> except, Event event) {
    Set<String> named = Set.copyOf(except);
    ids(event.call().queue())
        .subMap(prefix, prefix + Character.MAX_VALUE)
        .forEach(
            (id, events) -> {
              if (!named.contains(id)) {
                events.add(event);
              }
            });
  }

  private void add(Call call, String id, Event event) {
    events(call.queue(), id).add(event);
  }

  private List<Event> events(String queue, String id) {
    return ids(queue).computeIfAbsent(id, unused -> new ArrayList<>(4));
  }

  private NavigableMap<String, List<Event>> ids(String queue) {
    return queues.computeIfAbsent(queue, unused -> new TreeMap<>());
  }
}
