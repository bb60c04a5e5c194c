package io.belfry.jepsen.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Finds and runs the programs that the harness needs, given a process environment. */
record Tools(Map<String, String> environment) {
  private static final long TIMEOUT_MINUTES = 4;

  static Tools ofThisProcess() {
    return new Tools(System.getenv());
  }

  Optional<Path> find(String program) {
    return Arrays.stream(environment.getOrDefault("PATH", "").split(File.pathSeparator, -1))
        .filter(directory -> !directory.isEmpty())
        .map(directory -> Path.of(directory, program))
        .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
        .findFirst();
  }

  /** Where what was built or fetched is kept, outside the checkout. */
  Path cache() throws IOException {
    String home = Path.of(System.getProperty("user.home"), ".cache").toString();
    return Files.createDirectories(
        Path.of(environment.getOrDefault("XDG_CACHE_HOME", home), "belfry"));
  }

  /** Runs a command to its end. A failure has its output in the message. */
  void run(ProcessBuilder command) throws IOException, InterruptedException {
    Path output = Files.createTempFile(cache(), "output", ".txt");
    Process process = command.redirectErrorStream(true).redirectOutput(output.toFile()).start();
    try {
      if (!process.waitFor(TIMEOUT_MINUTES, TimeUnit.MINUTES) || process.exitValue() != 0) {
        throw new IOException(
            String.join(" ", command.command())
                + " failed: "
                + new String(Files.readAllBytes(output), UTF_8).strip());
      }
    } finally {
      process.destroyForcibly();
      Files.delete(output);
    }
  }
}
