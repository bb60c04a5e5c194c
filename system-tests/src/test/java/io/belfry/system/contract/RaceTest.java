package io.belfry.system.contract;

import static io.belfry.system.contract.Wire.HOUR;
import static io.belfry.system.contract.Wire.SECOND;
import static io.belfry.system.contract.Wire.duration;
import static io.belfry.system.contract.Wire.ids;
import static io.belfry.system.contract.Wire.numbered;
import static io.belfry.v1.CancelResponse.Outcome.OUTCOME_CANCELLED;
import static io.belfry.v1.CancelResponse.Outcome.OUTCOME_CANCELLED_AFTER_DELIVERY;
import static io.belfry.v1.GatherResponse.Outcome.OUTCOME_COMPLETED;
import static io.belfry.v1.GatherResponse.Outcome.OUTCOME_LATE;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.v1.CancelResponse;
import io.belfry.v1.Delivery;
import io.belfry.v1.Job;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Calls aimed at the very moment that a job falls due. Each race must be seen to go both ways. */
@ExtendWith(SharedCluster.class)
class RaceTest {
  private static final long SEED = 20_270_301;
  private static final int ROUND = 100;
  private static final int RACES = 3_000;
  private static final int MIN_WINS = 200;

  @Test
  void cancelledNeverCoincidesWithADelivery(TestQueue q) throws Exception {
    Map<String, Boolean> cancelledFirst = new HashMap<>();
    List<String> delivered = Collections.synchronizedList(new ArrayList<>());
    try (Crowd consumers = new Crowd()) {
      consumers.repeat(3, () -> delivered.addAll(ids(leaseForGood(q))));
      race(
          cancelledFirst,
          (id, delayMs) -> q.async().schedule(q.job(id, delayMs).build()),
          id -> q.async().cancel(q.cancelling().addIds(id).build()),
          answer -> {
            CancelResponse.Outcome outcome = answer.getResults(0).getOutcome();
            assertThat(outcome).isIn(OUTCOME_CANCELLED, OUTCOME_CANCELLED_AFTER_DELIVERY);
            return outcome == OUTCOME_CANCELLED;
          });
    }

    assertThat(delivered).doesNotHaveDuplicates().noneMatch(cancelledFirst::get);
    assertThat(delivered).hasSize(Collections.frequency(cancelledFirst.values(), false));
    q.assertNothingDue();
    System.out.printf(
        "Cancel against delivery: %d races, %d delivered first%n",
        cancelledFirst.size(), delivered.size());
  }

  @Test
  void aGatheredJobIsCompleteExactlyIfItsLastSenderWasToldSo(TestQueue q) throws Exception {
    Map<String, Boolean> toldComplete = new HashMap<>();
    List<Delivery> delivered = Collections.synchronizedList(new ArrayList<>());
    try (Crowd consumers = new Crowd()) {
      consumers.repeat(3, () -> delivered.addAll(leaseForGood(q)));
      race(
          toldComplete,
          (id, delayMs) -> q.async().gather(q.part(id, "first", 2, delayMs).build()),
          id -> q.async().gather(q.part(id, "last", 2, HOUR).build()),
          answer -> {
            assertThat(answer.getOutcome()).isIn(OUTCOME_COMPLETED, OUTCOME_LATE);
            return answer.getOutcome() == OUTCOME_COMPLETED;
          });
      consumers.awaitUntil(() -> delivered.size() >= toldComplete.size());
    }

    assertThat(ids(delivered)).doesNotHaveDuplicates().hasSize(toldComplete.size());
    for (Delivery delivery : delivered) {
      Job job = delivery.getJob();
      assertThat(job.getComplete()).as(job.getId()).isEqualTo(toldComplete.get(job.getId()));
      assertThat(job.containsParts("last")).as(job.getId()).isEqualTo(job.getComplete());
    }
    q.assertNothingDue();
    System.out.printf(
        "Last part against time-out: %d races, %d complete%n",
        toldComplete.size(), Collections.frequency(toldComplete.values(), true));
  }

  private static List<Delivery> leaseForGood(TestQueue q) {
    return q.receive(q.poll().setMaxJobs(20).setLease(duration(HOUR)).setWait(duration(200)));
  }

  /**
   * Sets timers and sends a call after each, in rounds. The delays widen while the calls mostly
   * lose and narrow while they mostly win, so that they meet the timers on a machine of any speed.
   */
  private static <T> void race(
      Map<String, Boolean> callWon,
      BiFunction<String, Long, Future<?>> setTimer,
      Function<String, Future<T>> call,
      Predicate<T> won)
      throws Exception {
    Random random = new Random(SEED);
    long spreadMs = 100;
    for (int round = 0; round < RACES / ROUND; round++) {
      List<String> ids = numbered(round + "-", ROUND);
      List<Future<?>> timers = new ArrayList<>();
      for (String id : ids) {
        timers.add(setTimer.apply(id, 1 + random.nextLong(spreadMs)));
      }
      List<Future<T>> calls = new ArrayList<>();
      for (int i = 0; i < ROUND; i++) {
        timers.get(i).get();
        calls.add(call.apply(ids.get(i)));
      }
      int wins = 0;
      for (int i = 0; i < ROUND; i++) {
        boolean win = won.test(calls.get(i).get());
        callWon.put(ids.get(i), win);
        wins += win ? 1 : 0;
      }
      spreadMs =
          wins < ROUND / 2 ? Math.min(spreadMs * 3 / 2 + 1, 3 * SECOND) : spreadMs * 2 / 3 + 1;
    }
    assertThat(Collections.frequency(callWon.values(), true))
        .as("races that the call won, with seed %s", SEED)
        .isBetween(MIN_WINS, RACES - MIN_WINS);
  }
}
