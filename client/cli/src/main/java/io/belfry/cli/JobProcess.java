package io.belfry.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.belfry.client.Delivery;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Runs the command of {@code consume --exec} for one job. Nothing of the job is in its text. */
final class JobProcess {
  private static final int ERROR_CHARACTERS = 1_000;
  private static final long STOP_SECONDS = 2;

  /** A child that the command left in the background may keep its standard error open for ever. */
  private static final long LAST_WORDS_MS = 500;

  /** The exit codes of a command that died of HUP, INT or TERM. */
  private static final Set<Integer> SIGNALLED = Set.of(128 + 1, 128 + 2, 128 + 15);

  private final Shell shell;
  private volatile String lastErrorOutput = "";

  JobProcess(Shell shell) {
    this.shell = shell;
  }

  /** Returns why the command failed, or nothing if it succeeded. An interrupt stops the command. */
  Optional<String> run(String command, Delivery<?> job, byte[] input)
      throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder("/bin/sh", "-c", command)
            .redirectOutput(ProcessBuilder.Redirect.INHERIT);
    Map<String, String> environment = builder.environment();
    environment.put("BELFRY_QUEUE", job.queue());
    environment.put("BELFRY_JOB_ID", job.id());
    environment.put("BELFRY_ATTEMPT", Integer.toString(job.attempts()));
    environment.put("BELFRY_DUE_TIME", job.dueTime().toString());
    environment.put("BELFRY_FENCE", Long.toUnsignedString(job.fence()));
    Process process = builder.start();
    inBackground(() -> feed(process, input));
    Thread errors = inBackground(() -> passOnErrors(process));
    int code;
    try {
      code = process.waitFor();
    } catch (InterruptedException e) {
      stop(process);
      throw e;
    }
    try {
      errors.join(LAST_WORDS_MS);
    } catch (InterruptedException e) {
      // The command has finished, so its result still counts.
      Thread.currentThread().interrupt();
    }
    if (SIGNALLED.contains(code)) {
      // Ctrl-C reaches the command before it interrupts this thread, and is not the job's failure.
      TimeUnit.SECONDS.sleep(STOP_SECONDS);
    }
    String said = lastErrorOutput.strip();
    return code == 0
        ? Optional.empty()
        : Optional.of("exit code " + code + (said.isEmpty() ? "" : ": " + said));
  }

  private static void feed(Process process, byte[] input) {
    try (OutputStream in = process.getOutputStream()) {
      in.write(input);
    } catch (IOException e) {
      // A command need not read its input. Its exit code decides.
    }
  }

  private void passOnErrors(Process process) {
    byte[] buffer = new byte[8 << 10];
    try (InputStream errors = process.getErrorStream()) {
      for (int count = errors.read(buffer); count >= 0; count = errors.read(buffer)) {
        shell.err().write(buffer, 0, count);
        String all = lastErrorOutput + new String(buffer, 0, count, UTF_8);
        int kept = Math.min(ERROR_CHARACTERS, all.codePointCount(0, all.length()));
        lastErrorOutput = all.substring(all.offsetByCodePoints(all.length(), -kept));
      }
    } catch (IOException e) {
      // The stream is closed when the command is stopped.
    }
  }

  private static void stop(Process process) throws InterruptedException {
    List<ProcessHandle> children = process.descendants().toList();
    process.destroy();
    children.forEach(ProcessHandle::destroy);
    if (!process.waitFor(STOP_SECONDS, TimeUnit.SECONDS)) {
      process.destroyForcibly();
      children.forEach(ProcessHandle::destroyForcibly);
    }
  }

  private static Thread inBackground(Runnable task) {
    Thread thread = new Thread(task, "belfry-exec");
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
