package io.belfry.client;

import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * A queue whose payloads are of type {@code T}. It is safe for any number of threads.
 *
 * <p>A write returns once a majority of the nodes has it on disk. Any call may fail with a {@link
 * RefusedException} (nothing changed), and a write also with an {@link OutcomeUnknownException}. An
 * {@code …Async} twin reports both through its future, whose callbacks may block and may call the
 * client. Cancelling the future of a write does not stop the write.
 *
 * <p>Calls made through one client that name the same queue and id take effect in the order they
 * were made, without waiting for each other's futures. A prefix cancel, a listing and a change to
 * the queue itself come after all such calls made before them. Only a call that ends as unknown can
 * still take effect after a later one.
 */
public interface JobQueue<T> {
  /** The queue's name. */
  String name();

  /** Schedules a job under a generated id. */
  default ScheduleResult schedule(T payload, Duration delay) {
    return schedule(NewJob.of(payload).withDelay(delay));
  }

  /** Schedules a job under a generated id. */
  default ScheduleResult schedule(T payload, Instant dueTime) {
    return schedule(NewJob.of(payload).withDueTime(dueTime));
  }

  /** Schedules a job, unless an unfinished one has this id. */
  default ScheduleResult schedule(String id, T payload, Duration delay) {
    return schedule(NewJob.of(id, payload).withDelay(delay));
  }

  /** Schedules a job, unless an unfinished one has this id. */
  default ScheduleResult schedule(String id, T payload, Instant dueTime) {
    return schedule(NewJob.of(id, payload).withDueTime(dueTime));
  }

  /** Schedules a job with any of the options: headers, replacing, repeating. */
  ScheduleResult schedule(NewJob<? extends T> job);

  /** See {@link #schedule(Object, Duration)}. */
  default CompletableFuture<ScheduleResult> scheduleAsync(T payload, Duration delay) {
    return scheduleAsync(NewJob.of(payload).withDelay(delay));
  }

  /** See {@link #schedule(Object, Instant)}. */
  default CompletableFuture<ScheduleResult> scheduleAsync(T payload, Instant dueTime) {
    return scheduleAsync(NewJob.of(payload).withDueTime(dueTime));
  }

  /** See {@link #schedule(String, Object, Duration)}. */
  default CompletableFuture<ScheduleResult> scheduleAsync(String id, T payload, Duration delay) {
    return scheduleAsync(NewJob.of(id, payload).withDelay(delay));
  }

  /** See {@link #schedule(String, Object, Instant)}. */
  default CompletableFuture<ScheduleResult> scheduleAsync(String id, T payload, Instant dueTime) {
    return scheduleAsync(NewJob.of(id, payload).withDueTime(dueTime));
  }

  /** See {@link #schedule(NewJob)}. Concurrent calls travel together, but fail one by one. */
  CompletableFuture<ScheduleResult> scheduleAsync(NewJob<? extends T> job);

  /**
   * Schedules up to 1,000 jobs, of 4 MiB together, in one atomic step: all or none. For speed alone
   * use {@link #scheduleAsync(NewJob)}, which has neither limit.
   *
   * @return a result for each job, in the same order
   */
  List<ScheduleResult> scheduleAll(List<? extends NewJob<? extends T>> jobs);

  /** See {@link #scheduleAll}. */
  CompletableFuture<List<ScheduleResult>> scheduleAllAsync(
      List<? extends NewJob<? extends T>> jobs);

  /**
   * Moves a scheduled, ready or dead job and keeps its payload. A dead job gets its attempts back.
   *
   * @return the new due time
   * @throws RefusedException with {@code NOT_FOUND} for an unknown id, and with {@code WRONG_STATE}
   *     for a job that is leased, finished or gathering
   */
  Instant reschedule(String id, Duration delay);

  /** As {@link #reschedule(String, Duration)}, to a point in time. */
  Instant reschedule(String id, Instant dueTime);

  /** See {@link #reschedule(String, Duration)}. */
  CompletableFuture<Instant> rescheduleAsync(String id, Duration delay);

  /** See {@link #reschedule(String, Instant)}. */
  CompletableFuture<Instant> rescheduleAsync(String id, Instant dueTime);

  /** Cancels a job or ends a repeating one, and tells whether a consumer ever had it. */
  CancelOutcome cancel(String id);

  /** See {@link #cancel}. */
  CompletableFuture<CancelOutcome> cancelAsync(String id);

  /** Cancels up to 1,000 jobs in one atomic step. The result is in the order of the ids. */
  Map<String, CancelOutcome> cancelAll(Collection<String> ids);

  /** See {@link #cancelAll}. */
  CompletableFuture<Map<String, CancelOutcome>> cancelAllAsync(Collection<String> ids);

  /**
   * Cancels every unfinished job whose id starts with the prefix, in atomic steps of 1,000. End the
   * prefix with a separator: {@code "order-4"} matches {@code "order-42"}.
   *
   * @return the jobs that were cancelled
   */
  Map<String, CancelOutcome> cancelPrefix(String prefix);

  /**
   * As {@link #cancelPrefix(String)}, for more jobs than fit in memory: each is reported to {@code
   * cancelled} on the calling thread.
   *
   * @return how many were cancelled
   */
  long cancelPrefix(String prefix, BiConsumer<String, CancelOutcome> cancelled);

  /** See {@link #cancelPrefix(String)}. */
  CompletableFuture<Map<String, CancelOutcome>> cancelPrefixAsync(String prefix);

  /**
   * Adds a named part to a job that is due when all its parts are in or its time runs out. The
   * first part creates the job and fixes {@code expectedParts} and {@code timeout}. The consumer
   * reads {@link Job#parts} and {@link Job#isComplete}.
   *
   * @throws RefusedException with {@code WRONG_STATE} if the id belongs to an ordinary job
   */
  GatherResult gather(String id, String part, T payload, int expectedParts, Duration timeout);

  /** See {@link #gather}. */
  CompletableFuture<GatherResult> gatherAsync(
      String id, String part, T payload, int expectedParts, Duration timeout);

  /** Looks a job up. Empty if the id is unknown, or finished and forgotten. */
  Optional<Job<T>> get(String id);

  /** See {@link #get}. */
  CompletableFuture<Optional<Job<T>>> getAsync(String id);

  /** Lists the unfinished jobs in id order, fetching pages as the stream is read. */
  default Stream<JobInfo> list() {
    return list(JobFilter.all());
  }

  /** Lists some of the unfinished jobs, fetching pages as the stream is read. */
  Stream<JobInfo> list(JobFilter filter);

  /** Lists the jobs that ran out of attempts, each with its {@link JobInfo#lastError}. */
  default Stream<JobInfo> listDead() {
    return list(JobFilter.all().withState(JobState.DEAD));
  }

  /**
   * Makes a dead job due now, with all its attempts. The job is looked up first and then moved, so
   * a job that another client puts under the id in between is moved instead.
   *
   * @return false, and nothing changed, if there is no dead job with this id
   */
  boolean retryDead(String id);

  /** See {@link #retryDead}. */
  CompletableFuture<Boolean> retryDeadAsync(String id);

  /** Calls {@link #retryDead} once for each job that is dead now, and returns how many it moved. */
  long retryAllDead();

  /** See {@link #retryAllDead}. */
  CompletableFuture<Long> retryAllDeadAsync();

  /**
   * Cancels a dead job. As in {@link #retryDead}, looking it up and cancelling it are two steps.
   *
   * @return false, and nothing changed, if there is no dead job with this id
   */
  boolean dropDead(String id);

  /** See {@link #dropDead}. */
  CompletableFuture<Boolean> dropDeadAsync(String id);

  /** Calls {@link #dropDead} for each job that is dead now, and returns how many it dropped. */
  long dropAllDead();

  /** See {@link #dropAllDead}. */
  CompletableFuture<Long> dropAllDeadAsync();

  /** Starts a worker that hands due jobs to the handler, one at a time. */
  default Worker consume(JobHandler<T> handler) {
    return consume(WorkerOptions.defaults(), handler);
  }

  /**
   * Starts a worker that hands due jobs to the handler. It runs until it or the client is closed.
   */
  Worker consume(WorkerOptions options, JobHandler<T> handler);

  /**
   * Leases up to {@code maxJobs} (1 to 1,000) due jobs for the queue's lease time. It returns as
   * soon as one is due, and with an empty list when the wait, of any length, is over. Nothing acks
   * or extends these leases but the caller.
   *
   * @throws InterruptedException after which jobs that were on their way are released
   */
  List<Delivery<T>> receive(int maxJobs, Duration wait) throws InterruptedException;

  /** As {@link #receive(int, Duration)}, with a lease time of 100 ms to 12 hours. */
  List<Delivery<T>> receive(int maxJobs, Duration wait, Duration lease) throws InterruptedException;

  /**
   * See {@link #receive(int, Duration)}. Cancelling the future ends the wait, and strands no job.
   */
  CompletableFuture<List<Delivery<T>>> receiveAsync(int maxJobs, Duration wait);

  /** See {@link #receive(int, Duration, Duration)} and {@link #receiveAsync(int, Duration)}. */
  CompletableFuture<List<Delivery<T>>> receiveAsync(int maxJobs, Duration wait, Duration lease);

  /** Returns the lease behind a {@link Lease#receipt} of this queue that was passed on as text. */
  Lease lease(String receipt);

  /** Schedules a value under a generated id, for code written against a delay queue. */
  default ScheduleResult offer(T value, Duration delay) {
    return schedule(value, delay);
  }

  /**
   * Waits until a job is due, through any outage of the cluster, and leases it. It comes back
   * unless it is {@linkplain Lease#ack acked}.
   */
  Delivery<T> take() throws InterruptedException;

  /** As {@link #take}, but empty if no job is due within the time-out. */
  default Optional<Delivery<T>> poll(Duration timeout) throws InterruptedException {
    return receive(1, timeout.isNegative() ? Duration.ZERO : timeout).stream().findFirst();
  }

  /** Returns the queue's settings and counts. Empty if the queue does not exist. */
  Optional<QueueStatus> status();

  /** Changes the settings that are present in {@code changes}, and creates the queue if need be. */
  QueueStatus configure(QueueSettings changes);

  /** See {@link #configure}. */
  CompletableFuture<QueueStatus> configureAsync(QueueSettings changes);

  /** Stops deliveries. The queue still accepts jobs. */
  default QueueStatus pause() {
    return configure(QueueSettings.unchanged().withPaused(true));
  }

  /** See {@link #pause}. */
  default CompletableFuture<QueueStatus> pauseAsync() {
    return configureAsync(QueueSettings.unchanged().withPaused(true));
  }

  /** Undoes {@link #pause}. */
  default QueueStatus resume() {
    return configure(QueueSettings.unchanged().withPaused(false));
  }

  /** See {@link #resume}. */
  default CompletableFuture<QueueStatus> resumeAsync() {
    return configureAsync(QueueSettings.unchanged().withPaused(false));
  }

  /**
   * Removes the queue and its settings.
   *
   * @throws RefusedException with {@code WRONG_STATE} if it has unfinished jobs
   */
  void delete();

  /** See {@link #delete}. */
  CompletableFuture<Void> deleteAsync();

  /** Removes the queue with all its jobs, and returns how many of them were unfinished. */
  long deleteWithJobs();

  /** See {@link #deleteWithJobs}. */
  CompletableFuture<Long> deleteWithJobsAsync();
}
