package io.belfry.system.contract;

import static io.belfry.system.contract.Wire.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.util.concurrent.Futures;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;

/** Threads that each repeat a step until closed. Closing throws what any of them threw. */
final class Crowd implements AutoCloseable {
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Future<?>> loops = new ArrayList<>();
  private volatile boolean closing;

  void repeat(int threadCount, Runnable step) {
    for (int i = 0; i < threadCount; i++) {
      loops.add(
          threads.submit(
              () -> {
                while (!closing) {
                  step.run();
                }
              }));
    }
  }

  /** Waits for something that the threads bring about, unless one of them fails first. */
  void awaitUntil(Callable<Boolean> condition) {
    eventually()
        .atMost(150, SECONDS)
        .until(() -> loops.stream().anyMatch(Future::isDone) || condition.call());
  }

  /** Makes many calls with a bounded number outstanding, and returns the answers in order. */
  static <T> List<T> pipeline(int count, int outstanding, IntFunction<Future<T>> call)
      throws InterruptedException, ExecutionException {
    List<T> answers = new ArrayList<>();
    Deque<Future<T>> calls = new ArrayDeque<>();
    for (int i = 0; i < count || !calls.isEmpty(); i++) {
      if (i < count) {
        calls.add(call.apply(i));
      }
      if (i >= count || calls.size() >= outstanding) {
        answers.add(calls.remove().get());
      }
    }
    return answers;
  }

  @Override
  public void close() {
    closing = true;
    threads.shutdown();
    loops.forEach(Futures::getUnchecked);
  }
}
