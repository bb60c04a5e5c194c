package io.belfry.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Calls a bean's method at each occurrence of a cron expression, on one instance of the
 * application. Occurrences never overlap. One whose method throws is tried again until the next is
 * due, and those missed while no instance ran collapse into one.
 *
 * <p>The method returns {@code void} and takes nothing, or a {@link io.belfry.client.Delivery} for
 * its {@code occurrenceTime()}. Every attribute may hold property placeholders.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface BelfryScheduled {
  /**
   * Six fields as in Spring, five as in crontab, or seven as in Quartz. Where instances differ, the
   * one that started last decides. With {@code "-"}, this instance leaves the schedule alone and
   * does not run the method.
   */
  String cron();

  /** The expression's time zone. It is not the machine's, which may differ between instances. */
  String zone() default "UTC";

  /**
   * The queue that holds this schedule and nothing else. By default it is {@code
   * application/bean.method}, where {@code application} is {@code spring.application.name} or, if
   * that is unset, the package of the bean's class. Name it to keep the schedule through a
   * renaming.
   */
  String queue() default "";
}
