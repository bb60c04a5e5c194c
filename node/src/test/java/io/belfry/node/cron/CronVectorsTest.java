package io.belfry.node.cron;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Runs expected times from other projects' test suites, when they lie beside the checkout. */
class CronVectorsTest {
  @Test
  void agreesWithEveryVector() throws IOException {
    Path file = Path.of(System.getProperty("belfry.root"), "../shared/cron/vectors.tsv");
    assumeTrue(Files.exists(file), "there is no " + file);
    List<String> lines = Files.readAllLines(file);
    List<String> disagreements = new ArrayList<>();
    for (String line : lines.subList(1, lines.size())) {
      String[] row = line.split("\t", -1);
      String expected = row[3].equals("never") ? "never" : instant(row[3]).toString();
      String actual = next(row[0], ZoneId.of(row[1]), instant(row[2]));
      if (!actual.equals(expected)) {
        disagreements.add(line + " gave " + actual);
      }
    }
    assertThat(lines).hasSizeGreaterThan(1);
    assertThat(disagreements).isEmpty();
  }

  private static String next(String expression, ZoneId zone, Instant after) {
    try {
      return CronSchedule.parse(expression, zone).next(after).map(Instant::toString).orElse("none");
    } catch (IllegalArgumentException e) {
      return e.getMessage().contains("never fires") ? "never" : e.getMessage();
    }
  }

  private static Instant instant(String text) {
    return OffsetDateTime.parse(text).toInstant();
  }
}
