package io.belfry.bench;

import io.belfry.testkit.ChildProcesses;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Stands in for a slower disk, by a library that is preloaded into the servers. */
final class SlowSync {
  private SlowSync() {}

  /** Compiles the library into {@code directory}, and returns the variables that load it. */
  static Map<String, String> environment(Path checkout, Path directory, int syncMs)
      throws IOException {
    Path library = directory.resolve("slow_sync.so");
    if (library.toString().matches(".*[\\s:].*")) {
      // The loader would split the name, and the servers would silently run at full speed.
      throw new IllegalArgumentException("--sync-ms needs a --dir without spaces or colons");
    }
    String source = checkout.resolve("bench/src/main/c/slow_sync.c").toString();
    String nanos = "-DSYNC_NANOS=" + syncMs * 1_000_000L + "LL";
    Path log = directory.resolve("cc.log");
    Process compiler;
    try {
      compiler =
          new ProcessBuilder(
                  "cc", "-O2", "-shared", "-fPIC", nanos, "-o", library.toString(), source)
              .redirectErrorStream(true)
              .redirectOutput(log.toFile())
              .start();
    } catch (IOException e) {
      throw new IllegalArgumentException("--sync-ms needs cc on the PATH; install gcc or clang", e);
    }
    if (ChildProcesses.awaitExit(compiler) != 0) {
      throw new IOException("cannot compile " + source + ": " + Files.readString(log));
    }
    return Map.of("LD_PRELOAD", library.toString());
  }
}
