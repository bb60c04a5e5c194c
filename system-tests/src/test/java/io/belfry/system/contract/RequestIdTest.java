package io.belfry.system.contract;

import static io.belfry.system.contract.TestQueue.failing;
import static io.belfry.system.contract.TestQueue.settings;
import static io.belfry.system.contract.Wire.DAY;
import static io.belfry.system.contract.Wire.HOUR;
import static io.belfry.system.contract.Wire.MINUTE;
import static io.belfry.system.contract.Wire.assertFails;
import static io.belfry.system.contract.Wire.assertInvalid;
import static io.belfry.system.contract.Wire.duration;
import static io.belfry.system.contract.Wire.ids;
import static io.belfry.system.contract.Wire.numbered;
import static io.belfry.system.contract.Wire.receipts;
import static io.belfry.system.contract.Wire.text;
import static io.belfry.v1.JobState.JOB_STATE_LEASED;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_OK;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Timestamp;
import io.belfry.v1.AckRequest;
import io.belfry.v1.AckResponse;
import io.belfry.v1.CancelRequest;
import io.belfry.v1.CancelResponse;
import io.belfry.v1.DeleteQueueRequest;
import io.belfry.v1.DeleteQueueResponse;
import io.belfry.v1.Delivery;
import io.belfry.v1.ExtendRequest;
import io.belfry.v1.ExtendResponse;
import io.belfry.v1.GatherRequest;
import io.belfry.v1.NackRequest;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.RescheduleRequest;
import io.belfry.v1.RescheduleResponse;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleBatchResponse;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.ScheduleResponse;
import io.belfry.v1.UpdateQueueRequest;
import io.belfry.v1.UpdateQueueResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Supplier;

/** A repeated write gets its first answer on any node, and takes no further effect. */
class RequestIdTest {
  @Fact
  void schedule(TestQueue q) {
    ScheduleRequest.Builder job =
        q.job("").putHeaders("a", "1").putHeaders("b", "2").setRequestId("r");
    ScheduleResponse first = q.schedule(job);
    q.ack(q.take());
    job.removeHeaders("a").putHeaders("a", "1");
    assertRepeats(first, () -> q.schedule(job));
    assertInvalid(() -> q.schedule(job.setPayload(text("other"))), "request_id");
    q.assertNothingDue();
  }

  @Fact
  void scheduleBatch(TestQueue q) {
    ScheduleBatchRequest.Builder batch =
        ScheduleBatchRequest.newBuilder().addJobs(q.job("")).addJobs(q.job("a")).setRequestId("r");
    ScheduleBatchResponse first = q.scheduler().scheduleBatch(batch.build());
    q.ack(receipts(q.takeMany(2)));
    assertRepeats(first, () -> q.scheduler().scheduleBatch(batch.build()));
    batch.getJobsBuilder(0).setRequestId("does not count");
    assertRepeats(first, () -> q.scheduler().scheduleBatch(batch.build()));
    assertInvalid(
        () -> q.scheduler().scheduleBatch(batch.addJobs(q.job("b")).build()), "request_id");
    q.assertNothingDue();
  }

  @Fact
  void aJobsOwnRequestIdDoesNotCountInsideABatch(TestQueue q) {
    ScheduleRequest.Builder job = q.job("").setRequestId("r");
    q.batch(job, job);
    q.batch(job);
    assertThat(q.listIds(q.listing())).hasSize(3);
  }

  @Fact
  void reschedule(TestQueue q) {
    q.schedule(q.job("a"));
    RescheduleRequest.Builder move = q.move("a").setDelay(duration(HOUR)).setRequestId("r");
    RescheduleResponse first = q.reschedule(move);
    Timestamp later = q.reschedule(q.move("a").setDelay(duration(DAY))).getDueTime();
    assertRepeats(first, () -> q.reschedule(move));
    assertInvalid(() -> q.reschedule(move.clearDelay()), "request_id");
    assertThat(q.get("a").getDueTime()).isEqualTo(later);
  }

  @Fact
  void aRefusalIsAFirstAnswerToo(TestQueue q) {
    q.configure(settings());
    RescheduleRequest.Builder move = q.move("a").setRequestId("r");
    assertFails(NOT_FOUND, () -> q.reschedule(move));
    q.schedule(q.job("a", HOUR));
    assertFails(NOT_FOUND, () -> q.reschedule(move));
    q.assertNothingDue();
  }

  @Fact
  void cancel(TestQueue q) {
    q.schedule(q.job("a/1", HOUR));
    CancelRequest.Builder cancel = q.cancelling().setIdPrefix("a/").setRequestId("r");
    CancelResponse first = q.cancel(cancel);
    q.batch(q.job("a/1", HOUR), q.job("a/2", HOUR));
    assertRepeats(first, () -> q.cancel(cancel));
    assertInvalid(() -> q.cancel(cancel.setIdPrefix("a")), "request_id");
    assertThat(q.listIds(q.listing())).hasSize(2);
  }

  @Fact
  void gather(TestQueue q) {
    GatherRequest.Builder part = q.part("a", "one", 2, HOUR).setRequestId("r");
    assertRepeats(q.gather(part), () -> q.gather(part));
    assertInvalid(() -> q.gather(part.setPart("two")), "request_id");
    q.assertNothingDue();
  }

  @Fact
  void aRepeatedReceiveReturnsTheLeasesThatStillHold(TestQueue q) {
    q.batch(q.job("a").setPayload(text("kept")), q.job("b"), q.job("c"), q.job("d"));
    ReceiveRequest.Builder poll = q.poll().setMaxJobs(3).setRequestId("r");
    List<Delivery> first = q.receive(poll);
    assertThat(ids(first)).containsExactly("a", "b", "c");
    assertRepeats(first, () -> q.receive(poll));

    q.ack(first.get(1));
    q.nack(failing(first.get(2)).setRelease(true));
    assertRepeats(first.subList(0, 1), () -> q.receive(poll.setMaxJobs(10)));

    q.ack(first.get(0));
    assertThat(q.receive(poll)).isEmpty();
    assertThat(q.find().orElseThrow().getLeased()).isZero();
  }

  @Fact
  void aReceiveThatLeasedNothingIsPolledAfresh(TestQueue q) {
    ReceiveRequest.Builder poll = q.poll().setRequestId("r");
    assertThat(q.receive(poll)).isEmpty();
    q.schedule(q.job("a"));
    assertThat(ids(q.receive(poll))).containsExactly("a");
  }

  @Fact
  void aRepeatedReceiveGetsItsLeasesThoughTheQueueGivesOutNoMore(TestQueue q) {
    q.configure(settings().setMaxLeased(1).setMaxRate(1));
    q.batch(q.job("a"), q.job("b"));
    ReceiveRequest.Builder poll = q.poll().setRequestId("r");
    Delivery first = q.take(poll);
    assertRepeats(first, () -> q.take(poll));
    q.configure(settings().setPaused(true));
    assertRepeats(first, () -> q.take(poll));
  }

  @Fact
  void ack(TestQueue q) {
    AckRequest.Builder ack =
        AckRequest.newBuilder().addReceipts(q.leased("a").getReceipt()).setRequestId("r");
    AckResponse first = q.scheduler().ack(ack.build());
    String next = q.leased("a").getReceipt();
    assertRepeats(first, () -> q.scheduler().ack(ack.build()));
    assertInvalid(() -> q.scheduler().ack(ack.setReceipts(0, next).build()), "request_id");
    assertThat(q.state("a")).isEqualTo(JOB_STATE_LEASED);
  }

  @Fact
  void nack(TestQueue q) {
    NackRequest.Builder nack = failing(q.leased("a")).setRequestId("r");
    assertThat(q.nack(nack)).isEqualTo(RECEIPT_OUTCOME_OK);
    assertRepeats(RECEIPT_OUTCOME_OK, () -> q.nack(nack));
    assertInvalid(() -> q.nack(nack.setDead(true)), "request_id");
  }

  @Fact
  void extend(TestQueue q) {
    ExtendRequest.Builder extend =
        ExtendRequest.newBuilder()
            .addReceipts(q.leased("a").getReceipt())
            .setLease(duration(HOUR))
            .setRequestId("r");
    ExtendResponse first = q.scheduler().extend(extend.build());
    q.cancel("a");
    assertRepeats(first, () -> q.scheduler().extend(extend.build()));
    assertInvalid(() -> q.scheduler().extend(extend.clearLease().build()), "request_id");
  }

  @Fact
  void updateQueue(TestQueue q) {
    UpdateQueueRequest.Builder update = q.update(settings().setPaused(true)).setRequestId("r");
    UpdateQueueResponse first = q.admin().updateQueue(update.build());
    q.configure(settings().setPaused(false));
    q.schedule(q.job("a"));
    assertRepeats(first, () -> q.admin().updateQueue(update.build()));
    assertInvalid(() -> q.admin().updateQueue(update.clearSettings().build()), "request_id");
    assertThat(q.find().orElseThrow().getSettings().getPaused()).isFalse();
  }

  @Fact
  void deleteQueue(TestQueue q) {
    ScheduleRequest.Builder deleted = q.job("old").setRequestId("r");
    ScheduleResponse stored = q.schedule(deleted);
    DeleteQueueRequest.Builder delete = q.deletion(true).setRequestId("r");
    DeleteQueueResponse first = q.admin().deleteQueue(delete.build());
    q.batch(q.job("a"), q.job("b"));
    assertRepeats(first, () -> q.admin().deleteQueue(delete.build()));
    assertRepeats(stored, () -> q.schedule(deleted));
    assertInvalid(() -> q.admin().deleteQueue(delete.setForce(false).build()), "request_id");
    assertThat(q.listIds(q.listing())).containsExactly("a", "b");
  }

  @Fact
  void aRequestIdIsScopedToTheCallAndTheQueue(TestQueue q, TestQueue other) {
    q.schedule(q.job("a").setRequestId("r"));
    other.schedule(other.job("b").setRequestId("r"));
    q.scheduler()
        .scheduleBatch(
            ScheduleBatchRequest.newBuilder().addJobs(q.job("c")).setRequestId("r").build());
    q.cancel(q.cancelling().addIds("a").setRequestId("r"));
    assertThat(q.listIds(q.listing())).containsExactly("c");
    assertThat(other.listIds(other.listing())).containsExactly("b");
  }

  @Fact
  void repeatsThatRaceEachOtherTakeEffectOnce(TestQueue q) throws Exception {
    q.scheduleAll(numbered("job-", 30), job -> job);
    List<Future<?>> writes = new ArrayList<>();
    List<Future<?>> polls = new ArrayList<>();
    for (int i = 0; i < 30; i++) {
      writes.add(q.async().schedule(q.job("", HOUR).setRequestId("r").build()));
    }
    for (int i = 0; i < 30; i++) {
      polls.add(q.async().receive(q.poll().setWait(duration(MINUTE)).setRequestId("r").build()));
    }
    for (int i = 0; i < 30; i++) {
      assertThat(writes.get(i).get()).isEqualTo(writes.get(0).get());
      assertThat(polls.get(i).get()).isEqualTo(polls.get(0).get());
    }
    assertThat(q.listIds(q.listing())).hasSize(31);
    assertThat(q.find().orElseThrow().getLeased()).isOne();
  }

  /** Three calls in a row reach all three nodes. */
  private static <T> void assertRepeats(T first, Supplier<T> repeat) {
    for (int node = 0; node < 3; node++) {
      assertThat(repeat.get()).isEqualTo(first);
    }
  }
}
