package io.belfry.bench.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.belfry.bench.driver.Job;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LedgerTest {
  private final Ledger ledger = new Ledger();
  private final Job first = ledger.issue(1);
  private final Job second = ledger.issue(2);

  @Test
  void jobsThatArriveOnceInAnyOrderPass() {
    receive(2_000, second);
    assertThat(ledger.owesNothing()).isFalse();
    receive(2_500, first);

    ledger.check();
    assertThat(ledger.owesNothing()).isTrue();
    assertThat(ledger.latenessMicros().getMaxValue()).isEqualTo(1_500);
  }

  @Test
  void aDoubleDoesNotMakeUpForALoss() {
    receive(2_000, first, first);
    assertThatThrownBy(ledger::check).hasMessageContaining("1 lost, 1 doubled, 0 early");
  }

  @Test
  void aMicrosecondEarlyIsEarly() {
    receive(1_999, first, second);
    assertThatThrownBy(ledger::check).hasMessageContaining("0 lost, 0 doubled, 1 early");
  }

  @Test
  void neitherARefusedJobNorAStrangerMayArrive() {
    ledger.refused(second);
    receive(2_000, first);
    ledger.check();

    receive(2_000, second, new Ledger().issue(1));
    assertThatThrownBy(ledger::check).hasMessageContaining("0 doubled, 0 early, 2 unexpected");
  }

  @Test
  void aJobWithNoAnswerMayArriveOrNot() {
    ledger.unknown(first);
    ledger.unknown(second);
    receive(2_000, first);

    ledger.check();
    assertThat(ledger.owesNothing()).isTrue();
  }

  @Test
  void aFailoverIsNotEndedByAJobThatWasOnItsWay() {
    var delivery = ledger.nextDeliveryDueAfter(1);
    receive(2_000, first);
    assertThat(delivery).isNotDone();
    receive(2_000, second);
    assertThat(delivery).isCompleted();
  }

  @Test
  void idsAreDistinctRandomUuids() {
    assertThat(Stream.generate(() -> UUID.fromString(ledger.issue(0).id())).limit(1_000))
        .doesNotHaveDuplicates()
        .allMatch(id -> id.version() == 4 && id.variant() == 2);
  }

  private void receive(long nowMicros, Job... jobs) {
    List<Job> read = Stream.of(jobs).map(job -> Job.of(job.payload())).toList();
    ledger.received(read, nowMicros);
  }
}
