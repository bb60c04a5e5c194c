package io.belfry.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ClusterTest {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  @Test
  void statusAndConsumeFollowAClusterThroughTheLossOfItsNodes() {
    try (LocalCluster cluster = LocalCluster.start(3)) {
      String servers = cluster.servers();
      NodeProcess first = cluster.awaitLeader();
      Run consumer = new Run(servers, "consume q --count 2 --wait 1m --timeout 30s");
      CompletableFuture<Run> consumed = CompletableFuture.supplyAsync(consumer::ok);
      new Run(servers, "schedule q before --timeout 30s").ok();
      await().atMost(PATIENCE).until(() -> consumer.out().equals("before\n"));

      first.kill();
      new Run(servers, "schedule q after --timeout 30s").ok();
      assertThat(consumed.join().out()).isEqualTo("before\nafter\n");
      await()
          .atMost(PATIENCE)
          .untilAsserted(
              () ->
                  assertThat(new Run(servers, "status --json").ok().json().findValuesAsText("role"))
                      .containsExactlyInAnyOrder("leader", "follower", "unreachable"));

      cluster.awaitLeader().kill();
      await()
          .atMost(PATIENCE)
          .untilAsserted(
              () ->
                  assertThat(new Run(servers, "status").exits(4).out())
                      .containsPattern(first.address() + " +unreachable")
                      .containsOnlyOnce("waiting"));
    }
  }
}
