package io.belfry.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.client.Job;
import io.belfry.client.NewJob;
import io.belfry.client.Repeat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ImportExportTest extends WithNode {
  private static String rows(int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> "job-" + i + ",payload " + i + ",0\n")
        .collect(Collectors.joining("", "id,payload,delay\n", ""));
  }

  @ParameterizedTest
  @ValueSource(strings = {"jsonl", "csv"})
  void anExportRoundTrips(String format) {
    belfry("schedule " + format + " - --id binary --in 1d").withInput(new byte[] {-5, 0, 13}).ok();
    belfry("schedule " + format + " - --id largest --in 1d").withInput(new byte[1 << 20]).ok();
    belfry("schedule " + format + " =A1 --id 007 --header 键=\"值\",\n --at 2077-01-01").ok();
    belfry("schedule " + format + " x --id cron --cron @daily --zone Asia/Shanghai --limit 9").ok();
    belfry("schedule " + format + " --id rate --every 1h --catch-up --until 2077-01-01", "").ok();

    Run export = belfry("export " + format + " --format " + format).ok();
    assertThat(export.err()).contains("1 job with a repeat limit");
    belfry("import copy-" + format + " -").withInput(export.bytes()).ok();

    for (String id : List.of("binary", "largest", "007", "cron", "rate")) {
      Job<String> original = job(format, id);
      Job<String> copy = job("copy-" + format, id);
      assertThat(copy.payloadBytes()).isEqualTo(original.payloadBytes());
      assertThat(List.of(copy.dueTime(), copy.headers(), copy.repeat()))
          .isEqualTo(List.of(original.dueTime(), original.headers(), original.repeat()));
    }
  }

  @Test
  void importingAgainAddsOnlyWhatIsMissing(@TempDir Path directory) throws IOException {
    belfry("import again -").withInput(rows(3_000).getBytes(UTF_8)).ok();
    assertThat(belfry("consume again --count 2").ok().out()).isEqualTo("payload 0\npayload 1\n");

    Path file = Files.writeString(directory.resolve("jobs.csv"), rows(5_000));
    Run run = belfry("import again --json", file.toString()).onTerminal().ok();
    assertThat(run.json()).hasToString("{\"queue\":\"again\",\"created\":2000,\"existing\":3000}");
    assertThat(run.err()).contains("\rStored 1 of 5,000 jobs");
    assertThat(belfry("export again").ok().out()).hasLineCount(4_998);
  }

  @Test
  void oneBadRowAtTheEndStoresNothing() {
    Run run =
        belfry("import refused -").withInput((rows(5_000) + "z,x,soon").getBytes(UTF_8)).exits(2);
    assertThat(run.err()).contains("line 5002: delay \"soon\"").contains("nothing was stored");
    assertThat(queue("refused").status()).isEmpty();
  }

  @Test
  void anExportSaysWhatItCannotCarry() throws InterruptedException {
    queue("lossy").schedule("dead", "", Duration.ZERO);
    queue("lossy").take().giveUp("no");
    queue("lossy").gather("parts", "one", "", 2, Duration.ofHours(1));
    Run run = belfry("export lossy").exits(1);
    assertThat(run.json().get("id").asText()).isEqualTo("dead");
    assertThat(run.err()).contains("1 dead or leased job").contains("left out 1 gathered job");
    belfry("export mistyped").exits(3);
  }

  @Test
  void anExportSaysWhenAFixedRateWouldShift() throws InterruptedException {
    queue("shifted").schedule(NewJob.of("a", "").withRepeat(Repeat.fixedRate(Duration.ofDays(1))));
    assertThat(belfry("export shifted").ok().err()).isEmpty();
    queue("shifted").take().nack("later", Duration.ofMinutes(17));
    assertThat(belfry("export shifted").ok().err()).contains("1 fixed-rate job");
  }

  @Test
  void anOccurrenceThatWasMovedPastItsSeriesEndStillImports() {
    Instant end = Instant.parse("2077-01-01T00:00:00Z");
    Repeat hourly = Repeat.fixedRate(Duration.ofHours(1)).withEndTime(end);
    queue("moved").schedule(NewJob.of("a", "").withRepeat(hourly));
    queue("moved").reschedule("a", end.plusSeconds(5));
    belfry("import moved-copy -").withInput(belfry("export moved").ok().bytes()).ok();
    assertThat(job("moved-copy", "a").dueTime()).isEqualTo(end.plusSeconds(5));
  }
}
