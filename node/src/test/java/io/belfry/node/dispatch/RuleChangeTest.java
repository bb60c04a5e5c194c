package io.belfry.node.dispatch;

import static io.belfry.node.dispatch.Commands.ack;
import static io.belfry.node.dispatch.Commands.job;
import static io.belfry.node.dispatch.Commands.schedule;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.node.model.Nack;
import io.belfry.node.model.Refusal;
import io.belfry.node.model.Reply;
import io.belfry.node.model.Reschedule;
import io.belfry.node.model.Rule;
import io.belfry.node.model.Schedule;
import io.belfry.node.model.When;
import io.belfry.v1.Delivery;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Repeating jobs that are replaced or moved while an occurrence is under way. */
class RuleChangeTest {
  private static final long HOUR_MS = 3_600_000;

  private Rig rig;

  @BeforeEach
  void open(@TempDir Path directory) {
    rig = new Rig(directory, 1 << 20, 100);
  }

  @AfterEach
  void close() {
    rig.close();
  }

  @Test
  void aNewRuleDoesNotWaitForTheOldOnesRetry() {
    replace(every(24 * HOUR_MS));
    nack(next(), HOUR_MS);
    replace(every(1_000));

    rig.pass(1_000);
    assertThat(occurrenceMs(next())).isEqualTo(rig.nowMs);
  }

  @Test
  void aNewRuleCatchesUpOnNothingFromBeforeIt() {
    replace(every(24 * HOUR_MS));
    rig.pass(9 * HOUR_MS);
    replace(job("a", 0).setRule(Rule.newBuilder().setCron("* * * * * *").setCatchUp(true)));
    rig.commit(ack(next()));

    assertThat(rig.receive("q", 1)).isEmpty();
    rig.pass(1_000);
    assertThat(occurrenceMs(next())).isEqualTo(rig.nowMs);
  }

  @Test
  void aNewCronDoesNotRepeatTheOccurrenceThatIsOut() {
    replace(every(HOUR_MS));
    Delivery first = next();
    // The leader read the calendar just before the occurrence fell due.
    replace(
        job("a", 0)
            .setRule(Rule.newBuilder().setCron("* * * * * *"))
            .setCronNextMs(rig.nowMs)
            .setCronThenMs(rig.nowMs + 1_000));
    rig.commit(ack(first));

    assertThat(rig.receive("q", 1)).isEmpty();
    rig.pass(1_000);
    assertThat(occurrenceMs(next())).isEqualTo(rig.nowMs);
  }

  @Test
  void aRuleWithNoOccurrenceLeftMayUpdateItsSeriesButNotBeginOne() {
    Refusal why = Refusal.newBuilder().setMessage("it has ended").build();
    assertThat(replace(every(1_000).setCannotBegin(why)).getRefusal()).isEqualTo(why);
    assertThat(rig.dispatcher.reads().queue("q")).isEmpty();

    replace(every(1_000));
    assertThat(replace(every(1_000).setCannotBegin(why)).hasSchedule()).isTrue();
  }

  @Test
  void aRetryThatIsMovedPastTheNextOccurrenceKeepsItsOwn() {
    replace(every(1_000));
    nack(next(), 100);
    When later = When.newBuilder().setDelayMs(5_000).build();
    rig.commit(
        Commands.on("q").setReschedule(Reschedule.newBuilder().setId("a").setWhen(later)).build());

    rig.pass(5_000);
    assertThat(occurrenceMs(next())).isEqualTo(Rig.START_MS);
  }

  private static Schedule.Item.Builder every(long ms) {
    return job("a", 0).setRule(Rule.newBuilder().setFixedRateMs(ms));
  }

  private Reply replace(Schedule.Item.Builder job) {
    return rig.commit(schedule("q", job.setReplace(true)));
  }

  private Delivery next() {
    return rig.receive("q", 1).get(0);
  }

  private void nack(Delivery delivery, long delayMs) {
    Nack.Builder nack = Nack.newBuilder().addClaims(Commands.claim(delivery)).setDelayMs(delayMs);
    rig.commit(Commands.on("q").setNack(nack).build());
  }

  private static long occurrenceMs(Delivery delivery) {
    return delivery.getJob().getOccurrenceTime().getSeconds() * 1000;
  }
}
