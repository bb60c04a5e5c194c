package io.belfry.bench.driver;

import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.belfry.testkit.ChildProcesses;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A server's process and its children, through all restarts. It runs in a directory of its own,
 * which holds {@code server.log} and {@code data}.
 */
public final class Server {
  final Path directory;
  final Path data;
  final Path log;
  final ProcessBuilder builder;
  private volatile @Nullable Process process;
  private long peakResidentKib;

  Server(Site site, String name) throws IOException {
    directory = Files.createDirectories(site.directory().resolve(name));
    data = Files.createDirectory(directory.resolve("data"));
    log = directory.resolve("server.log");
    builder =
        new ProcessBuilder()
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(Redirect.appendTo(log.toFile()));
    builder.environment().putAll(site.environment());
  }

  /** Starts it, without waiting for it to be ready. */
  public void launch() {
    process = ChildProcesses.start(builder);
  }

  /** Sends SIGKILL, if it runs, and waits for it to be gone. */
  public void kill() {
    if (isRunning()) {
      notePeak();
      family().forEach(ProcessHandle::destroyForcibly);
      awaitExit();
    }
  }

  /** Sends a signal, named as for {@code kill -s}. */
  public void signal(String name) {
    notePeak();
    ChildProcesses.signal(started().toHandle(), name);
  }

  /** The processor time of the running process. */
  public double cpuSeconds() {
    return family().stream()
            .flatMap(member -> member.info().totalCpuDuration().stream())
            .mapToLong(Duration::toNanos)
            .sum()
        / 1e9;
  }

  public double residentMib() {
    return statusKib("VmRSS:") / 1024.0;
  }

  /** The most that any of its runs has had resident. */
  public double peakResidentMib() {
    notePeak();
    return peakResidentKib / 1024.0;
  }

  /** The size of its data. Files that share their blocks through hard links count once. */
  public double diskMib() throws IOException {
    // Files come and go under a running server, which du reports but survives.
    Process du =
        new ProcessBuilder("du", "-sk", ".")
            .directory(data.toFile())
            .redirectError(Redirect.DISCARD)
            .start();
    try (var output = du.inputReader()) {
      return digits(requireNonNull(output.readLine(), "du printed nothing")) / 1024.0;
    }
  }

  @Override
  public String toString() {
    return directory.getFileName() + " (process " + started().pid() + ")";
  }

  boolean isRunning() {
    Process current = process;
    return current != null && current.isAlive();
  }

  void awaitExit() {
    ChildProcesses.awaitExit(started());
  }

  /** Has the children of a wrapper script killed when this JVM ends, as the script itself is. */
  void bindChildren() {
    started().descendants().forEach(ChildProcesses::bindToThisJvm);
  }

  List<String> dataFiles(String subdirectory) {
    String[] names = new File(data.toFile(), subdirectory).list();
    return names == null ? List.of() : Arrays.asList(names);
  }

  void deleteData() throws IOException {
    if (Files.exists(data)) {
      MoreFiles.deleteRecursively(data, RecursiveDeleteOption.ALLOW_INSECURE);
    }
  }

  private void notePeak() {
    peakResidentKib = Math.max(peakResidentKib, statusKib("VmHWM:"));
  }

  private long statusKib(String field) {
    long kib = 0;
    for (ProcessHandle member : family()) {
      try {
        kib +=
            Files.readAllLines(Path.of("/proc/" + member.pid() + "/status")).stream()
                .filter(line -> line.startsWith(field))
                .mapToLong(Server::digits)
                .sum();
      } catch (IOException ended) {
        // A process that has ended holds no memory.
      }
    }
    return kib;
  }

  private static long digits(String line) {
    return Long.parseLong(CharMatcher.inRange('0', '9').retainFrom(line));
  }

  private List<ProcessHandle> family() {
    return Stream.concat(Stream.of(started().toHandle()), started().descendants()).toList();
  }

  private Process started() {
    return requireNonNull(process, "the server was never started");
  }
}
