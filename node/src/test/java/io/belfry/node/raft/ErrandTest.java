package io.belfry.node.raft;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class ErrandTest {
  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private final AtomicInteger runs = new AtomicInteger();

  @Test
  void allWhoAskDuringARunShareOneMore() {
    CompletableFuture<Void> begun = new CompletableFuture<>();
    CompletableFuture<Void> mayEnd = new CompletableFuture<>();
    Errand errand =
        new Errand(
            thread,
            0,
            () -> {
              runs.incrementAndGet();
              begun.complete(null);
              mayEnd.join();
            });
    errand.ask();
    begun.join();
    errand.ask();
    errand.ask();
    mayEnd.complete(null);
    Threads.stop(thread);

    assertThat(runs).hasValue(2);
  }

  @Test
  void aStopLetsAWaitingRunHappenButNoLaterOne() {
    Errand errand = new Errand(thread, 50, runs::incrementAndGet);
    errand.ask();
    Threads.stop(thread);
    errand.ask();

    assertThat(runs).hasValue(1);
  }
}
