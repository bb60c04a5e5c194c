package io.belfry.jepsen.workload;

import static io.belfry.jepsen.workload.ClientTerms.duration;

import com.google.protobuf.Message;
import io.belfry.client.Belfry;
import io.belfry.client.BelfryException;
import io.belfry.client.Codec;
import io.belfry.client.GatherResult;
import io.belfry.client.JobFilter;
import io.belfry.client.JobQueue;
import io.belfry.client.Lease;
import io.belfry.client.Worker;
import io.belfry.client.WorkerOptions;
import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.Recorder;
import io.belfry.jepsen.history.Times;
import io.belfry.v1.AckRequest;
import io.belfry.v1.AckResponse;
import io.belfry.v1.CancelRequest;
import io.belfry.v1.DeleteQueueRequest;
import io.belfry.v1.DeleteQueueResponse;
import io.belfry.v1.Delivery;
import io.belfry.v1.ExtendRequest;
import io.belfry.v1.ExtendResponse;
import io.belfry.v1.GatherRequest;
import io.belfry.v1.GatherResponse;
import io.belfry.v1.GetJobRequest;
import io.belfry.v1.GetJobResponse;
import io.belfry.v1.ListJobsRequest;
import io.belfry.v1.ListJobsResponse;
import io.belfry.v1.NackRequest;
import io.belfry.v1.NackResponse;
import io.belfry.v1.ReceiptOutcome;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ReceiveResponse;
import io.belfry.v1.RescheduleRequest;
import io.belfry.v1.RescheduleResponse;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleBatchResponse;
import io.belfry.v1.ScheduleRequest;
import io.grpc.Status;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes each of the contract's calls through the Java client, and records what the client said. */
final class ClientCaller implements Caller {
  private final String name;
  private final Belfry belfry;
  private final Recorder recorder;

  /** Receipts are used by the consumer that polled for them, and it keeps to one queue. */
  private String polledQueue = "";

  ClientCaller(String name, Belfry belfry, Recorder recorder) {
    this.name = name;
    this.belfry = belfry;
    this.recorder = recorder;
  }

  @Override
  public Call call(Message request) throws InterruptedException {
    long startUs = recorder.nowUs();
    try {
      Message response = send(request);
      return record(
          startUs, request, response == null ? Status.Code.NOT_FOUND : Status.Code.OK, response);
    } catch (BelfryException e) {
      return record(startUs, request, ClientTerms.code(e), null);
    } catch (CompletionException e) {
      // Of several receipts, some may have been answered although this one was refused.
      boolean refused = Call.outcomeOf(ClientTerms.code(e)) == Call.Outcome.REFUSED;
      return record(
          startUs, request, refused ? Status.Code.UNAVAILABLE : Status.Code.UNKNOWN, null);
    }
  }

  /** Schedules the jobs one by one without waiting, which leaves the batching to the client. */
  void scheduleAtOnce(List<ScheduleRequest> requests) {
    requests.stream().map(this::scheduleAsync).toList().forEach(CompletableFuture::join);
  }

  private CompletableFuture<Call> scheduleAsync(ScheduleRequest request) {
    long startUs = recorder.nowUs();
    return queue(request.getQueue())
        .scheduleAsync(ClientTerms.newJob(request))
        .handle(
            (result, failure) ->
                failure == null
                    ? record(startUs, request, Status.Code.OK, ClientTerms.response(result))
                    : record(startUs, request, ClientTerms.code(failure), null));
  }

  /**
   * Starts a worker. It hides its polls, extensions and acks, so a delivery is recorded as a poll
   * since the worker began, with no known lease end, and its ack as unknown.
   */
  Worker consume(String queue) {
    long startUs = recorder.nowUs();
    Message poll = ReceiveRequest.newBuilder().setQueue(queue).build();
    return queue(queue)
        .consume(
            WorkerOptions.defaults().withConcurrency(4),
            job -> {
              Delivery delivery = ClientTerms.delivery(job).toBuilder().clearLeaseEndTime().build();
              Message got = ReceiveResponse.newBuilder().addDeliveries(delivery).build();
              record(startUs, poll, Status.Code.OK, got);
              record(recorder.nowUs(), Requests.ack(List.of(delivery)), Status.Code.UNKNOWN, null);
            });
  }

  private Call record(long startUs, Message request, Status.Code code, @Nullable Message response) {
    Call call =
        new Call(name, startUs, recorder.nowUs(), Call.UNSEEN_TRIES, request, code, response);
    recorder.add(call);
    return call;
  }

  /** Null for a job that was not found. */
  private @Nullable Message send(Message request) throws InterruptedException {
    if (request instanceof ScheduleRequest job) {
      return ClientTerms.response(queue(job.getQueue()).schedule(ClientTerms.newJob(job)));
    } else if (request instanceof ScheduleBatchRequest batch) {
      return scheduleAll(batch);
    } else if (request instanceof RescheduleRequest move) {
      Instant due = queue(move.getQueue()).reschedule(move.getId(), duration(move.getDelay()));
      return RescheduleResponse.newBuilder()
          .setDueTime(Times.timestamp(due.toEpochMilli()))
          .build();
    } else if (request instanceof CancelRequest cancel) {
      JobQueue<String> queue = queue(cancel.getQueue());
      return ClientTerms.response(
          cancel.getIdsCount() > 0
              ? queue.cancelAll(cancel.getIdsList())
              : queue.cancelPrefix(cancel.getIdPrefix()));
    } else if (request instanceof GatherRequest part) {
      return gather(part);
    } else if (request instanceof ReceiveRequest poll) {
      return receive(poll);
    } else if (request instanceof AckRequest ack) {
      var outcomes = each(ack.getReceiptsList(), Lease::ackAsync);
      return AckResponse.newBuilder().addAllOutcomes(outcomes).build();
    } else if (request instanceof NackRequest nack) {
      var outcomes = each(nack.getReceiptsList(), lease -> nack(lease, nack));
      return NackResponse.newBuilder().addAllOutcomes(outcomes).build();
    } else if (request instanceof ExtendRequest extend) {
      var outcomes =
          each(extend.getReceiptsList(), l -> l.extendAsync(duration(extend.getLease())));
      return ExtendResponse.newBuilder().addAllOutcomes(outcomes).build();
    } else if (request instanceof GetJobRequest get) {
      return queue(get.getQueue())
          .get(get.getId())
          .map(job -> GetJobResponse.newBuilder().setJob(ClientTerms.job(job)).build())
          .orElse(null);
    } else if (request instanceof ListJobsRequest list) {
      ListJobsResponse.Builder all = ListJobsResponse.newBuilder();
      queue(list.getQueue())
          .list(JobFilter.all().withIdPrefix(list.getIdPrefix()))
          .forEach(job -> all.addJobs(ClientTerms.listed(job)));
      return all.build();
    }
    return delete((DeleteQueueRequest) request);
  }

  private Message scheduleAll(ScheduleBatchRequest batch) {
    ScheduleBatchResponse.Builder response = ScheduleBatchResponse.newBuilder();
    queue(batch.getJobs(0).getQueue())
        .scheduleAll(batch.getJobsList().stream().map(ClientTerms::newJob).toList())
        .forEach(result -> response.addResults(ClientTerms.response(result)));
    return response.build();
  }

  private Message gather(GatherRequest part) {
    GatherResult result =
        queue(part.getQueue())
            .gather(
                part.getId(),
                part.getPart(),
                part.getPayload().toStringUtf8(),
                part.getExpectedParts(),
                duration(part.getTimeout()));
    return GatherResponse.newBuilder()
        .setOutcome(GatherResponse.Outcome.valueOf("OUTCOME_" + result.outcome()))
        .setReceivedParts(result.receivedParts())
        .build();
  }

  private Message receive(ReceiveRequest poll) throws InterruptedException {
    polledQueue = poll.getQueue();
    ReceiveResponse.Builder response = ReceiveResponse.newBuilder();
    queue(polledQueue)
        .receive(poll.getMaxJobs(), duration(poll.getWait()), duration(poll.getLease()))
        .forEach(delivery -> response.addDeliveries(ClientTerms.delivery(delivery)));
    return response.build();
  }

  private static CompletableFuture<Boolean> nack(Lease lease, NackRequest nack) {
    if (nack.getRelease()) {
      return lease.releaseAsync();
    } else if (nack.getDead()) {
      return lease.giveUpAsync(nack.getError());
    }
    return nack.hasDelay()
        ? lease.nackAsync(nack.getError(), duration(nack.getDelay()))
        : lease.nackAsync(nack.getError());
  }

  private List<ReceiptOutcome> each(
      List<String> receipts, Function<Lease, CompletableFuture<Boolean>> call) {
    JobQueue<String> queue = queue(polledQueue);
    return receipts.stream().map(queue::lease).map(call).toList().stream()
        .map(
            ok ->
                ok.join()
                    ? ReceiptOutcome.RECEIPT_OUTCOME_OK
                    : ReceiptOutcome.RECEIPT_OUTCOME_STALE)
        .toList();
  }

  private Message delete(DeleteQueueRequest delete) {
    DeleteQueueResponse.Builder response = DeleteQueueResponse.newBuilder();
    if (delete.getForce()) {
      response.setDeletedJobs(queue(delete.getName()).deleteWithJobs());
    } else {
      queue(delete.getName()).delete();
    }
    return response.build();
  }

  private JobQueue<String> queue(String queue) {
    return belfry.queue(queue, Codec.text());
  }
}
