package io.belfry.testkit;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** Starts and signals processes that must not outlive this JVM. */
public final class ChildProcesses {
  // The read ends when this JVM's end of the pipe closes, which even kill -9 brings about.
  private static final String WATCHDOG = "trap '' HUP INT TERM; read -r _; kill -KILL \"$1\"";
  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(60);

  private ChildProcesses() {}

  /**
   * A command, which may be added to, that runs this JVM's Java for a short while with these
   * arguments. Like the scripts, it grants what a newer Java would otherwise print warnings about.
   */
  public static List<String> java(String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "--enable-native-access=ALL-UNNAMED"));
    if (Runtime.version().feature() >= 24) {
      command.add("--sun-misc-unsafe-memory-access=allow");
    }
    command.addAll(List.of(arguments));
    return command;
  }

  /** Starts a process that is killed when this JVM ends, however it ends. */
  public static Process start(ProcessBuilder builder) {
    try {
      Process process = builder.start();
      bindToThisJvm(process.toHandle());
      return process;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Has a process that a test started, perhaps through a script, killed when this JVM ends. */
  public static void bindToThisJvm(ProcessHandle process) {
    Process watchdog = shell(WATCHDOG, Long.toString(process.pid()));
    // The watchdog goes with its process, whose id may be given to another. Unlike the Process, its
    // handle sends the signal without closing the pipe.
    var unused = process.onExit().thenRun(() -> watchdog.toHandle().destroyForcibly());
  }

  /** Sends a signal, named as for {@code kill -s}. */
  public static void signal(ProcessHandle process, String signal) {
    if (awaitExit(shell("kill -s \"$1\" \"$2\"", signal, Long.toString(process.pid()))) != 0) {
      throw new IllegalStateException("could not send " + signal + " to process " + process.pid());
    }
  }

  /** Waits for the exit code. A process that has not ended within a minute is an error. */
  public static int awaitExit(Process process) {
    try {
      Uninterruptibles.getUninterruptibly(process.onExit(), EXIT_TIMEOUT);
      return process.exitValue();
    } catch (ExecutionException | TimeoutException e) {
      throw new IllegalStateException(
          "process " + process.pid() + " still runs after " + EXIT_TIMEOUT.toSeconds() + " s", e);
    }
  }

  private static Process shell(String script, String... arguments) {
    ProcessBuilder builder =
        new ProcessBuilder("sh", "-c", script, "sh")
            .redirectOutput(Redirect.DISCARD)
            .redirectError(Redirect.DISCARD);
    builder.command().addAll(List.of(arguments));
    try {
      return builder.start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
