package io.belfry.node.api;

import io.belfry.node.dispatch.Queues;
import io.belfry.node.security.Grant;
import io.belfry.v1.Queue;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The queues that a token covers, which lie together in name order. */
record VisibleQueues(Queues queues, Grant grant) {
  /** Up to {@code limit} of them that follow a name; from the first if that is not among them. */
  CompletableFuture<List<Queue>> after(String name, int limit) {
    if (grant.covers(name)) {
      return queues
          .listQueues(name, limit)
          .thenApply(all -> all.stream().takeWhile(it -> grant.covers(it.getName())).toList());
    }
    return queues
        .getQueue(grant.queuePrefix())
        .thenCombine(
            after(grant.queuePrefix(), limit),
            (first, rest) -> Stream.concat(first.stream(), rest.stream()).limit(limit).toList());
  }
}
