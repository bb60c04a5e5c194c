package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starting and stopping this package's threads. */
final class Threads {
  private static final Logger log = LoggerFactory.getLogger(Threads.class);

  private Threads() {}

  static ThreadFactory named(String name) {
    return new ThreadFactoryBuilder().setNameFormat(name).setDaemon(true).build();
  }

  /** Lets running work finish. It never interrupts, which would close a file in mid-write. */
  static void stop(ExecutorService executor) {
    executor.shutdown();
    if (!Uninterruptibles.awaitTerminationUninterruptibly(executor, 30, SECONDS)) {
      log.warn("A thread of the Raft node is still busy after 30 s.");
    }
  }

  /** Polls, for the waits of an orderly stop. Returns whether the condition came true. */
  static boolean await(Duration limit, BooleanSupplier condition) {
    long startNanos = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - startNanos > limit.toNanos()) {
        return false;
      }
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(2));
    }
    return true;
  }
}
