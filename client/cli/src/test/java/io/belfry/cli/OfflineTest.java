package io.belfry.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the command does without a cluster. Its server setting is one that no client would take. */
class OfflineTest {
  private static Run belfry(String line, String... more) {
    return new Run("none", line, more);
  }

  @ParameterizedTest
  @CsvSource({
    "schedule",
    "consume",
    "cancel",
    "reschedule",
    "gather",
    "get",
    "jobs",
    "dead",
    "dead list",
    "dead retry",
    "dead drop",
    "queues",
    "queue",
    "queue show",
    "queue update",
    "queue pause",
    "queue resume",
    "queue delete",
    "import",
    "export",
    "cron",
    "cluster",
    "cluster list",
    "cluster add",
    "cluster remove",
    "cluster transfer-leader",
    "backup",
    "restore",
    "certs",
    "token",
    "status",
    "bench"
  })
  void everyCommandHasHelpWithAnExample(String command) {
    String help = belfry(command + " --help").ok().out();
    assertThat(help).startsWith("Usage: belfry " + command).contains("--json");
    assertThat(help.substring(help.indexOf("Examples:"))).contains("belfry " + command);
    assertThat(belfry("help " + command).ok().out()).isEqualTo(help);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          shedule q x                          | did you mean schedule
          dead                                 | Usage: belfry dead
          schedule q                           | the payload is missing
          schedule q x --in 30                 | without a unit
          schedule q x --in 1s --at 2027-03-01 | not both
          schedule q x --at 2027-03-28T02:30   | does not exist in Europe/Berlin
          schedule q x --at 2027-10-31T02:30   | happens twice
          schedule q x --zone Mars             | not a time zone
          schedule q x --replace               | needs --id
          schedule q x --id a --replace --once | not both
          schedule q x --header k              | KEY=VALUE
          schedule q x --cron @daily --every 1s | only one of
          schedule q x --limit 3               | need --cron
          schedule q --file /no/such/file      | no such file
          reschedule q a                       | --in or --at
          cancel q                             | either ids or --prefix
          cancel q a --prefix b                | either ids or --prefix
          dead drop q                          | either ids or --all
          jobs q --state done                  | scheduled, ready, leased or dead
          consume q --count 0                  | at least 1
          import q / --dry-run                 | is a directory
          import q - --encoding klingon        | not an encoding
          cron @daily --zone +08:00            | needs a name
          queues                               | not host:port
          """)
  void badInputIsExplained(String line, String cause) {
    Run run = belfry(line).exits(2);
    assertThat(run.err()).contains(cause);
    assertThat(run.out()).isEmpty();
  }

  @Test
  void anErrorDoesNotEchoControlCharacters() {
    assertThat(belfry("get q a", "\033[2J").exits(2).err()).contains("\\x1b[2J");
  }

  @Test
  void cronPrintsOneTimeWithItsOffsetOnEachLine() {
    assertThat(
            belfry("cron --zone Europe/Berlin --after 2027-03-27 --count 2", "30 2 * * *")
                .ok()
                .out())
        .isEqualTo("2027-03-27T02:30:00+01:00\n2027-03-28T03:00:00+02:00\n");
    assertThat(belfry("--json cron --after 2027-01-01", "0 0 0 1 1 ? 2030").ok().out())
        .isEqualTo("[\"2030-01-01T00:00:00+00:00\"]\n");
    assertThat(belfry("cron", "0 0 0 1 1 ? 2020").exits(2).err()).contains("never fires");
  }

  @Test
  void aDryRunShowsHowAFileIsRead() {
    Run run =
        belfry("import q - --dry-run")
            .withInput("id;payload;delay;x\na;b;90s;".getBytes(UTF_8))
            .ok();
    assertThat(run.out()).isEqualTo("{\"id\":\"a\",\"delay\":\"1m30s\",\"payload\":\"b\"}\n");
    assertThat(run.err()).contains("ignoring \"x\"").contains("1 job;");
  }

  @Test
  void aServerThatNeverAnswersIsNamed() throws IOException {
    try (var silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      String address = "localhost:" + silent.getLocalPort();
      assertThat(belfry("queues --timeout 300ms --servers " + address).exits(4).err())
          .contains(address);
    }
  }
}
