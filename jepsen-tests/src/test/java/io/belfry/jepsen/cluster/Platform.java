package io.belfry.jepsen.cluster;

import static org.junit.jupiter.api.Assumptions.abort;

/** What a test needs of the machine. */
public final class Platform {
  private Platform() {}

  /** Skips the test, with the reason, where the shim cannot run. In CI it fails instead. */
  public static void requireDiskShim() {
    DiskShim.obstacle()
        .ifPresent(
            reason -> {
              if (System.getenv("CI") != null) {
                throw new AssertionError("CI must not skip this test: " + reason);
              }
              System.out.println("Skipped: " + reason);
              abort(reason);
            });
  }
}
