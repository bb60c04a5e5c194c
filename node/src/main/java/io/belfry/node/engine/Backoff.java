package io.belfry.node.engine;

import com.google.common.hash.Hashing;
import com.google.common.math.LongMath;
import io.belfry.node.model.Policy;

/** How long a failed job waits: doubling with each attempt up to a cap, less up to a fifth. */
final class Backoff {
  private Backoff() {}

  static long delayMs(Policy policy, int attempts, long seed) {
    long doubledMs =
        LongMath.saturatedMultiply(policy.getMinBackoffMs(), 1L << Math.min(attempts - 1, 62));
    long fullMs = Math.min(doubledMs, policy.getMaxBackoffMs());
    // A fingerprint, unlike a random generator, is the same in every release and on every JDK.
    long noise = Hashing.farmHashFingerprint64().hashLong(seed).asLong();
    return fullMs - Math.floorMod(noise, fullMs / 5 + 1);
  }
}
