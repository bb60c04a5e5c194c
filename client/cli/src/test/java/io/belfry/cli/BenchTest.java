package io.belfry.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BenchTest extends WithNode {
  @Test
  void keepsToItsRateAndLeavesNoQueueBehind() {
    JsonNode report = belfry("bench --for 300ms --rate 100 --json").ok().json();

    assertThat(report.get("jobs").asInt()).isBetween(1, 31);
    assertThat(report.get("jobs_per_s").asInt()).isLessThanOrEqualTo(104);
    assertThat(report.get("schedule_p50_ms").asDouble()).isPositive();
    assertThat(report.get("lost").asInt(-1)).isZero();
    assertThat(report.get("doubled").asInt(-1)).isZero();
    assertThat(belfry("queues").ok().out()).doesNotContain("bench-");
  }

  @Test
  void jobsThatNeverArriveAreLost() throws InterruptedException {
    queue("held").pause();
    try (var client = Belfry.connect(node.address())) {
      BenchLoad load = new BenchLoad(client.queue("held", Codec.bytes()), 12);
      BenchLoad.Result result = load.run(Duration.ofMillis(20), 1e7, Duration.ZERO);

      assertThat(result.lost()).isPositive().isEqualTo(result.jobs());
      assertThat(result.isClean()).isFalse();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--for 0s",
        "--for 2h",
        "--rate 0",
        "--payload-bytes 11",
        "--payload-bytes 1048577"
      })
  void aBadOptionIsNamed(String option) {
    assertThat(belfry("bench " + option).exits(2).err())
        .contains(option.substring(0, option.indexOf(' ')) + " is ");
  }
}
