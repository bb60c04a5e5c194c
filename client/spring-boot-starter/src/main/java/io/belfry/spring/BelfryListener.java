package io.belfry.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Calls a bean's method with each due job of a queue. The job is acked when the method returns, and
 * tried again after the queue's backoff when it throws. A job can come more than once, so make the
 * method idempotent.
 *
 * <p>The method returns {@code void} and takes the payload, the {@link io.belfry.client.Delivery},
 * or both. The payload is decoded as {@link BelfryQueues} describes. The call goes through the
 * bean's proxy, so a transaction on the method commits before the ack.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface BelfryListener {
  /** The queue's name. It may hold property placeholders. */
  String queue();

  /** How many jobs this instance of the application works on at once. */
  int concurrency() default 1;

  /** Takes the place of {@link #concurrency}, and may hold property placeholders. */
  String concurrencyString() default "";
}
