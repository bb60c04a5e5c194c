package io.belfry.jepsen.fault;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PlanTest {
  private static final List<Fault> ALL = List.of(Fault.values());

  private static List<List<Fault>> episodes(List<Fault> faults, long seed, int count) {
    return Stream.generate(new Plan(faults, seed)::next).limit(count).toList();
  }

  @Test
  void theSeedDecidesThePlan() {
    assertThat(episodes(ALL, 7, 50))
        .isEqualTo(episodes(ALL, 7, 50))
        .isNotEqualTo(episodes(ALL, 8, 50));
  }

  @Test
  void everyFaultHasItsTurnAndSomeComeTogether() {
    List<List<Fault>> episodes = episodes(ALL, 1, ALL.size());
    assertThat(episodes.stream().flatMap(List::stream)).containsAll(ALL);
    assertThat(episodes).anyMatch(episode -> episode.size() > 1);
  }

  @Test
  void onlyTheListedFaultsAreUsed() {
    assertThat(episodes(Fault.parse("power, clock-all"), 1, 50).stream().flatMap(List::stream))
        .containsOnly(Fault.POWER_CUT, Fault.CLOCK_ALL);
  }
}
