package io.belfry.cli;

import com.google.errorprone.annotations.FormatMethod;
import io.belfry.cli.text.Durations;
import io.belfry.cli.text.Json;
import io.belfry.client.BelfryException;
import io.belfry.client.JobQueue;
import io.belfry.client.QueueSettings;
import java.time.Duration;
import java.util.Locale;
import java.util.UUID;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    description = {
      "Measure the cluster: schedule jobs a second ahead, receive and ack them.",
      "It uses a new queue, and deletes it afterwards. Without --rate it loads the cluster fully,"
          + " which slows other users down. The exit code is 1 if a job was lost or came twice."
    },
    footer = {"  belfry bench", "  belfry bench --rate 1000 --for 1m --json"})
final class BenchCommand extends Action {
  private static final Duration MAX_LENGTH = Duration.ofHours(1);
  private static final int MAX_PAYLOAD_BYTES = 1 << 20;

  @Option(
      names = "--for",
      paramLabel = "DURATION",
      description = "How long to schedule jobs, after a warm-up a third as long. Default: 30s.")
  Duration length = Duration.ofSeconds(30);

  @Option(
      names = "--rate",
      paramLabel = "N",
      description = "Jobs a second. Default: as many as 1,000 outstanding calls allow.")
  @Nullable Integer rate;

  @Option(names = "--payload-bytes", paramLabel = "N", description = "Default: 256.")
  int payloadBytes = 256;

  BenchCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() {
    checkOptions();
    JobQueue<byte[]> queue = session.queue("bench-" + UUID.randomUUID());
    // The signal is let go last, so that Ctrl-C still deletes the queue.
    try (var signal = new InterruptOnSignal(session.timeout.multipliedBy(2))) {
      queue.configure(QueueSettings.unchanged().withRetention(Duration.ofSeconds(10)));
      try {
        BenchLoad.Result warmUp = load(queue, length.dividedBy(3));
        return report(warmUp.isClean() ? load(queue, length) : warmUp);
      } catch (InterruptedException e) {
        return Exit.FAILED;
      } finally {
        delete(queue);
      }
    }
  }

  private void checkOptions() {
    if (length.isNegative() || length.isZero() || length.compareTo(MAX_LENGTH) > 0) {
      throw Failure.badInput("--for is " + Durations.format(length) + "; it must be 1ms to 1h");
    }
    if (rate != null && rate < 1) {
      throw Failure.badInput("--rate is " + rate + "; it must be at least 1");
    }
    if (payloadBytes < BenchLoad.MIN_PAYLOAD_BYTES || payloadBytes > MAX_PAYLOAD_BYTES) {
      throw Failure.badInput(
          "--payload-bytes is %s; it must be %s to %s"
              .formatted(payloadBytes, BenchLoad.MIN_PAYLOAD_BYTES, MAX_PAYLOAD_BYTES));
    }
  }

  private BenchLoad.Result load(JobQueue<byte[]> queue, Duration time) throws InterruptedException {
    double intervalNanos = rate == null ? 0 : 1e9 / rate;
    return new BenchLoad(queue, payloadBytes).run(time, intervalNanos, session.timeout);
  }

  private void delete(JobQueue<byte[]> queue) {
    // An interrupt that is still pending would end the call at once.
    Thread.interrupted();
    try {
      queue.deleteWithJobs();
    } catch (BelfryException e) {
      shell.warn("could not delete queue " + queue.name() + ": " + e.getMessage());
    }
  }

  private Exit report(BenchLoad.Result result) {
    if (session.json) {
      shell.say(
          new Json()
              .with("jobs", result.jobs())
              .with("jobs_per_s", Math.round(result.jobsPerSecond()))
              .with("schedule_p50_ms", ms(result.scheduleMicros(), 50))
              .with("schedule_p99_ms", ms(result.scheduleMicros(), 99))
              .with("lateness_p50_ms", ms(result.latenessMicros(), 50))
              .with("lateness_p99_ms", ms(result.latenessMicros(), 99))
              .with("lost", result.lost())
              .with("doubled", result.doubled())
              .toString());
    } else {
      say(
          "%,d jobs of %,d bytes, %,.0f a second",
          result.jobs(), payloadBytes, result.jobsPerSecond());
      sayTimes("schedule", result.scheduleMicros());
      sayTimes("lateness", result.latenessMicros());
      say("%,d lost, %,d doubled", result.lost(), result.doubled());
    }
    return result.isClean() ? Exit.OK : Exit.FAILED;
  }

  private void sayTimes(String what, Histogram micros) {
    say("%s: p50 %.1f ms, p99 %.1f ms", what, ms(micros, 50), ms(micros, 99));
  }

  @FormatMethod
  private void say(String format, Object... values) {
    shell.say(String.format(Locale.ROOT, format, values));
  }

  private static double ms(Histogram micros, double percentile) {
    return micros.getValueAtPercentile(percentile) / 1e3;
  }
}
