package io.belfry.jepsen;

import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.jepsen.check.Story;
import io.belfry.jepsen.fault.Fault;
import io.belfry.jepsen.history.HistoryFile;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The history file, the report and the command line. */
class ReportingTest {
  private static final String HOSTILE = "<script>alert('ü')</script>\t\n%s";

  @TempDir Path directory;

  private Path historyWithALostJob(Story story) throws IOException {
    story.schedule("<b>", HOSTILE, 0);
    story.drained();
    Path file = directory.resolve(Round.HISTORY_FILE);
    HistoryFile.write(story.history(), file);
    return file;
  }

  @Test
  void aHistorySurvivesItsFile() throws IOException {
    Story story = new Story();
    assertThat(HistoryFile.read(historyWithALostJob(story))).isEqualTo(story.history());
  }

  @Test
  void aViolationFailsTheCommandAndShowsItsCallsAsText() throws IOException {
    Path file = historyWithALostJob(new Story());

    assertThat(Main.commandLine().execute("--check", file.toString())).isEqualTo(1);

    assertThat(directory.resolve("report.html"))
        .content()
        .contains("job &lt;b&gt; in queue q was stored", "<td>Schedule<td>", "&lt;script&gt;")
        .doesNotContain("<script", "<b>", "src=", "href=");
  }

  @Test
  void eachKindOfFaultHasAColourAndAPlaceInTheLegend() throws IOException {
    Main.commandLine().execute("--check", historyWithALostJob(new Story()).toString());

    for (Fault fault : Fault.values()) {
      assertThat(directory.resolve("report.html"))
          .content()
          .contains("." + fault.kind() + " { --colour:", "</i>" + fault.kind());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "--minutes, 0, it must be above 0",
    "--minutes, NaN, it must be above 0",
    "--nodes, 4, it must be 3 or 5",
    "--faults, meteor, there is no fault 'meteor'",
    "--check, no-such-file, there is no history at no-such-file",
    "--seed, x, is not a long"
  })
  void badInputIsNamedBeforeAnythingStarts(String option, String value, String message) {
    StringWriter errors = new StringWriter();
    int status = Main.commandLine().setErr(new PrintWriter(errors, true)).execute(option, value);
    assertThat(status).isEqualTo(2);
    assertThat(errors.toString()).contains(message);
  }
}
