package io.belfry.cli.bulk;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.belfry.cli.Mutations;
import io.belfry.client.Repeat;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class JobFileTest {
  private static final String CSV = "id,payload,due_time\na,订单,2027-03-01T01:00:00Z\n";
  private static final String JSON =
      "{\"id\":\"a\",\"due_time\":\"2027-03-01T01:00:00Z\",\"payload\":\"订单\"}";
  private static final ZoneId SHANGHAI = ZoneId.of("Asia/Shanghai");

  @TempDir static Path scratch;

  private record Read(List<FileJob> jobs, Findings findings) {
    List<String> rows() {
      assertThat(findings.problems()).isEmpty();
      return jobs.stream().map(JobFormat.JSONL::row).toList();
    }
  }

  static Stream<String> sameJob() {
    return Stream.of(
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        CSV.strip(),
        CSV.replace(',', ';'),
        CSV.replace(',', '\t'),
        CSV.replace(",", ", "),
        CSV.replace("\n", ",,\n"),
        "sep=;\n" + CSV.replace(',', ';'),
        "\"Orders\" of March,,\n\n" + CSV.replace("\n", "\n,,\n  \n"),
        "Note,\"Due Time\",PAYLOAD, ID \nx,1803862800,订单, a ",
        "id,payload,dueTime,delay\na,订单,1803862800000,",
        "id,payload,due_time,time_zone\na,订单,2027-03-01 09:00,Asia/Shanghai",
        "id,payload_base64,due_time\na,6K6i5Y2V,2027-03-01 09:00+08:00",
        JSON,
        "# March\n// by id\n" + JSON + "\n# the end",
        "\ufeff\r\n" + JSON + "\r\n\r\n",
        "[\n" + JSON.replace(",", ",\n  ") + "\n]",
        "{\"ID\":\"a\",\"dueTime\":1803862800,\"delay\":null,\"x\":[{}],\"payload\":\"订单\"}");
  }

  @ParameterizedTest
  @MethodSource("sameJob")
  void takesFilesAsPeopleSaveThem(String file) throws IOException {
    assertThat(read(file).rows()).containsExactly(JSON);
  }

  @Test
  void takesOtherEncodingsAndAZone() throws IOException {
    Charset gbk = Charset.forName("GBK");
    byte[] local = CSV.replace("T01:00:00Z", " 09:00").getBytes(gbk);
    assertThat(read(local, gbk, SHANGHAI).rows()).containsExactly(JSON);
    assertThat(read(("\ufeff" + CSV).getBytes(UTF_16LE), UTF_8, null).rows()).containsExactly(JSON);
    assertThat(read(local, UTF_8, SHANGHAI).findings().problems().get(0))
        .startsWith("line 2: ")
        .contains("--encoding");
  }

  @Test
  void aPayloadIsKeptExactly() throws IOException {
    assertThat(read("id,payload,delay_ms\na,'=x' ,1500").rows())
        .containsExactly("{\"id\":\"a\",\"delay\":\"1s500ms\",\"payload\":\"'=x' \"}");
    assertThat(read("id,payload,delay,\"Note, if any\"\na, x ,0,").jobs().get(0).payload())
        .asString(UTF_8)
        .isEqualTo(" x ");
    String object = "{\"n\":[12345678901234567890.10,1e2],\"s\":null}";
    Read read = read("{\"id\":7,\"payload\":" + object + ",\"delay\":0}");
    assertThat(read.jobs().get(0).payload()).asString(UTF_8).isEqualTo(object);
  }

  static Stream<Arguments> badFiles() {
    String header = "id,payload,delay\n";
    String start = "{\"id\":\"b\",\"payload\":\"\",";
    return Stream.of(
        arguments("a,b,1s", 1, "neither JSON nor a CSV header"),
        arguments("payload,delay\nx,1s", 1, "no column id"),
        arguments("id,payload,due\na,x,1s", 1, "no column due_time or delay"),
        arguments("id,payload,delay,ID\n", 1, "twice"),
        arguments("PK\3\4", 1, "workbook"),
        arguments("a,x,1s\n" + header, 1, "above the header"),
        arguments("a,x,0 9 * * *\nid,payload,cron\n", 1, "above the header"),
        arguments("a,x,1h\nid,payload,fixed_rate\n", 1, "above the header"),
        arguments("Title\n\n" + header + "a,\"x\ny\",1s\n\nb,x,soon", 7, "delay \"soon\""),
        arguments(header + "a,x,60", 2, "delay_seconds"),
        arguments(header + "a,x,", 2, "due_time or delay is missing"),
        arguments(header + "a,x,y,1s", 2, "3 cells and this row 4"),
        arguments(header + "a,x", 2, "3 cells and this row 2"),
        arguments(header + ",x,1s", 2, "id is missing"),
        arguments(header + "a\033,x,1s", 2, "control character"),
        arguments(header + "é".repeat(128) + ",x,1s", 2, "id is 256 bytes"),
        arguments(header + "a," + "x".repeat((1 << 20) + 1) + ",1s", 2, "payload is 1048577 bytes"),
        arguments(header + "a,x,101y", 2, "100 years"),
        arguments(header + "a,x,1s\nb,x,1s\na,y,2s", 4, "also on line 2"),
        arguments(header + "a,\"x,1s\nb,x,1s\n", 2, "quote"),
        arguments(header + "a,\"" + "x\n".repeat(4 << 20), 2, "longer than any job"),
        arguments(CSV + "b,x,01/02/2027 09:00", 3, "ambiguous"),
        arguments(CSV + "b,x,2027-03-01 09:00", 3, "--zone"),
        arguments(JSON + "\n" + start + "\n" + JSON, 2, "not valid JSON"),
        arguments(JSON + "\n\n7", 3, "not a JSON object"),
        arguments("{\"id\":\"a\",\"delay\":0}", 1, "payload is missing"),
        arguments("{\"id\":\"a\",\"delay\":0,\"payload\":\"\\ud800\"}", 1, "surrogate"),
        arguments(start + "\"delay\":0,\"due_time\":0}", 1, "not both"),
        arguments(start + "\"delay\":0,\"delay\":0}", 1, "twice"),
        arguments(start + "\"delay\":0,\"headers\":{\"a\":{}}}", 1, "headers"),
        arguments(start + "\"delay\":0,\"catch_up\":true}", 1, "need cron"),
        arguments(start + "\"cron\":\"0 0 30 2 *\"}", 1, "never fires"),
        arguments(start + "\"cron\":\"0 0 0 1 1 ? 2020\"}", 1, "never fires"),
        arguments(start + "\"cron\":\"@daily\",\"time_zone\":\"+08:00\"}", 1, "needs a name"),
        arguments(start + "\"fixed_rate\":\"9ms\"}", 1, "10 ms"),
        arguments(start + "\"fixed_rate\":\"1s\",\"repeat_end_time\":0}", 1, "before the first"));
  }

  @ParameterizedTest(name = "line {1}: {2}")
  @MethodSource("badFiles")
  void namesTheLineAndTheCause(String file, int line, String cause) throws IOException {
    assertThat(read(file).findings().problems())
        .singleElement()
        .asString()
        .startsWith("line " + line + ": ")
        .contains(cause);
  }

  @Test
  void findsRepeatedIdsThatDoNotFitInMemory() throws IOException {
    Findings findings = new Findings();
    try (var ids = new RepeatedIds(20, scratch, findings)) {
      for (int line = 1; line <= 1_000; line++) {
        ids.add("job-" + line % 998, line);
      }
      ids.finish();
    }
    assertThat(findings.problems())
        .containsExactly(
            "line 999: id \"job-1\" is also on line 1",
            "line 1000: id \"job-2\" is also on line 2");
    assertThat(scratch).isEmptyDirectory();
  }

  @ParameterizedTest
  @EnumSource
  void readsBackWhateverItWrites(JobFormat format) throws IOException {
    Random random = new Random(1);
    List<Repeat> rules =
        List.of(
            Repeat.cron("@daily", SHANGHAI).withCatchUp(true),
            Repeat.fixedRate(Duration.ofMillis(1_010)).withLimit(3),
            Repeat.fixedDelay(Duration.ofDays(9)).withEndTime(Instant.ofEpochSecond(1L << 33)));
    List<FileJob> jobs = new ArrayList<>();
    for (int i = 0; i < 1_000; i++) {
      String text = Mutations.of(random, "", "=1+1", "'a", "007", " a,\"b\"\n", "TRUE", "#");
      byte[] bytes = new byte[random.nextInt(5)];
      random.nextBytes(bytes);
      String decoration = Stream.of("", "0", " ", "'", "-", "@🔔").toList().get(random.nextInt(6));
      jobs.add(
          new FileJob(
              decoration + i + (random.nextBoolean() ? " " : ""),
              random.nextInt(4) == 0 ? bytes : text.getBytes(UTF_8),
              random.nextBoolean() ? Map.of() : Map.of(text, text),
              Instant.ofEpochMilli(random.nextLong(1L << 41)),
              null,
              i % 5 < rules.size() ? rules.get(i % 5) : null));
    }
    Read read = read(write(format, jobs));
    assertThat(read.findings().problems()).isEmpty();
    assertThat(read.jobs().stream().map(JobFileTest::contents))
        .isEqualTo(jobs.stream().map(JobFileTest::contents).toList());
  }

  @Test
  void aSpreadsheetIsGivenNoFormulaAndNothingToRewrite() throws IOException {
    for (String text :
        List.of("=A1", "+1", "-x", "@a", "\t=1", "007", "1e5", "3/4", "MAR1", "true")) {
      var job = new FileJob(text, text.getBytes(UTF_8), Map.of(), Instant.EPOCH, null, null);
      List<String> cells =
          CSVParser.parse(JobFormat.CSV.row(job), CSVFormat.RFC4180).getRecords().get(0).toList();
      assertThat(cells).doesNotContain(text).filteredOn(("'" + text)::equals).hasSize(2);
    }
  }

  @Test
  void anyFileGivesJobsOrClearErrors() throws IOException {
    Random random = new Random(1);
    String rich =
        "{\"id\":1,\"payload\":{\"a\":[1]},\"headers\":{\"k\":\"v\"},\"cron\":\"0 9 * * *\","
            + "\"repeat_limit\":2}\n";
    int accepted = 0;
    for (int i = 0; i < 3_000; i++) {
      String file =
          Mutations.of(random, CSV, rich + JSON, "T\nid;payload;delay\n\"a\";\"b\nc\";1s");
      Read read = read(file);
      assertThat(read.findings().problems())
          .as("seed 1, case %d", i)
          .allMatch(p -> p.matches("line [1-9]\\d*: \\P{Cc}{10,2200}") && !p.contains("Exception"));
      accepted += read.jobs().isEmpty() ? 0 : 1;
    }
    assertThat(accepted).isBetween(600, 2_400);
  }

  private static List<?> contents(FileJob job) {
    return Arrays.asList(
        job.id(), ByteBuffer.wrap(job.payload()), job.headers(), job.dueTime(), job.repeat());
  }

  private static String write(JobFormat format, List<FileJob> jobs) {
    return Stream.concat(format.header().stream(), jobs.stream().map(format::row))
        .collect(Collectors.joining("\n"));
  }

  private static Read read(String file) throws IOException {
    return read(file.getBytes(UTF_8), UTF_8, null);
  }

  private static Read read(byte[] bytes, Charset encoding, ZoneId zone) throws IOException {
    var options = new JobFile.Options(encoding, zone, scratch);
    try (JobFile file = JobFile.copyOf(new ByteArrayInputStream(bytes), options)) {
      Read read = new Read(new ArrayList<>(), file.check(count -> {}));
      if (read.findings().problemCount() == 0) {
        file.forEach(read.jobs()::add);
      }
      return read;
    }
  }
}
