package io.belfry.system.contract;

import static io.belfry.system.contract.TestQueue.settings;
import static io.belfry.system.contract.Wire.DAY;
import static io.belfry.system.contract.Wire.HOUR;
import static io.belfry.system.contract.Wire.assertFails;
import static io.belfry.system.contract.Wire.duration;
import static io.belfry.system.contract.Wire.eventually;
import static io.belfry.system.contract.Wire.now;
import static io.belfry.system.contract.Wire.text;
import static io.belfry.v1.CancelResponse.Outcome.OUTCOME_CANCELLED;
import static io.belfry.v1.GatherResponse.Outcome.OUTCOME_ADDED;
import static io.belfry.v1.GatherResponse.Outcome.OUTCOME_COMPLETED;
import static io.belfry.v1.GatherResponse.Outcome.OUTCOME_DUPLICATE;
import static io.belfry.v1.GatherResponse.Outcome.OUTCOME_LATE;
import static io.belfry.v1.JobState.JOB_STATE_READY;
import static io.belfry.v1.JobState.JOB_STATE_SCHEDULED;
import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.v1.Delivery;
import io.belfry.v1.GatherRequest;
import io.belfry.v1.GatherResponse;
import io.belfry.v1.Job;
import java.util.Map;

/** Named parts, collected into one job. */
class GatherTest {
  @Fact
  void theLastPartMakesTheJobDue(TestQueue q) {
    assertThat(q.gather(q.part("a", "card", 3, HOUR))).isEqualTo(told(OUTCOME_ADDED, 1));
    assertThat(q.gather(q.part("a", "库存", 3, HOUR))).isEqualTo(told(OUTCOME_ADDED, 2));
    assertThat(q.state("a")).isEqualTo(JOB_STATE_SCHEDULED);
    q.assertNothingDue();
    assertThat(q.gather(q.part("a", "fraud", 3, HOUR))).isEqualTo(told(OUTCOME_COMPLETED, 3));

    Job job = q.receive(q.poll()).get(0).getJob();
    assertThat(job.getComplete()).isTrue();
    assertThat(job.getPartsMap())
        .isEqualTo(Map.of("card", text("card"), "库存", text("库存"), "fraud", text("fraud")));
    assertThat(q.gather(q.part("a", "extra", 3, HOUR))).isEqualTo(told(OUTCOME_LATE, 3));
    assertThat(q.get("a")).isEqualTo(job);
  }

  @Fact
  void whenItsTimeRunsOutTheJobComesWithThePartsThatCame(TestQueue q) {
    long startMs = now();
    q.gather(q.part("a", "one", 3, 500));
    eventually().until(() -> q.state("a") == JOB_STATE_READY);
    assertThat(now()).isGreaterThanOrEqualTo(startMs + 500);
    assertThat(q.gather(q.part("a", "two", 3, HOUR))).isEqualTo(told(OUTCOME_LATE, 1));

    Job job = q.take().getJob();
    assertThat(job.getComplete()).isFalse();
    assertThat(job.getPartsMap()).containsOnlyKeys("one");
  }

  @Fact
  void onlyTheFirstPartsCountAndTimeoutMatter(TestQueue q) {
    q.gather(q.part("a", "one", 4, HOUR));
    long dueMs = q.dueMs("a");
    assertThat(q.gather(q.part("a", "two", 2, 1))).isEqualTo(told(OUTCOME_ADDED, 2));
    assertThat(q.gather(q.part("a", "three", 0, 0).clearTimeout()))
        .isEqualTo(told(OUTCOME_ADDED, 3));
    assertThat(q.dueMs("a")).isEqualTo(dueMs);
    assertThat(q.gather(q.part("a", "four", 5000, DAY))).isEqualTo(told(OUTCOME_COMPLETED, 4));
  }

  @Fact
  void aPartThatCameBeforeIsADuplicateWhateverTheJobsState(TestQueue q) {
    GatherRequest.Builder again = q.part("a", "one", 2, HOUR).setPayload(text("other"));
    q.gather(q.part("a", "one", 2, HOUR));
    assertThat(q.gather(again)).isEqualTo(told(OUTCOME_DUPLICATE, 1));
    q.gather(q.part("a", "two", 2, HOUR));
    assertThat(q.gather(again)).isEqualTo(told(OUTCOME_DUPLICATE, 2));
    Delivery delivery = q.take();
    assertThat(delivery.getJob().getPartsMap()).containsEntry("one", text("one"));
    assertThat(q.gather(again)).isEqualTo(told(OUTCOME_DUPLICATE, 2));
    q.ack(delivery);
    assertThat(q.gather(again)).isEqualTo(told(OUTCOME_DUPLICATE, 2));
    assertThat(q.gather(q.part("a", "three", 2, HOUR))).isEqualTo(told(OUTCOME_LATE, 2));
    q.assertNothingDue();
  }

  @Fact
  void aPartAfterACancelIsLate(TestQueue q) {
    q.gather(q.part("a", "one", 2, HOUR));
    assertThat(q.cancel("a")).isEqualTo(OUTCOME_CANCELLED);
    assertThat(q.gather(q.part("a", "two", 2, HOUR))).isEqualTo(told(OUTCOME_LATE, 1));
    assertThat(q.gather(q.part("a", "one", 2, HOUR))).isEqualTo(told(OUTCOME_DUPLICATE, 1));
    q.assertNothingDue();
  }

  @Fact
  void onceTheJobIsForgottenAPartStartsANewOne(TestQueue q) {
    q.configure(settings().setRetention(duration(0)));
    assertThat(q.gather(q.part("a", "one", 1, HOUR))).isEqualTo(told(OUTCOME_COMPLETED, 1));
    q.ack(q.take());
    eventually().untilAsserted(() -> assertFails(NOT_FOUND, () -> q.get("a")));
    assertThat(q.gather(q.part("a", "one", 2, HOUR))).isEqualTo(told(OUTCOME_ADDED, 1));
  }

  @Fact
  void anIdThatGatherDidNotCreateIsRefused(TestQueue q) {
    q.ack(q.leased("done"));
    q.schedule(q.job("waiting", HOUR));
    assertFails(FAILED_PRECONDITION, () -> q.gather(q.part("waiting", "one", 1, HOUR)));
    assertFails(FAILED_PRECONDITION, () -> q.gather(q.part("done", "one", 1, HOUR)));
    q.assertNothingDue();
  }

  private static GatherResponse told(GatherResponse.Outcome outcome, int receivedParts) {
    return GatherResponse.newBuilder().setOutcome(outcome).setReceivedParts(receivedParts).build();
  }
}
