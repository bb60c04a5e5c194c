package io.belfry.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.belfry.client.RefusedException.Reason;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ReceiveResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One wait for due jobs, of any length. If it is abandoned, any jobs that it leased are released.
 */
final class Poll<T> {
  private static final Logger logger = LoggerFactory.getLogger(Poll.class);
  private static final long MAX_WAIT_NANOS = SECONDS.toNanos(60);

  /** Jobs that cannot be claimed in this time come back when their leases end. */
  private static final long CLAIM_TIMEOUT_NANOS = SECONDS.toNanos(3);

  final CompletableFuture<List<LeasedJob<T>>> result = new CompletableFuture<>();

  /** Completes when the poll has handed over or released all that it leased. */
  final CompletableFuture<Boolean> ended = new CompletableFuture<>();

  private final QueueRef<T> queue;
  private final Connection connection;
  private final ReceiveRequest.Builder request;
  private final long waitEndNanos;
  private @Nullable Rpc<ReceiveRequest, ReceiveResponse> rpc;

  private Poll(QueueRef<T> queue, int maxJobs, Duration wait, @Nullable Duration lease) {
    this.queue = queue;
    this.connection = queue.connection();
    this.waitEndNanos = System.nanoTime() + Times.saturatedNanos(wait);
    this.request = ReceiveRequest.newBuilder().setQueue(queue.name()).setMaxJobs(maxJobs);
    if (lease != null) {
      request.setLease(Times.toWire(lease));
    }
  }

  /** Starts to wait. Any thread may call this, and the rest runs on the loop. */
  static <T> Poll<T> start(
      QueueRef<T> queue, int maxJobs, Duration wait, @Nullable Duration lease) {
    Poll<T> poll = new Poll<>(queue, maxJobs, wait, lease);
    Connection connection = queue.connection();
    if (!connection.gate.enter()) {
      poll.result.completeExceptionally(Failures.closed());
      poll.ended.complete(true);
      return poll;
    }
    Failures.onEnd(
        poll.result,
        (jobs, failure) -> {
          if (failure != null) {
            connection.loop.execute(poll::abandon);
          }
        });
    connection.loop.execute(
        () -> {
          connection.polls.add(poll);
          poll.ask();
        });
    return poll;
  }

  /** Tells the poll, from any thread, that nobody will take its jobs, even if they have come. */
  void giveUp() {
    if (!result.cancel(false) && !result.isCompletedExceptionally()) {
      Failures.onEnd(
          LeasedJob.releaseAll(result.join()),
          (released, failure) -> {
            if (failure != null) {
              logger.debug(
                  "Could not release the jobs of an abandoned wait on {}", queue.name(), failure);
            }
          });
    }
  }

  /** Stops waiting. Loop only. */
  void abandon() {
    result.completeExceptionally(Failures.closed());
    if (rpc != null) {
      rpc.fail(Reason.CLOSED, "the wait was abandoned");
    }
  }

  private void ask() {
    if (result.isDone() || connection.isClosing()) {
      abandon();
      end();
      return;
    }
    long waitNanos = Math.min(MAX_WAIT_NANOS, nanosUntil(waitEndNanos));
    long endNanos = System.nanoTime() + waitNanos;
    request.setRequestId(connection.transport.newRequestId());
    Rpc<ReceiveRequest, ReceiveResponse> call =
        connection.transport.receive(
            () -> withWait(nanosUntil(endNanos)), waitNanos, connection.timeoutNanos);
    rpc = call;
    Failures.onEnd(
        call.result,
        (response, failure) -> {
          rpc = null;
          if (failure == null) {
            onAnswer(response, call.answerTimeMs());
          } else if (!result.completeExceptionally(failure) && call.mayHaveTakenEffect()) {
            claimAndRelease();
          } else {
            end();
          }
        });
  }

  private void onAnswer(ReceiveResponse response, long answerTimeMs) {
    if (response.getDeliveriesCount() == 0 && nanosUntil(waitEndNanos) >= MILLISECONDS.toNanos(1)) {
      ask();
      return;
    }
    List<LeasedJob<T>> jobs = jobsOf(response, answerTimeMs);
    if (result.complete(jobs)) {
      end();
    } else {
      release(jobs);
    }
  }

  /** The answer that we hung up on may have held leases. Repeating its request id fetches them. */
  private void claimAndRelease() {
    Rpc<ReceiveRequest, ReceiveResponse> claim =
        connection.transport.receive(
            () -> withWait(0), 0, Math.min(CLAIM_TIMEOUT_NANOS, connection.timeoutNanos));
    Failures.onEnd(
        claim.result,
        (response, failure) -> {
          if (failure == null) {
            release(jobsOf(response, claim.answerTimeMs()));
          } else {
            logger.debug(
                "Could not ask for the leases of an abandoned wait on {}", queue.name(), failure);
            end();
          }
        });
  }

  private void release(List<LeasedJob<T>> jobs) {
    Failures.onEnd(LeasedJob.releaseAll(jobs), (released, failure) -> end());
  }

  private void end() {
    connection.polls.remove(this);
    ended.complete(true);
    connection.gate.leave();
  }

  private List<LeasedJob<T>> jobsOf(ReceiveResponse response, long answerTimeMs) {
    long now = System.nanoTime();
    List<LeasedJob<T>> jobs = new ArrayList<>(response.getDeliveriesCount());
    for (io.belfry.v1.Delivery delivery : response.getDeliveriesList()) {
      jobs.add(new LeasedJob<>(queue, delivery, now, answerTimeMs));
    }
    return jobs;
  }

  private ReceiveRequest withWait(long waitNanos) {
    return request.setWait(Times.toWire(Duration.ofNanos(waitNanos))).build();
  }

  private static long nanosUntil(long endNanos) {
    return Math.max(0, endNanos - System.nanoTime());
  }
}
