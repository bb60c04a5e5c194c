package io.belfry.node.api;

import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.v1.ScheduleRequest;
import org.junit.jupiter.api.Test;

class FingerprintTest {
  private static final ScheduleRequest JOB =
      ScheduleRequest.newBuilder()
          .setQueue("orders")
          .setDelay(Times.duration(1_500))
          .putHeaders("a", "1")
          .putHeaders("b", "2")
          .setRequestId("first")
          .build();

  /** A repeat may reach a node of another release than the first call did. */
  @Test
  void neverChanges() {
    assertThat(Write.fingerprint(JOB)).isEqualTo(-2001135631207605376L);
  }

  @Test
  void ignoresTheRequestIdAndTheOrderOfHeaders() {
    ScheduleRequest same =
        JOB.toBuilder().removeHeaders("a").putHeaders("a", "1").setRequestId("second").build();
    assertThat(same.getHeadersMap().keySet()).containsExactly("b", "a");
    assertThat(Write.fingerprint(same))
        .isEqualTo(Write.fingerprint(JOB))
        .isNotEqualTo(Write.fingerprint(JOB.toBuilder().putHeaders("a", "3").build()));
  }
}
