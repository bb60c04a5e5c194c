package io.belfry.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.belfry.client.JobInfo;
import io.belfry.client.JobState;
import io.belfry.client.NewJob;
import io.belfry.testkit.ChildProcesses;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConsumeTest extends WithNode {
  @TempDir Path directory;

  private static List<String> fill(String name, int count) {
    List<String> payloads = IntStream.range(0, count).mapToObj(i -> "job " + i).toList();
    queue(name).scheduleAll(payloads.stream().map(text -> NewJob.of(text, text)).toList());
    return payloads;
  }

  @Test
  void takesExactlyTheCountInOrder() {
    List<String> payloads = fill("counted", 150);
    assertThat(belfry("consume counted --count 101").ok().out().lines())
        .containsExactlyElementsOf(payloads.subList(0, 101));
    assertThat(queue("counted").list())
        .hasSize(49)
        .allMatch(job -> job.state() == JobState.READY && job.attempts() == 0);
    assertThat(belfry("consume counted --count 50 --wait 0").exits(3).err()).contains("49 of 50");
    assertThat(belfry("consume counted --wait 50ms").ok().out()).isEmpty();
  }

  @Test
  void whatCouldNotBePrintedIsHandedBack() {
    fill("piped", 100);
    OutputStream closesAfter61Lines =
        new OutputStream() {
          int lines;

          @Override
          public void write(int b) throws IOException {
            if (lines == 61) {
              throw new IOException("Broken pipe");
            }
            lines += b == '\n' ? 1 : 0;
          }
        };
    belfry("consume piped").into(closesAfter61Lines).exits(1);
    assertThat(queue("piped").list())
        .hasSize(39)
        .allMatch(job -> job.state() == JobState.READY && job.attempts() == 0)
        .extracting(JobInfo::id)
        .contains("job 61");
  }

  @Test
  void aTerminalGetsEscapesAndAPipeTheExactBytes() {
    String payload = "\033]0;title\007\n订单";
    queue("raw").scheduleAll(List.of(NewJob.of(payload), NewJob.of(payload), NewJob.of(payload)));
    assertThat(belfry("consume raw --count 1").onTerminal().ok().out())
        .isEqualTo("\\x1b]0;title\\x07\n订单\n");
    assertThat(belfry("consume raw --count 1").ok().out()).isEqualTo(payload + "\n");
    assertThat(
            belfry("consume raw --count 1 --json").onTerminal().ok().json().get("payload").asText())
        .isEqualTo(payload);
  }

  @Test
  void aCommandGetsThePayloadAsInputAndItsExitCodeDecides() throws IOException {
    String text = "$(touch " + directory + "/ran); 'x'";
    queue("executed").schedule(text, text, Duration.ZERO);
    String save = "cd '" + directory + "' && cat > payload && printf %s \"$BELFRY_JOB_ID\" > id";
    belfry("consume executed --count 1 --exec", save).ok();
    assertThat(Files.readString(directory.resolve("payload"), UTF_8)).isEqualTo(text);
    assertThat(Files.readString(directory.resolve("id"), UTF_8)).isEqualTo(text);
    assertThat(directory.resolve("ran")).doesNotExist();
    assertThat(job("executed", text).state()).isEqualTo(JobState.DONE);

    queue("executed").schedule("unread", "x".repeat(1 << 20), Duration.ZERO);
    belfry("consume executed --count 1 --exec", "echo no card >&2; exit 7").ok();
    assertThat(job("executed", "unread").lastError()).contains("exit code 7: no card");
  }

  @Test
  void aSlowCommandKeepsItsLease() throws InterruptedException {
    fill("slow", 1);
    String untilTold = "until [ -e '" + directory + "/go' ]; do sleep 0.05; done";
    var run =
        CompletableFuture.runAsync(
            () -> belfry("consume slow --count 1 --lease 4s --exec", untilTold).ok());
    try {
      await().until(() -> job("slow", "job 0").state() == JobState.LEASED);
      assertThat(queue("slow").poll(Duration.ofSeconds(8))).isEmpty();
    } finally {
      directory.resolve("go").toFile().mkdir();
      run.join();
    }
    assertThat(job("slow", "job 0").state()).isEqualTo(JobState.DONE);
  }

  /** Ctrl-C goes to the command too, which dies of it before this process has heard. */
  @Test
  void aSignalThatReachesTheCommandFirstCostsNoAttempt() throws Exception {
    fill("grouped", 1);
    Path dying = directory.resolve("dying");
    String command = "touch '" + dying + "'; exit 130";
    var run = new FutureTask<>(() -> belfry("consume grouped --count 1 --exec", command).ok());
    Thread consumer = new Thread(run);
    consumer.start();
    try {
      await().atMost(Duration.ofMinutes(1)).until(() -> Files.exists(dying));
      Thread.sleep(100);
    } finally {
      consumer.interrupt();
    }
    assertThat(run.get().err()).isEmpty();
    assertThat(job("grouped", "job 0").state()).isEqualTo(JobState.READY);
    assertThat(job("grouped", "job 0").attempts()).isZero();

    belfry("consume grouped --count 1 --exec", "exit 130").ok();
    assertThat(job("grouped", "job 0").lastError()).contains("exit code 130");
  }

  @Test
  void aSignalStopsTheCommandAndHandsItsJobBack() throws Exception {
    fill("stopped", 1);
    Path started = directory.resolve("started");
    List<String> command =
        ChildProcesses.java(
            "-cp",
            System.getProperty("java.class.path"),
            Main.class.getName(),
            "consume",
            "stopped",
            "--servers=" + node.address(),
            "--timeout=1m",
            "--exec=touch '" + started + "'; sleep 100");
    Process process =
        ChildProcesses.start(
            new ProcessBuilder(command)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(directory.resolve("errors").toFile()));
    try {
      await().atMost(Duration.ofMinutes(1)).until(() -> Files.exists(started));
    } finally {
      process.destroy();
    }
    assertThat(process.waitFor()).isEqualTo(128 + 15);
    assertThat(directory.resolve("errors")).isEmptyFile();
    assertThat(job("stopped", "job 0").state()).isEqualTo(JobState.READY);
    assertThat(job("stopped", "job 0").attempts()).isZero();
  }
}
