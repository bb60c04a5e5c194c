package io.belfry.bench.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.DoubleStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResultsTest {
  private final Results results = new Results();

  @BeforeEach
  void addRounds() {
    add("belfry", "jobs_per_s", 900, 100, 300);
    add("belfry", "refused", 0);
    add("redis", "jobs_per_s", 400, 100, 150, 250);
    add("redis", "refused", 0);
    add("redis", "p99_ms", 1.5);
  }

  @Test
  void theCsvHasMediansOfOddAndEvenCounts() {
    assertThat(results.csv())
        .containsExactly(
            "workload,system,metric,median,min,max",
            "herd,belfry,jobs_per_s,300,100,900",
            "herd,redis,jobs_per_s,200,100,400",
            "herd,belfry,refused,0,0,0",
            "herd,redis,refused,0,0,0",
            "herd,redis,p99_ms,1.5,1.5,1.5");
  }

  @Test
  void theTableHasARatioWhereThereIsOne() {
    assertThat(results.table())
        .containsExactly(
            "workload  metric      system  median  min  max  belfry/peer",
            "herd      jobs_per_s  belfry     300  100  900",
            "herd      jobs_per_s  redis      200  100  400          1.5",
            "herd      refused     belfry       0    0    0",
            "herd      refused     redis        0    0    0",
            "herd      p99_ms      redis      1.5  1.5  1.5");
  }

  @Test
  void theChartScalesItsBarsToTheHighestRoundAndLeavesOutWhatHasNoPeer() {
    results.add("soak", "belfry", "jobs_per_s", 5_000);

    assertThat(String.join("\n", Chart.of(results)))
        .containsSubsequence(">belfry<", "width='170'", ">300<", ">redis<", "width='113'", ">200<")
        .doesNotContain("soak");
    assertThat(Chart.of(new Results())).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"123456789,123500000", "0.000012344,0.00001234", "2.50,2.5", "0,0"})
  void numbersHaveFourDigitsAndNoExponent(double value, String text) {
    assertThat(Results.number(value)).isEqualTo(text);
  }

  private void add(String system, String metric, double... rounds) {
    DoubleStream.of(rounds).forEach(value -> results.add("herd", system, metric, value));
  }
}
