package io.belfry.cli;

import io.belfry.client.Lease;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * Extends the leases that {@code consume} holds while a command runs or a reader is slow, and on
 * closing hands back those that were not dealt with. A worker would do the same, but it can neither
 * stop at an exact count nor tell its caller that an ack failed.
 */
final class LeaseKeeper implements AutoCloseable {
  private final Set<Lease> held = ConcurrentHashMap.newKeySet();
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final ScheduledFuture<?> extensions;

  LeaseKeeper(Duration lease) {
    long periodMs = Math.max(1, lease.toMillis() / 3);
    extensions =
        timer.scheduleAtFixedRate(
            () -> onEachHeld(each -> each.extendAsync(lease)),
            periodMs,
            periodMs,
            TimeUnit.MILLISECONDS);
  }

  void hold(Collection<? extends Lease> leases) {
    held.addAll(leases);
  }

  void letGo(Lease lease) {
    held.remove(lease);
  }

  @Override
  public void close() {
    extensions.cancel(false);
    timer.shutdown();
    onEachHeld(Lease::releaseAsync);
  }

  private void onEachHeld(Function<Lease, CompletableFuture<Boolean>> call) {
    try {
      List<CompletableFuture<Boolean>> calls = held.stream().map(call).toList();
      calls.forEach(CompletableFuture::join);
    } catch (CompletionException e) {
      // At worst the lease runs out, and the job is delivered again.
    }
  }
}
