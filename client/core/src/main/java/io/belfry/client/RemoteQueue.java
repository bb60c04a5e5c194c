package io.belfry.client;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.belfry.client.Op.Scope;
import io.belfry.client.RefusedException.Reason;
import io.belfry.v1.AdminGrpc;
import io.belfry.v1.DeleteQueueRequest;
import io.belfry.v1.DeleteQueueResponse;
import io.belfry.v1.GatherRequest;
import io.belfry.v1.GetJobRequest;
import io.belfry.v1.ListJobsRequest;
import io.belfry.v1.ListJobsResponse;
import io.belfry.v1.RescheduleRequest;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.SchedulerGrpc;
import io.belfry.v1.UpdateQueueRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The implementation of {@link JobQueue}: it checks each call's arguments and submits it. */
final class RemoteQueue<T> implements JobQueue<T> {
  private static final Logger logger = LoggerFactory.getLogger(RemoteQueue.class);

  /** The tag and length that go before an item in a request. */
  private static final int FRAMING_BYTES = 4;

  private static final int REQUEST_ID_BYTES = 66;

  private final Client client;
  private final QueueRef<T> queue;
  private final Connection connection;
  private final String name;

  RemoteQueue(Client client, QueueRef<T> queue) {
    this.client = client;
    this.queue = queue;
    this.connection = queue.connection();
    this.name = queue.name();
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public ScheduleResult schedule(NewJob<? extends T> job) {
    return Failures.await(sendSchedule(job));
  }

  @Override
  public CompletableFuture<ScheduleResult> scheduleAsync(NewJob<? extends T> job) {
    return connection.async(() -> sendSchedule(job));
  }

  private CompletableFuture<ScheduleResult> sendSchedule(NewJob<? extends T> job) {
    ScheduleRequest request = queue.toRequest(job);
    Scope scope = job.id == null ? Scope.UNNAMED : Scope.id(job.id);
    return connection.submit(
        new Op.Item<>(
            name,
            scope,
            request.getSerializedSize() + FRAMING_BYTES,
            BatchKind.SCHEDULES,
            request));
  }

  @Override
  public List<ScheduleResult> scheduleAll(List<? extends NewJob<? extends T>> jobs) {
    return Failures.await(sendScheduleAll(jobs));
  }

  @Override
  public CompletableFuture<List<ScheduleResult>> scheduleAllAsync(
      List<? extends NewJob<? extends T>> jobs) {
    return connection.async(() -> sendScheduleAll(jobs));
  }

  private CompletableFuture<List<ScheduleResult>> sendScheduleAll(
      List<? extends NewJob<? extends T>> jobs) {
    if (jobs.isEmpty()) {
      return CompletableFuture.completedFuture(List.of());
    }
    Checks.atMost("the batch", jobs.size(), Checks.MAX_BATCH, "jobs");
    List<ScheduleRequest> requests = new ArrayList<>(jobs.size());
    long bytes = REQUEST_ID_BYTES;
    for (NewJob<? extends T> job : jobs) {
      ScheduleRequest request;
      try {
        request = queue.toRequest(job);
      } catch (RefusedException e) {
        throw new RefusedException(
            e.reason(), "jobs[" + requests.size() + "]: " + e.getMessage(), e.getCause());
      }
      requests.add(request);
      bytes += request.getSerializedSize() + FRAMING_BYTES;
    }
    Checks.atMost("the batch", bytes, Checks.MAX_MESSAGE_BYTES, "bytes");
    List<String> ids =
        requests.stream()
            .map(ScheduleRequest::getId)
            .filter(id -> !id.isEmpty())
            .distinct()
            .toList();
    return connection.submit(
        new Op.Single<>(
            name,
            Scope.ids(ids),
            (int) bytes,
            deadline -> BatchKind.SCHEDULES.send(connection.transport, name, requests, deadline)));
  }

  @Override
  public Instant reschedule(String id, Duration delay) {
    return Failures.await(sendReschedule(move(id).setDelay(Checks.delay("delay", delay))));
  }

  @Override
  public Instant reschedule(String id, Instant dueTime) {
    return Failures.await(sendReschedule(move(id).setDueTime(Checks.time("due time", dueTime))));
  }

  @Override
  public CompletableFuture<Instant> rescheduleAsync(String id, Duration delay) {
    return connection.async(() -> sendReschedule(move(id).setDelay(Checks.delay("delay", delay))));
  }

  @Override
  public CompletableFuture<Instant> rescheduleAsync(String id, Instant dueTime) {
    return connection.async(
        () -> sendReschedule(move(id).setDueTime(Checks.time("due time", dueTime))));
  }

  private RescheduleRequest.Builder move(String id) {
    return RescheduleRequest.newBuilder().setQueue(name).setId(Checks.name("id", id));
  }

  private CompletableFuture<Instant> sendReschedule(RescheduleRequest.Builder request) {
    return connection
        .write(
            name,
            Scope.id(request.getId()),
            0,
            SchedulerGrpc.getRescheduleMethod(),
            requestId -> request.setRequestId(requestId).build())
        .thenApply(response -> Times.fromWire(response.getDueTime()));
  }

  @Override
  public CancelOutcome cancel(String id) {
    return Failures.await(Cancellations.one(queue, id));
  }

  @Override
  public CompletableFuture<CancelOutcome> cancelAsync(String id) {
    return connection.async(() -> Cancellations.one(queue, id));
  }

  @Override
  public Map<String, CancelOutcome> cancelAll(Collection<String> ids) {
    return Failures.await(Cancellations.all(queue, ids));
  }

  @Override
  public CompletableFuture<Map<String, CancelOutcome>> cancelAllAsync(Collection<String> ids) {
    return connection.async(() -> Cancellations.all(queue, ids));
  }

  @Override
  public Map<String, CancelOutcome> cancelPrefix(String prefix) {
    return Failures.await(Cancellations.prefix(queue, prefix));
  }

  @Override
  public long cancelPrefix(String prefix, BiConsumer<String, CancelOutcome> cancelled) {
    return Cancellations.prefixInSteps(queue, prefix, cancelled);
  }

  @Override
  public CompletableFuture<Map<String, CancelOutcome>> cancelPrefixAsync(String prefix) {
    return connection.async(() -> Cancellations.prefix(queue, prefix));
  }

  @Override
  public GatherResult gather(
      String id, String part, T payload, int expectedParts, Duration timeout) {
    return Failures.await(sendGather(id, part, payload, expectedParts, timeout));
  }

  @Override
  public CompletableFuture<GatherResult> gatherAsync(
      String id, String part, T payload, int expectedParts, Duration timeout) {
    return connection.async(() -> sendGather(id, part, payload, expectedParts, timeout));
  }

  private CompletableFuture<GatherResult> sendGather(
      String id, String part, T payload, int expectedParts, Duration timeout) {
    GatherRequest.Builder request =
        GatherRequest.newBuilder()
            .setQueue(name)
            .setId(Checks.name("id", id))
            .setPart(Checks.name("part", part))
            .setPayload(queue.encode(payload))
            .setExpectedParts(Checks.count("expectedParts", expectedParts))
            .setTimeout(Checks.delay("timeout", timeout));
    return connection
        .write(
            name,
            Scope.id(id),
            request.getPayload().size(),
            SchedulerGrpc.getGatherMethod(),
            requestId -> request.setRequestId(requestId).build())
        .thenApply(Results::of);
  }

  @Override
  public Optional<Job<T>> get(String id) {
    return Failures.awaitRead(fetch(id));
  }

  @Override
  public CompletableFuture<Optional<Job<T>>> getAsync(String id) {
    return connection.async(() -> fetch(id));
  }

  private CompletableFuture<Optional<Job<T>>> fetch(String id) {
    GetJobRequest request =
        GetJobRequest.newBuilder().setQueue(name).setId(Checks.name("id", id)).build();
    CompletableFuture<Optional<Job<T>>> found =
        connection
            .read(name, Scope.id(id), SchedulerGrpc.getGetJobMethod(), request)
            .thenApply(response -> Optional.of(new FetchedJob<>(queue, response.getJob())));
    return Failures.orIfRefused(found, Optional.empty(), Reason.NOT_FOUND);
  }

  @Override
  public Stream<JobInfo> list(JobFilter filter) {
    ListJobsRequest.Builder request =
        ListJobsRequest.newBuilder().setQueue(name).setPageSize(Checks.MAX_BATCH);
    if (!filter.idPrefix.isEmpty()) {
      request.setIdPrefix(Checks.name("prefix", filter.idPrefix));
    }
    if (filter.state != null) {
      request.setState(
          switch (filter.state) {
            case SCHEDULED -> io.belfry.v1.JobState.JOB_STATE_SCHEDULED;
            case READY -> io.belfry.v1.JobState.JOB_STATE_READY;
            case LEASED -> io.belfry.v1.JobState.JOB_STATE_LEASED;
            case DEAD -> io.belfry.v1.JobState.JOB_STATE_DEAD;
            default ->
                throw Failures.invalid(
                    "state is " + filter.state + "; only unfinished jobs can be listed");
          });
    }
    return Pages.stream(
        token -> {
          Scope scope = token.isEmpty() ? Scope.prefixRead(filter.idPrefix) : Scope.NONE;
          ListJobsResponse page =
              Failures.awaitRead(
                  connection.read(
                      name,
                      scope,
                      SchedulerGrpc.getListJobsMethod(),
                      request.setPageToken(token).build()));
          return new Pages.Page<>(
              page.getJobsList().stream()
                  .<JobInfo>map(job -> new FetchedJob<>(queue, job))
                  .toList(),
              page.getNextPageToken());
        });
  }

  @Override
  public boolean retryDead(String id) {
    return Failures.await(DeadJobs.RETRY.one(queue, id));
  }

  @Override
  public CompletableFuture<Boolean> retryDeadAsync(String id) {
    return connection.async(() -> DeadJobs.RETRY.one(queue, id));
  }

  @Override
  public long retryAllDead() {
    return DeadJobs.RETRY.all(queue, this);
  }

  @Override
  public CompletableFuture<Long> retryAllDeadAsync() {
    return connection.inBackground(this::retryAllDead);
  }

  @Override
  public boolean dropDead(String id) {
    return Failures.await(DeadJobs.DROP.one(queue, id));
  }

  @Override
  public CompletableFuture<Boolean> dropDeadAsync(String id) {
    return connection.async(() -> DeadJobs.DROP.one(queue, id));
  }

  @Override
  public long dropAllDead() {
    return DeadJobs.DROP.all(queue, this);
  }

  @Override
  public CompletableFuture<Long> dropAllDeadAsync() {
    return connection.inBackground(this::dropAllDead);
  }

  @Override
  public Worker consume(WorkerOptions options, JobHandler<T> handler) {
    return client.startWorker(
        queue, requireNonNull(options, "options"), requireNonNull(handler, "handler"));
  }

  @Override
  public List<Delivery<T>> receive(int maxJobs, Duration wait) throws InterruptedException {
    return await(startPoll(maxJobs, wait, null));
  }

  @Override
  public List<Delivery<T>> receive(int maxJobs, Duration wait, Duration lease)
      throws InterruptedException {
    return await(startPoll(maxJobs, wait, requireNonNull(lease, "lease")));
  }

  @Override
  public CompletableFuture<List<Delivery<T>>> receiveAsync(int maxJobs, Duration wait) {
    return pollAsync(maxJobs, wait, null);
  }

  @Override
  public CompletableFuture<List<Delivery<T>>> receiveAsync(
      int maxJobs, Duration wait, Duration lease) {
    return pollAsync(maxJobs, wait, requireNonNull(lease, "lease"));
  }

  private Poll<T> startPoll(int maxJobs, Duration wait, @Nullable Duration lease) {
    if (wait.isNegative()) {
      throw Failures.invalid("wait is " + wait + "; it must not be negative");
    }
    return Poll.start(
        queue, Checks.count("maxJobs", maxJobs), wait, lease == null ? null : Checks.lease(lease));
  }

  private List<Delivery<T>> await(Poll<T> poll) throws InterruptedException {
    try {
      return Collections.unmodifiableList(Failures.awaitInterruptibly(poll.result));
    } catch (InterruptedException e) {
      poll.giveUp();
      throw e;
    }
  }

  private CompletableFuture<List<Delivery<T>>> pollAsync(
      int maxJobs, Duration wait, @Nullable Duration lease) {
    Poll<T> poll;
    try {
      poll = startPoll(maxJobs, wait, lease);
    } catch (RefusedException e) {
      return CompletableFuture.failedFuture(e);
    }
    CompletableFuture<List<Delivery<T>>> exposed =
        connection.callbacks.expose(poll.result.thenApply(Collections::unmodifiableList));
    Failures.onEnd(
        exposed,
        (jobs, failure) -> {
          // A caller can also end the wait with a value of its own, as completeOnTimeout does.
          if (failure != null || jobs == null || jobs.isEmpty()) {
            poll.giveUp();
          }
        });
    return exposed;
  }

  @Override
  public Delivery<T> take() throws InterruptedException {
    while (true) {
      try {
        Optional<Delivery<T>> job = poll(Duration.ofMinutes(1));
        if (job.isPresent()) {
          return job.get();
        }
      } catch (BelfryException e) {
        if (!Failures.mayPass(e)) {
          throw e;
        }
        logger.warn("Still waiting for a job of queue {}: {}", name, e.getMessage());
        MILLISECONDS.sleep(200);
      }
    }
  }

  @Override
  public Lease lease(String receipt) {
    return new ReceiptCalls.Bare(queue, receipt);
  }

  @Override
  public Optional<QueueStatus> status() {
    return client.queues(name).filter(status -> status.name().equals(name)).findFirst();
  }

  @Override
  public QueueStatus configure(QueueSettings changes) {
    return Failures.await(sendUpdate(changes));
  }

  @Override
  public CompletableFuture<QueueStatus> configureAsync(QueueSettings changes) {
    return connection.async(() -> sendUpdate(changes));
  }

  private CompletableFuture<QueueStatus> sendUpdate(QueueSettings changes) {
    UpdateQueueRequest.Builder request =
        UpdateQueueRequest.newBuilder().setName(name).setSettings(changes.wire);
    return connection
        .write(
            name,
            Scope.WHOLE_QUEUE,
            0,
            AdminGrpc.getUpdateQueueMethod(),
            requestId -> request.setRequestId(requestId).build())
        .thenApply(response -> Results.of(response.getQueue()));
  }

  @Override
  public void delete() {
    Failures.await(sendDelete(/* force= */ false));
  }

  @Override
  public CompletableFuture<Void> deleteAsync() {
    return connection.async(() -> sendDelete(/* force= */ false).thenAccept(none -> {}));
  }

  @Override
  public long deleteWithJobs() {
    return Failures.await(sendDelete(/* force= */ true));
  }

  @Override
  public CompletableFuture<Long> deleteWithJobsAsync() {
    return connection.async(() -> sendDelete(/* force= */ true));
  }

  private CompletableFuture<Long> sendDelete(boolean force) {
    DeleteQueueRequest.Builder request =
        DeleteQueueRequest.newBuilder().setName(name).setForce(force);
    return connection
        .write(
            name,
            Scope.WHOLE_QUEUE,
            0,
            AdminGrpc.getDeleteQueueMethod(),
            requestId -> request.setRequestId(requestId).build())
        .thenApply(DeleteQueueResponse::getDeletedJobs);
  }

  @Override
  public String toString() {
    return "JobQueue[" + name + "]";
  }
}
