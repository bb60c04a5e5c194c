package io.belfry.spring;

import io.belfry.client.JobQueue;
import io.belfry.client.Worker;
import io.belfry.client.WorkerOptions;
import org.jspecify.annotations.Nullable;

/**
 * An annotated method and the queue that feeds it.
 *
 * @param description names the annotation and the method in messages
 * @param schedule null for a listener
 */
record Endpoint(
    String description,
    HandlerMethod method,
    String queueName,
    JobQueue<?> queue,
    WorkerOptions options,
    @Nullable Schedule schedule) {

  Worker consume() {
    return queue.consume(options, method::call);
  }
}
