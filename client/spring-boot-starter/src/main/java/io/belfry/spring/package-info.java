/**
 * Belfry in Spring Boot 3 and 4: inject {@link io.belfry.spring.BelfryQueues} to schedule jobs, and
 * mark methods with {@link io.belfry.spring.BelfryListener} or {@link
 * io.belfry.spring.BelfryScheduled} to run them.
 */
@NullMarked
package io.belfry.spring;

import org.jspecify.annotations.NullMarked;
