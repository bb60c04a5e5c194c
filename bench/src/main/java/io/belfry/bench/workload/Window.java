package io.belfry.bench.workload;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.MINUTES;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.belfry.bench.driver.Driver;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Holds a producer to {@link Driver#WINDOW} outstanding calls. A failed call fails the next. */
final class Window {
  private final Semaphore room = new Semaphore(Driver.WINDOW);
  private volatile @Nullable Throwable failure;

  /** Makes the call once there is room for it. */
  @CanIgnoreReturnValue
  CompletableFuture<?> submit(Callable<CompletableFuture<?>> call) throws Exception {
    take(1);
    return call.call()
        .whenComplete(
            (result, error) -> {
              if (error != null) {
                failure = error;
              }
              room.release();
            });
  }

  void awaitAnswers() throws InterruptedException {
    take(Driver.WINDOW);
    room.release(Driver.WINDOW);
  }

  private void take(int calls) throws InterruptedException {
    checkState(room.tryAcquire(calls, 2, MINUTES), "a call had no answer for two minutes");
    Throwable error = failure;
    if (error != null) {
      throw new IllegalStateException("a call failed", error);
    }
  }
}
