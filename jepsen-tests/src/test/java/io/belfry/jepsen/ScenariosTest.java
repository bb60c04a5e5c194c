package io.belfry.jepsen;

import static io.belfry.jepsen.fault.Fault.CLOCK_ALL;
import static io.belfry.jepsen.fault.Fault.CLOCK_LEADER;
import static io.belfry.jepsen.fault.Fault.DAMAGE_LOG;
import static io.belfry.jepsen.fault.Fault.DISK_FULL;
import static io.belfry.jepsen.fault.Fault.ISOLATE_LEADER;
import static io.belfry.jepsen.fault.Fault.KILL_LEADER;
import static io.belfry.jepsen.fault.Fault.LATENCY;
import static io.belfry.jepsen.fault.Fault.LOST_REPLIES;
import static io.belfry.jepsen.fault.Fault.PAUSE_LEADER;
import static io.belfry.jepsen.fault.Fault.POWER_CUT;
import static io.belfry.jepsen.fault.Fault.REPLACE_DEAD;
import static io.belfry.jepsen.fault.Fault.WIPE;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.jepsen.cluster.Platform;
import io.belfry.jepsen.fault.Fault;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A short scenario for each kind of fault. bin/jepsen.sh runs the rest. */
class ScenariosTest {
  @Test
  void processAndMembers() throws Exception {
    play("process", 1, List.of(List.of(KILL_LEADER), List.of(PAUSE_LEADER), List.of(REPLACE_DEAD)));
  }

  @Test
  void network() throws Exception {
    play("network", 2, List.of(List.of(ISOLATE_LEADER), List.of(LATENCY, LOST_REPLIES)));
  }

  @Test
  void clock() throws Exception {
    play("clock", 3, List.of(List.of(CLOCK_LEADER), List.of(CLOCK_ALL)));
  }

  @Test
  void power() throws Exception {
    Platform.requireDiskShim();
    play("power", 4, List.of(List.of(POWER_CUT)));
  }

  @Test
  void disk() throws Exception {
    Platform.requireDiskShim();
    play("disk", 5, List.of(List.of(DISK_FULL), List.of(DAMAGE_LOG), List.of(WIPE)));
  }

  private static void play(String kind, long seed, List<List<Fault>> episodes) throws Exception {
    Path parent = Files.createDirectories(Path.of("target", "scenarios").toAbsolutePath());
    Round round = new Round(seed, 3, Files.createTempDirectory(parent, kind + "-"));

    Result result = round.run(episodes.iterator(), Duration.ofMinutes(5));

    System.out.println(result.describe());
    assertThat(result.passed()).as(result.describe()).isTrue();
    assertThat(result.figures().faults().size())
        .isEqualTo(episodes.stream().mapToInt(List::size).sum());
  }
}
