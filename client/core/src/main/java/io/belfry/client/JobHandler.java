package io.belfry.client;

/**
 * What a {@link Worker} does with each job. A job can come more than once, so make it idempotent.
 */
@FunctionalInterface
public interface JobHandler<T> {
  /**
   * Does the job. The worker acks it when this returns and nacks it when this throws, unless the
   * handler has itself acked, nacked, released or given it up. If it tried to hand the job back and
   * that was refused, the job comes again.
   */
  void handle(Delivery<T> job) throws Exception;
}
