package io.belfry.node.dispatch;

import io.belfry.node.model.EncodedDeliveries;
import io.belfry.node.model.JobPage;
import io.belfry.node.model.JobQuery;
import io.belfry.v1.Job;
import io.belfry.v1.Queue;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/**
 * The leader's polls and reads. Any thread may call it and no call blocks. Arguments are already
 * checked, and reads are linearizable. Futures fail with a {@code ConsensusException}, and may
 * complete on the node's own threads, so what follows them must be brief.
 */
public interface Queues {
  /**
   * Waits for due jobs and leases them. Cancel the returned future itself when the caller hangs up.
   */
  CompletableFuture<EncodedDeliveries> receive(Poll poll);

  /** While the condition is false, waiting polls are given only small replies. It must be quick. */
  void holdLargeRepliesUnless(BooleanSupplier consumersKeepUp);

  /** One job in full, finished ones included. */
  CompletableFuture<Optional<Job>> getJob(String queue, String id);

  /** One page of unfinished jobs, without payloads. */
  CompletableFuture<JobPage> listJobs(JobQuery query);

  /** One queue, if it exists. */
  CompletableFuture<Optional<Queue>> getQueue(String name);

  /** Up to {@code limit} queues whose names follow {@code after}, in name order. */
  CompletableFuture<List<Queue>> listQueues(String after, int limit);
}
