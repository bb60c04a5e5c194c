package io.belfry.node.raft;

import static com.google.common.collect.Iterables.getOnlyElement;
import static io.belfry.node.raft.TestCluster.await;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.alipay.sofa.jraft.Node;
import com.alipay.sofa.jraft.NodeManager;
import com.alipay.sofa.jraft.core.NodeImpl;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Delayed;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BeatSchedulerTest {
  private static final long BEAT = 100;

  @Test
  void tasksWithinABeatAreSetForOneTime() {
    BeatScheduler scheduler = new BeatScheduler();
    try {
      scheduler.beatEvery(Duration.ofDays(1_000));
      Delayed sooner = scheduler.schedule(() -> {}, 1, DAYS);
      Delayed later = scheduler.schedule(() -> {}, 999, DAYS);

      assertThat(later.getDelay(MINUTES)).isCloseTo(sooner.getDelay(MINUTES), within(5L));
    } finally {
      scheduler.shutdown();
    }
  }

  @Test
  void aNodeBeatsThreeTimesInATimeoutAtRestAndFourTimesAtWork(@TempDir Path directory)
      throws IOException {
    try (TestCluster cluster = new TestCluster(directory, 1, TestCluster.TUNING)) {
      List<Node> before = NodeManager.getInstance().getAllNodes();
      cluster.start();
      List<Node> started = new ArrayList<>(NodeManager.getInstance().getAllNodes());
      started.removeAll(before);
      NodeImpl node = (NodeImpl) getOnlyElement(started);

      await().untilAsserted(() -> assertBeatsInATimeout(node, 3));
      await()
          .untilAsserted(
              () -> {
                cluster.write(1, 0);
                assertBeatsInATimeout(node, 4);
              });
    }
  }

  private static void assertBeatsInATimeout(NodeImpl node, int beats) {
    assertThat(node.getTimerManager())
        .extracting("beatNanos")
        .isEqualTo(TestCluster.TUNING.electionTimeout().toNanos() / beats);
  }

  @ParameterizedTest
  @ValueSource(longs = {-700, 0, 700})
  void heartbeatsThatAreTimedFromDifferentAnswersFallOnTheNextBeat(long lastBeat) {
    for (long late : new long[] {0, 1, 60, BEAT - 1}) {
      long now = lastBeat + late;
      assertThat(now + BeatScheduler.waitNanos(BEAT, BEAT, now)).isEqualTo(lastBeat + BEAT);
      assertThat(now + BeatScheduler.waitNanos(1, BEAT, now)).isEqualTo(lastBeat + BEAT);
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {-5, 0, BEAT + 1, 4 * BEAT})
  void whatIsOverdueOrFurtherOffKeepsItsDelay(long delay) {
    assertThat(BeatScheduler.waitNanos(delay, BEAT, 730)).isEqualTo(delay);
  }

  @Test
  void nothingMovesBeforeTheBeatIsSet() {
    assertThat(BeatScheduler.waitNanos(40, 0, 730)).isEqualTo(40);
  }
}
