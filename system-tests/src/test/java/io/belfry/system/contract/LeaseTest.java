package io.belfry.system.contract;

import static io.belfry.system.contract.TestQueue.failing;
import static io.belfry.system.contract.TestQueue.settings;
import static io.belfry.system.contract.Wire.HOUR;
import static io.belfry.system.contract.Wire.MIB;
import static io.belfry.system.contract.Wire.MINUTE;
import static io.belfry.system.contract.Wire.SECOND;
import static io.belfry.system.contract.Wire.assertFails;
import static io.belfry.system.contract.Wire.assertInvalid;
import static io.belfry.system.contract.Wire.duration;
import static io.belfry.system.contract.Wire.eventually;
import static io.belfry.system.contract.Wire.ids;
import static io.belfry.system.contract.Wire.ms;
import static io.belfry.system.contract.Wire.now;
import static io.belfry.system.contract.Wire.numbered;
import static io.belfry.system.contract.Wire.receipts;
import static io.belfry.system.contract.Wire.text;
import static io.belfry.system.contract.Wire.time;
import static io.belfry.v1.JobState.JOB_STATE_DEAD;
import static io.belfry.v1.JobState.JOB_STATE_DONE;
import static io.belfry.v1.JobState.JOB_STATE_LEASED;
import static io.belfry.v1.JobState.JOB_STATE_READY;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_OK;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_STALE;
import static io.grpc.Status.Code.NOT_FOUND;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import io.belfry.v1.Delivery;
import io.belfry.v1.ExtendRequest;
import io.belfry.v1.ExtendResponse;
import io.belfry.v1.Job;
import io.belfry.v1.JobState;
import io.belfry.v1.NackRequest;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ReceiveResponse;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Future;

/** Receive, Ack, Nack and Extend. */
class LeaseTest {
  @Fact
  void jobsComeEarliestFirstAndTiesInTheOrderScheduled(TestQueue q) {
    long pastMs = now() - HOUR;
    q.schedule(q.job("late").setDueTime(time(pastMs + 1)));
    q.scheduleAll(List.of("z", "a"), job -> job.setDueTime(time(pastMs)));
    q.schedule(q.job("m").setDueTime(time(pastMs)));
    q.schedule(q.job("early").setDueTime(time(pastMs - 1)));

    assertThat(ids(q.receive(q.poll()))).containsExactly("early");
    assertThat(ids(q.receive(q.poll().setMaxJobs(2)))).containsExactly("z", "a");
    assertThat(ids(q.receive(q.poll().setMaxJobs(1000)))).containsExactly("m", "late");
  }

  @Fact
  void aPollAnswersAsSoonAsOneJobIsDue(TestQueue q) throws Exception {
    long startMs = now();
    Future<ReceiveResponse> poll =
        q.async().receive(q.poll().setMaxJobs(10).setWait(duration(MINUTE)).build());
    q.batch(q.job("soon", 500), q.job("later", 50 * SECOND));
    assertThat(ids(poll.get().getDeliveriesList())).containsExactly("soon");
    assertThat(now() - startMs).isBetween(500L, 20 * SECOND);
  }

  @Fact
  void aPollIsEmptyWhenItsWaitIsOver(TestQueue q) {
    for (int node = 0; node < 3; node++) {
      long startMs = now();
      assertThat(q.receive(q.poll())).isEmpty();
      assertThat(q.receiveWithin(700)).isEmpty();
      assertThat(now() - startMs).isBetween(700L, 10 * SECOND);
    }
  }

  @Fact
  void aPollEndsEarlyEnoughToBeatItsDeadline(TestQueue q) throws Exception {
    long startMs = now();
    List<Future<ReceiveResponse>> polls = new ArrayList<>();
    for (int node = 0; node < 3; node++) {
      polls.add(
          q.async()
              .withDeadlineAfter(6, SECONDS)
              .receive(q.poll().setWait(duration(MINUTE)).build()));
    }
    for (Future<ReceiveResponse> poll : polls) {
      assertThat(poll.get().getDeliveriesList()).isEmpty();
    }
    assertThat(now() - startMs).isGreaterThan(3 * SECOND);
  }

  @Fact
  void aPollThatHangsUpTakesNoJobWithIt(TestQueue q) {
    ReceiveRequest poll = q.poll().setWait(duration(MINUTE)).setLease(duration(HOUR)).build();
    List<Future<?>> polls = new ArrayList<>();
    for (int node = 0; node < 3; node++) {
      polls.add(q.async().receive(poll));
    }
    q.assertNothingDue();
    polls.forEach(call -> call.cancel(true));
    q.schedule(q.job("a", SECOND));
    assertThat(q.take().getJob().getAttempts()).isOne();
  }

  @Fact
  void twentyLargestJobsReachAConsumerWithDefaultSettings(TestQueue q) {
    List<String> ids = numbered("big-", 20);
    Map<String, ByteString> payloads = new HashMap<>();
    Random random = new Random(1);
    for (String id : ids) {
      byte[] payload = new byte[MIB];
      random.nextBytes(payload);
      payloads.put(id, ByteString.copyFrom(payload));
      q.schedule(q.job(id).setPayload(payloads.get(id)));
    }

    List<Delivery> deliveries = new ArrayList<>(q.receiveWithin(0));
    assertThat(deliveries.size()).isBetween(1, 3);
    assertThat(q.find().orElseThrow().getLeased()).isEqualTo(deliveries.size());
    deliveries.addAll(q.takeMany(20 - deliveries.size()));

    assertThat(ids(deliveries)).isEqualTo(ids);
    for (Delivery delivery : deliveries) {
      Job job = delivery.getJob();
      assertThat(job.getPayload().equals(payloads.get(job.getId()))).as(job.getId()).isTrue();
    }
    q.delete(true);
  }

  @Fact
  void headersAndErrorsCountTowardsWhatFitsInAReply(TestQueue q) {
    List<String> ids = numbered("job-", 400);
    for (List<String> half : Lists.partition(ids, 200)) {
      q.scheduleAll(half, job -> job.putHeaders("h", "x".repeat(16 * 1024 - 1)));
    }
    NackRequest.Builder nack =
        NackRequest.newBuilder().setError("e".repeat(4096)).setDelay(duration(0));
    q.nack(nack.addAllReceipts(receipts(q.takeMany(400))));

    assertThat(q.listIds(q.listing().setPageSize(1000))).isEqualTo(ids);
    assertThat(ids(q.takeMany(400))).containsExactlyInAnyOrderElementsOf(ids);
    q.delete(true);
  }

  @Fact
  void aLeaseLastsAsAskedOrAsTheQueueSays(TestQueue q) {
    q.batch(q.job("a"), q.job("b"), q.job("c"));
    long startMs = now();
    assertThat(ms(q.take().getLeaseEndTime()) - 30 * SECOND).isBetween(startMs, now() + 1);
    assertThat(ms(q.takeFor(HOUR).getLeaseEndTime()) - HOUR).isBetween(startMs, now() + 1);
    q.configure(settings().setLease(duration(MINUTE)));
    Delivery last = q.take();
    assertThat(ms(last.getLeaseEndTime()) - MINUTE).isBetween(startMs, now() + 1);
    assertThat(last.getReceipt()).matches("[A-Za-z0-9][A-Za-z0-9_.-]*");
    q.assertNothingDue();
  }

  @Fact
  void aDeadConsumersJobReturnsWithAGreaterFenceAndItsReceiptGoesStale(TestQueue q) {
    q.configure(settings().setMinBackoff(duration(HOUR)));
    q.schedule(q.job("a"));
    Delivery lost = q.takeFor(500);

    Delivery again = q.take();

    assertThat(now()).isGreaterThanOrEqualTo(ms(lost.getLeaseEndTime()));
    assertThat(again.getFence()).isGreaterThan(lost.getFence());
    assertThat(again.getJob().getAttempts()).isEqualTo(2);
    assertThat(q.ack(lost)).isEqualTo(RECEIPT_OUTCOME_STALE);
    assertThat(q.nack(failing(lost).setDead(true))).isEqualTo(RECEIPT_OUTCOME_STALE);
    assertThat(q.extend(lost, 100).getOutcomes(0)).isEqualTo(RECEIPT_OUTCOME_STALE);
    assertThat(q.get("a")).isEqualTo(again.getJob());
    assertThat(q.ack(again)).isEqualTo(RECEIPT_OUTCOME_OK);
    assertThat(q.ack(lost)).isEqualTo(RECEIPT_OUTCOME_STALE);
  }

  @Fact
  void aLeaseThatRanOutCanStillAckButNotNackOrExtend(TestQueue ready, TestQueue dead) {
    dead.configure(settings().setMaxAttempts(1));
    for (TestQueue q : List.of(ready, dead)) {
      q.schedule(q.job("a"));
      Delivery late = q.takeFor(100);
      JobState after = q == dead ? JOB_STATE_DEAD : JOB_STATE_READY;
      eventually().until(() -> q.state("a") == after);

      assertThat(q.nack(failing(late))).isEqualTo(RECEIPT_OUTCOME_STALE);
      assertThat(q.extend(late, HOUR).getOutcomes(0)).isEqualTo(RECEIPT_OUTCOME_STALE);
      assertThat(q.ack(late)).isEqualTo(RECEIPT_OUTCOME_OK);
      assertThat(q.state("a")).isEqualTo(JOB_STATE_DONE);
      q.assertNothingDue();
    }
  }

  @Fact
  void aReceiptIsStaleOnceItsJobIsNackedOrMoved(TestQueue q) {
    Delivery nacked = q.leased("nacked");
    q.nack(failing(nacked).setDelay(duration(HOUR)));
    Delivery givenUp = q.leased("given-up");
    q.nack(failing(givenUp).setDead(true));
    q.schedule(q.job("moved"));
    Delivery moved = q.takeFor(100);
    eventually().until(() -> q.state("moved") == JOB_STATE_READY);
    q.reschedule(q.move("moved").setDelay(duration(HOUR)));

    assertThat(q.ack(receipts(List.of(nacked, givenUp, moved))))
        .containsOnly(RECEIPT_OUTCOME_STALE);
    assertThat(q.listIds(q.listing())).hasSize(3);
  }

  @Fact
  void outcomesAreInRequestOrderAndARepeatedAckIsOk(TestQueue q) {
    Delivery good = q.leased("good");
    Delivery stale = q.leased("stale");
    q.cancel("stale");
    List<String> receipts = receipts(List.of(stale, good, good));
    for (int round = 0; round < 2; round++) {
      assertThat(q.ack(receipts))
          .containsExactly(RECEIPT_OUTCOME_STALE, RECEIPT_OUTCOME_OK, RECEIPT_OUTCOME_OK);
    }
    assertThat(q.ack(List.of())).isEmpty();
  }

  @Fact
  void aMalformedOrForeignReceiptRefusesTheWholeCall(TestQueue q, TestQueue other) {
    String good = q.leased("a").getReceipt();
    for (String bad :
        List.of("", "nonsense", good.substring(1), good + "AAAA", other.leased("a").getReceipt())) {
      List<String> both = List.of(good, bad);
      assertInvalid(() -> q.ack(both), "receipts[1]");
      assertInvalid(() -> q.nack(NackRequest.newBuilder().addAllReceipts(both)), "receipts[1]");
      assertInvalid(
          () -> q.scheduler().extend(ExtendRequest.newBuilder().addAllReceipts(both).build()),
          "receipts[1]");
    }
    assertThat(q.state("a")).isEqualTo(JOB_STATE_LEASED);
  }

  @Fact
  void aFenceRisesThroughReuseOfTheIdAndDeletionOfTheQueue(TestQueue q) {
    q.configure(settings().setRetention(duration(0)));
    Delivery first = q.leased("a");
    q.ack(first);
    eventually().untilAsserted(() -> assertFails(NOT_FOUND, () -> q.get("a")));
    Delivery second = q.leased("a");
    q.delete(true);
    Delivery third = q.leased("a");

    assertThat(second.getFence()).isStrictlyBetween(first.getFence(), third.getFence());
    assertThat(q.ack(receipts(List.of(first, second)))).containsOnly(RECEIPT_OUTCOME_STALE);
  }

  @Fact
  void aNacksDelayStandsInForTheBackoffAndItsErrorIsKept(TestQueue q) {
    q.configure(settings().setMinBackoff(duration(HOUR)));
    Delivery delivery = q.leased("a");
    long startMs = now();
    assertThat(q.nack(failing(delivery).setDelay(duration(400)).setError("no stock")))
        .isEqualTo(RECEIPT_OUTCOME_OK);

    Job again = q.take().getJob();
    assertThat(now()).isGreaterThanOrEqualTo(startMs + 400);
    assertThat(again.getAttempts()).isEqualTo(2);
    assertThat(again.getLastError()).isEqualTo("no stock");
  }

  @Fact
  void aLongErrorIsCutBetweenCharacters(TestQueue q) {
    q.nack(failing(q.leased("ascii")).setDead(true).setError("e".repeat(100_000)));
    q.nack(failing(q.leased("chinese")).setDead(true).setError("错".repeat(2000)));
    assertThat(q.get("ascii").getLastError()).isEqualTo("e".repeat(4096));
    assertThat(q.get("chinese").getLastError()).isEqualTo("错".repeat(4096 / 3));
  }

  @Fact
  void aReleaseGivesTheAttemptBackEvenIfItWasTheLast(TestQueue q) {
    q.configure(settings().setMaxAttempts(1).setMinBackoff(duration(HOUR)));
    q.nack(failing(q.leased("a")).setRelease(true));
    Delivery second = q.receive(q.poll()).get(0);
    assertThat(second.getJob().getAttempts()).isOne();

    long startMs = now();
    q.nack(failing(second).setRelease(true).setDelay(duration(400)));
    Delivery third = q.take();
    assertThat(now()).isGreaterThanOrEqualTo(startMs + 400);
    assertThat(third.getJob().getAttempts()).isOne();
    assertInvalid(() -> q.nack(failing(third).setRelease(true).setDead(true)), "release", "dead");
  }

  @Fact
  void aHopelessJobIsDeadAtOnceAndKeptWhole(TestQueue q) {
    q.configure(settings().setRetention(duration(0)));
    q.schedule(q.job("a").setPayload(text("evidence")).putHeaders("k", "v"));
    q.nack(failing(q.take()).setDead(true).setError("unreadable"));
    assertThat(q.receiveWithin(2 * SECOND)).isEmpty();

    Job dead = q.get("a");
    assertThat(dead.getState()).isEqualTo(JOB_STATE_DEAD);
    assertThat(dead.getPayload()).isEqualTo(text("evidence"));
    assertThat(dead.getHeadersMap()).containsExactly(entry("k", "v"));
    assertThat(dead.getLastError()).isEqualTo("unreadable");
  }

  @Fact
  void aJobThatAlwaysFailsBacksOffEndsDeadAndHoldsUpNoOther(TestQueue q) {
    q.configure(settings().setMaxAttempts(4).setMinBackoff(duration(200)));
    q.schedule(q.job("poison").setDueTime(time(0)));
    long earliestMs = 0;
    for (int attempt = 1; attempt <= 4; attempt++) {
      Delivery delivery = q.take();
      assertThat(now()).isGreaterThanOrEqualTo(earliestMs);
      assertThat(delivery.getJob().getId()).isEqualTo("poison");
      assertThat(delivery.getJob().getAttempts()).isEqualTo(attempt);
      q.schedule(q.job("healthy-" + attempt));
      earliestMs = now() + (160L << (attempt - 1));
      q.nack(failing(delivery).setError("failure " + attempt));

      Delivery healthy = q.take();
      assertThat(healthy.getJob().getId()).isEqualTo("healthy-" + attempt);
      q.ack(healthy);
    }
    assertThat(q.get("poison").getLastError()).isEqualTo("failure 4");
    assertThat(q.listIds(q.listing().setState(JOB_STATE_DEAD))).containsExactly("poison");
    q.assertNothingDue();
  }

  @Fact
  void extendMakesALeaseEndThisLongFromNow(TestQueue q) {
    q.schedule(q.job("a"));
    Delivery delivery = q.takeFor(3 * SECOND);
    long startMs = now();
    ExtendResponse longer = q.extend(delivery, HOUR);
    assertThat(longer.getOutcomesList()).containsExactly(RECEIPT_OUTCOME_OK);
    assertThat(ms(longer.getLeaseEndTime()) - HOUR).isBetween(startMs, now() + 1);
    assertThat(q.receiveWithin(3500)).isEmpty();

    ExtendResponse shorter = q.extend(delivery, 100);
    assertThat(q.take().getJob().getAttempts()).isEqualTo(2);
    assertThat(now()).isGreaterThanOrEqualTo(ms(shorter.getLeaseEndTime()));
  }
}
