package io.belfry.cli;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Keeps a bounded amount of calls under way, and hands over their results in the calls' order. */
final class Pipeline<T> {
  private record Call<T>(CompletableFuture<T> result, long weight) {}

  private final long maxWeight;
  private final Consumer<T> onResult;
  private final Queue<Call<T>> calls = new ArrayDeque<>();
  private long weight;

  Pipeline(long maxWeight, Consumer<T> onResult) {
    this.maxWeight = maxWeight;
    this.onResult = onResult;
  }

  /**
   * Adds a call, and waits for older ones until there is room for another. Throws if one failed.
   */
  void add(CompletableFuture<T> call, long callWeight) {
    calls.add(new Call<>(call, callWeight));
    weight += callWeight;
    while (weight >= maxWeight) {
      finishOldest();
    }
  }

  void finish() {
    while (!calls.isEmpty()) {
      finishOldest();
    }
  }

  private void finishOldest() {
    Call<T> oldest = calls.remove();
    weight -= oldest.weight();
    onResult.accept(oldest.result().join());
  }
}
