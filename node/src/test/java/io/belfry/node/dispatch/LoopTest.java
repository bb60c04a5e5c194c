package io.belfry.node.dispatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class LoopTest {
  @Test
  void everyCallAfterAFailureNamesThatFailure() {
    CompletableFuture<Throwable> fatal = new CompletableFuture<>();
    try (Loop loop = new Loop(() -> {}, () -> 1_000_000_000L, fatal::complete)) {
      loop.start();
      loop.post(
          () -> {
            throw new IllegalStateException("the disk is full");
          });
      assertThat(fatal).succeedsWithin(Duration.ofSeconds(30));

      for (int call = 0; call < 2; call++) {
        assertThatThrownBy(() -> loop.execute(() -> {})).hasMessage("the disk is full");
      }
    }
  }
}
