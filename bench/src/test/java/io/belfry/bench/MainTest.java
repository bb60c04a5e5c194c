package io.belfry.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.belfry.bench.driver.Subject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class MainTest {
  private final ByteArrayOutputStream output = new ByteArrayOutputStream();
  @TempDir Path directory;

  @Test
  @EnabledOnOs(OS.LINUX)
  void aTinyRunOnRealNodesWritesItsFiguresAndLeavesNoData() throws IOException {
    Path csv = directory.resolve("figures.csv");
    exits(
        0,
        "--workloads=life-cycle",
        "--peers=none",
        "--scale=0.001",
        "--rounds=1",
        "--csv=" + csv,
        "--dir=" + directory);

    assertThat(output.toString(UTF_8)).contains("NOT A FULL RUN", "No job was lost");
    assertThat(Files.readAllLines(csv))
        .startsWith("workload,system,metric,median,min,max")
        .anyMatch(line -> line.matches("life-cycle,belfry,jobs_per_s(,[1-9][\\d.]*){3}"))
        .anyMatch(line -> line.matches(".*,cpu_s_per_million_follower_2(,[1-9][\\d.]*){3}"))
        .anyMatch(line -> line.matches(".*,peak_resident_mib(,[1-9][\\d.]*){3}"));
    try (Stream<Path> files = Files.walk(directory)) {
      assertThat(files.map(file -> file.getFileName().toString()))
          .contains("server.log")
          .doesNotContain("data");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--workloads=lifecycle",
        "--workloads=,",
        "--peers=belfry",
        "--scale=0",
        "--scale=NaN",
        "--rounds=0",
        "--sync-ms=-1",
        "--retention-s=0"
      })
  void aBadOptionIsNamed(String option) {
    exits(2, option);
    assertThat(output.toString(UTF_8)).contains(option.substring(0, option.indexOf('=')));
  }

  @Test
  void theDefaultIsAFullRunOfAllButTheLongWorkloads() {
    assertThat(new Options().isFullRun()).isTrue();
    assertThat(options("--rounds=2").isFullRun()).isFalse();
    assertThat(new Options().workloads())
        .map(Object::toString)
        .contains("life-cycle", "ten-million", "timers")
        .doesNotContain("hundred-million", "soak");
  }

  @Test
  void aMissingPeerIsLeftOutUnlessItWasNamed() {
    String emptyPath = directory.toString();
    List<String> advice = new ArrayList<>();

    assertThat(new Options().subjects(emptyPath, advice::add)).containsExactly(Subject.BELFRY);
    assertThat(advice).anyMatch(line -> line.contains("conda-forge rabbitmq-server"));
    assertThatThrownBy(() -> options("--peers=redis").subjects(emptyPath, advice::add))
        .hasMessageContaining("redis needs redis-server on the PATH");
  }

  private static Options options(String... args) {
    return CommandLine.populateCommand(new Options(), args);
  }

  private void exits(int code, String... args) {
    PrintStream stream = new PrintStream(output, true, UTF_8);
    assertThat(Main.run(stream, stream, args)).as(() -> output.toString(UTF_8)).isEqualTo(code);
  }
}
