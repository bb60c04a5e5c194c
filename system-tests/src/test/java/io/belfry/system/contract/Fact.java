package io.belfry.system.contract;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * A test of something that api.proto says. It gets queues of its own on the {@link SharedCluster},
 * and runs beside the other facts of its class, since most of them wait.
 */
@Test
@Execution(ExecutionMode.CONCURRENT)
@ExtendWith(SharedCluster.class)
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@interface Fact {}
