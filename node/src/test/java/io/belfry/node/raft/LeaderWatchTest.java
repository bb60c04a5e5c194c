package io.belfry.node.raft;

import static org.assertj.core.api.Assertions.assertThat;

import com.alipay.sofa.jraft.core.NodeImpl;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A time-out of 800 ms gives a patience of 300. The leader was last heard at 1,000. */
class LeaderWatchTest {
  private final Set<String> down = new HashSet<>(Set.of("a"));
  private NodeImpl node;
  private LeaderWatch watch;

  @BeforeEach
  void follow() {
    JraftSignal.initializeNodeClass();
    node = new NodeImpl("watched", Jraft.peerId("self"));
    watch = new LeaderWatch(node, Duration.ofMillis(800), down::contains);
    hear("a", 1_000);
  }

  @AfterEach
  void stop() {
    node.shutdown();
  }

  @Test
  void theLinkMustHaveBeenDownForTheWholePatience() {
    assertThat(List.of(1_100, 1_400, 1_401, 1_402))
        .map(this::hasTimedOutAt)
        .containsExactly(false, false, true, true);
  }

  @Test
  void aLinkThatComesBackStartsItAnew() {
    assertThat(hasTimedOutAt(1_000)).isFalse();
    down.clear();
    assertThat(List.of(1_100, 1_450)).map(this::hasTimedOutAt).containsOnly(false);
    down.add("a");
    assertThat(List.of(1_460, 1_760, 1_761))
        .map(this::hasTimedOutAt)
        .containsExactly(false, false, true);
  }

  @Test
  void aLeaderThatIsHeardIsKept() {
    assertThat(hasTimedOutAt(1_000)).isFalse();
    hear("a", 1_200);
    assertThat(List.of(1_500, 1_501)).map(this::hasTimedOutAt).containsExactly(false, true);
  }

  @Test
  void theNextLeaderDoesNotAnswerForTheLastOnesLink() {
    assertThat(hasTimedOutAt(1_000)).isFalse();
    hear("b", 1_100);
    assertThat(List.of(1_200, 1_700)).map(this::hasTimedOutAt).containsOnly(false);
  }

  private void hear(String leader, long timeMs) {
    LeaderWatch.LEADER.setVolatile(node, Jraft.peerId(leader));
    LeaderWatch.HEARD_MS.setVolatile(node, timeMs);
  }

  private boolean hasTimedOutAt(long nowMs) {
    watch.tick(nowMs);
    return nowMs - (long) LeaderWatch.HEARD_MS.getVolatile(node) >= 800;
  }
}
