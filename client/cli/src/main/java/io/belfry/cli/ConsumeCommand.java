package io.belfry.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.belfry.client.BelfryException;
import io.belfry.client.Delivery;
import io.belfry.client.JobQueue;
import io.belfry.client.QueueStatus;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    description = {
      "Take jobs as they fall due: print each payload and ack it, or run a command on it.",
      "It runs until it is stopped, through failovers and outages. A gathered job has parts in"
          + " place of a payload, so it always comes as JSON."
    },
    footer = {
      "  belfry consume orders",
      "  belfry consume orders --count 1 --wait 10s --json",
      "  belfry consume orders --exec './close-order \"$BELFRY_JOB_ID\"'"
    })
final class ConsumeCommand extends Action.OnQueue {
  private static final Duration DEFAULT_LEASE = Duration.ofSeconds(30);
  private static final Duration POLL = Duration.ofSeconds(30);
  private static final long RETRY_PAUSE_MS = 500;
  private static final int MAX_BATCH = 500;

  @Option(names = "--count", paramLabel = "N", description = "Stop after N deliveries.")
  @Nullable Long count;

  @Option(
      names = "--wait",
      paramLabel = "DURATION",
      description =
          "Stop when no job has come for this long. The exit code is 3 if that is short of --count.")
  @Nullable Duration wait;

  @Option(
      names = "--exec",
      paramLabel = "COMMAND",
      description =
          "Run this with sh for each job, with the payload on its standard input. Exit code 0 acks"
              + " the job, and any other nacks it. It gets BELFRY_QUEUE, BELFRY_JOB_ID,"
              + " BELFRY_ATTEMPT, BELFRY_DUE_TIME and BELFRY_FENCE.")
  @Nullable String command;

  @Option(
      names = "--lease",
      paramLabel = "DURATION",
      description = "How soon a job returns if this process dies. Default: the queue's.")
  @Nullable Duration lease;

  private long taken;
  private volatile Exit exit = Exit.OK;

  ConsumeCommand(Session session) {
    super(session);
  }

  @Override
  @SuppressWarnings("try") // The signal handler works by being open.
  Exit run() throws IOException {
    checkOptions();
    JobQueue<byte[]> queue = queue();
    // This also ends the command at once if there is no cluster to begin with.
    Optional<QueueStatus> status = Session.statusIfAllowed(queue);
    if (status.isEmpty() && shell.errIsTerminal()) {
      shell.warn("no queue " + queueName + " is to be seen yet; waiting for a job");
    }
    Duration leaseTime =
        lease != null ? lease : status.flatMap(s -> s.settings().lease()).orElse(DEFAULT_LEASE);
    try (var signal = new InterruptOnSignal(session.timeout);
        var keeper = new LeaseKeeper(leaseTime)) {
      while (count == null || taken < count) {
        List<Delivery<byte[]>> jobs = receive(queue, leaseTime);
        if (jobs.isEmpty()) {
          break;
        }
        keeper.hold(jobs);
        handle(jobs, keeper);
      }
    } catch (InterruptedException e) {
      return exit;
    }
    if (count != null && taken < count) {
      throw new Failure(
          Exit.NOT_FOUND, taken + " of " + count + " jobs came before --wait ran out");
    }
    return exit;
  }

  private void checkOptions() {
    if (count != null && count < 1) {
      throw Failure.badInput("--count is " + count + "; it must be at least 1");
    }
    if (wait != null && wait.isNegative()) {
      throw Failure.badInput("--wait must not be negative");
    }
    if (command != null && command.isBlank()) {
      throw Failure.badInput("--exec is empty, which would ack every job unread");
    }
  }

  /**
   * A write to a pipe succeeds even if the reader will never read it. So batches start at one job
   * and grow only with what was taken, and a reader such as head, which soon leaves, is noticed.
   */
  private int batchSize() {
    long size = command == null ? Math.min(1 + taken / 20, MAX_BATCH) : 1;
    return (int) (count == null ? size : Math.min(size, count - taken));
  }

  /** Returns no jobs only when the wait is over. */
  private List<Delivery<byte[]>> receive(JobQueue<byte[]> queue, Duration leaseTime)
      throws InterruptedException {
    long startNanos = System.nanoTime();
    boolean warned = false;
    while (true) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      Duration left = wait == null ? POLL : wait.minusNanos(System.nanoTime() - startNanos);
      try {
        var jobs = queue.receive(batchSize(), left.isNegative() ? Duration.ZERO : left, leaseTime);
        if (!jobs.isEmpty() || wait != null) {
          return jobs;
        }
        warned = false;
      } catch (BelfryException e) {
        Exit kind = Failure.of(e).exit;
        if (left.isNegative() || (kind != Exit.UNAVAILABLE && kind != Exit.UNKNOWN)) {
          throw e;
        }
        if (!warned) {
          shell.warn("still trying: " + e.getMessage());
          warned = true;
        }
        Thread.sleep(RETRY_PAUSE_MS);
      }
    }
  }

  private void handle(List<Delivery<byte[]>> jobs, LeaseKeeper keeper)
      throws IOException, InterruptedException {
    var answers =
        new Pipeline<Optional<String>>(MAX_BATCH, problem -> problem.ifPresent(shell::warn));
    try {
      for (Delivery<byte[]> job : jobs) {
        Optional<String> error = deliver(job);
        taken++;
        keeper.letGo(job);
        error.ifPresent(cause -> shell.warn(job.id() + " failed and is nacked: " + cause));
        answers.add(explain(job, error.map(job::nackAsync).orElseGet(job::ackAsync)), 1);
      }
    } finally {
      answers.finish();
    }
  }

  /** Returns why the job failed, if it did. */
  private Optional<String> deliver(Delivery<byte[]> job) throws IOException, InterruptedException {
    byte[] data =
        session.json || !job.parts().isEmpty()
            ? JobViews.whole(job).with("fence", job.fence()).toString().getBytes(UTF_8)
            : job.payload();
    if (command != null) {
      return new JobProcess(shell).run(command, job, data);
    }
    shell.printData(data);
    shell.flush();
    return Optional.empty();
  }

  /** Turns the answer to an ack or a nack into what the user must be told. */
  private CompletableFuture<Optional<String>> explain(
      Delivery<?> job, CompletableFuture<Boolean> answer) {
    return answer.handle(
        (accepted, error) -> {
          if (error != null) {
            exit = Exit.UNKNOWN;
            return Optional.of(job.id() + " may come again: " + Failure.of(error).getMessage());
          }
          return accepted
              ? Optional.empty()
              : Optional.of(job.id() + " was cancelled, replaced or leased again meanwhile");
        });
  }
}
