package io.belfry.bench.driver;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One delay queue, reached through its system's usual Java client. One thread at a time writes. */
public interface Driver {
  /** The most calls that a producer has outstanding, and the most jobs in one receive. */
  int WINDOW = 1_000;

  /** Completes once the system has confirmed the job, and fails unless the job was new. */
  CompletableFuture<?> schedule(Job job) throws IOException;

  /** Schedules one job by the quickest way that the client has to wait for it. */
  default void scheduleAndWait(Job job) throws IOException {
    schedule(job).join();
  }

  /** Completes once the system has confirmed the cancel, and fails unless the job was pending. */
  default CompletableFuture<?> cancel(Job job) {
    throw new UnsupportedOperationException("this driver cannot cancel a job");
  }

  /** Opens a consumer that takes up to {@code maxJobs} at a time. */
  Receiver receiver(int maxJobs) throws IOException;

  /** The system's own count of the jobs that are neither acked nor cancelled. */
  long unfinished() throws IOException;

  /** One consumer, for one thread. An interrupt ends its wait. */
  interface Receiver extends AutoCloseable {
    /** Returns due jobs, or none after a wait. */
    List<Job> receive() throws InterruptedException;

    /** Acks all that the last receive returned, and waits for whatever answer the system gives. */
    void ack() throws IOException;

    @Override
    default void close() throws IOException {}
  }
}
