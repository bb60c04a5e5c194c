package io.belfry.cli;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * While open, turns Ctrl-C or a TERM signal into an interrupt of the thread that opened it, and
 * gives that thread some time to tidy up before the process ends.
 */
final class InterruptOnSignal implements AutoCloseable {
  private final CountDownLatch closed = new CountDownLatch(1);
  private final Thread hook;

  InterruptOnSignal(Duration grace) {
    Thread owner = Thread.currentThread();
    hook =
        new Thread(
            () -> {
              owner.interrupt();
              try {
                closed.await(grace.toMillis(), TimeUnit.MILLISECONDS);
              } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
              }
            });
    Runtime.getRuntime().addShutdownHook(hook);
  }

  @Override
  public void close() {
    closed.countDown();
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException e) {
      // The signal has come, and the hook is running.
    }
  }
}
