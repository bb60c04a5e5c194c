package io.belfry.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.client.RefusedException.Reason;
import io.belfry.v1.AckRequest;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchingTest extends WithNode {
  private final CountDownLatch open = new CountDownLatch(1);

  @AfterEach
  void letGo() {
    open.countDown();
  }

  /** Fills the requests that may be out at once, so that later schedules have to collect. */
  private List<CompletableFuture<ScheduleResult>> blockSchedules(JobQueue<String> target) {
    relay.hold(SchedulerGrpc.getScheduleMethod(), open);
    List<CompletableFuture<ScheduleResult>> calls = new ArrayList<>();
    while (calls.size() < 2) {
      calls.add(target.scheduleAsync("x", HOUR));
      eventually().until(() -> relay.seen(ScheduleRequest.class).size() == calls.size());
    }
    return calls;
  }

  /** Calls are taken in one after another, so an answer shows that all earlier ones were. */
  private void awaitIntake() {
    assertThat(queue.cancel("no such job")).isEqualTo(CancelOutcome.NOT_FOUND);
  }

  private static void awaitAll(List<? extends CompletableFuture<?>> calls) throws Exception {
    resultOf(CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new)));
  }

  @Test
  void callsThatWaitTravelTogetherAndEachGetsItsOwnAnswer() throws Exception {
    blockSchedules(queue);
    relay.hold(SchedulerGrpc.getScheduleBatchMethod(), open);
    List<CompletableFuture<ScheduleResult>> calls =
        IntStream.range(0, 2_500).mapToObj(i -> queue.scheduleAsync("job-" + i, "x", NOW)).toList();
    awaitIntake();
    open.countDown();
    for (int i = 0; i < calls.size(); i++) {
      assertThat(resultOf(calls.get(i)).id()).isEqualTo("job-" + i);
    }
    assertThat(relay.seen(ScheduleBatchRequest.class)).hasSizeBetween(3, 5);

    awaitAll(queue.receive(1_000, PATIENCE).stream().map(Lease::ackAsync).toList());
    assertThat(relay.seen(AckRequest.class)).hasSizeLessThan(500);
    assertThat(queue.list().count()).isEqualTo(1_502);
  }

  @Test
  void twoHundredCallsDoNotWaitForTheRequestsBeforeThem() throws Exception {
    List<CompletableFuture<ScheduleResult>> held = blockSchedules(queue);
    List<CompletableFuture<ScheduleResult>> calls = new ArrayList<>();
    while (calls.size() < 199) {
      calls.add(queue.scheduleAsync("x", HOUR));
    }
    awaitIntake();
    calls.add(queue.scheduleAsync("x", HOUR));

    awaitAll(calls);
    assertThat(held).noneMatch(CompletableFuture::isDone);
    assertThat(relay.seen(ScheduleBatchRequest.class))
        .extracting(ScheduleBatchRequest::getJobsCount)
        .containsExactly(200);
  }

  @Test
  void largeJobsAreSplitToFitInAMessage() throws Exception {
    blockSchedules(queue);
    String payload = "x".repeat(1 << 20);
    List<CompletableFuture<ScheduleResult>> calls =
        IntStream.range(0, 9).mapToObj(i -> queue.scheduleAsync(payload, HOUR)).toList();
    open.countDown();
    awaitAll(calls);
    assertThat(relay.seen(ScheduleBatchRequest.class))
        .isNotEmpty()
        .allMatch(batch -> batch.getSerializedSize() <= 4 << 20);
  }

  @Test
  void aJobThatOnlyTheClusterCanFaultFailsAlone() throws Exception {
    blockSchedules(queue);
    List<CompletableFuture<ScheduleResult>> good = new ArrayList<>();
    for (int i = 0; i < 10; i++) {
      good.add(queue.scheduleAsync(NewJob.of("same", "v" + i).replacing()));
    }
    CompletableFuture<ScheduleResult> bad =
        queue.scheduleAsync(NewJob.of("x").withRepeat(Repeat.cron("61 * * * *")));
    good.add(queue.scheduleAsync("x", HOUR));
    open.countDown();

    awaitAll(good);
    assertRefused(() -> resultOf(bad), Reason.INVALID, "cron");
    assertThat(queue.get("same").orElseThrow().payload()).isEqualTo("v9");
  }

  @ParameterizedTest(name = "seed {0}")
  @ValueSource(longs = {1, 2, 3})
  void callsOnAnIdKeepTheirOrderThroughRetries(long seed) throws Exception {
    Random faults = new Random(seed);
    sometimesFail(SchedulerGrpc.getScheduleMethod(), faults);
    sometimesFail(SchedulerGrpc.getScheduleBatchMethod(), faults);
    sometimesFail(SchedulerGrpc.getCancelMethod(), faults);
    Random random = new Random(seed);
    Map<String, String> model = new HashMap<>();
    List<CompletableFuture<?>> checks = new ArrayList<>();
    for (int step = 0; step < 200; step++) {
      String prefix = random.nextInt(3) + "/";
      String id = prefix + random.nextInt(3);
      String before = model.get(id);
      int kind = random.nextInt(20);
      if (kind < 10) {
        model.put(id, "v" + step);
        checks.add(
            queue
                .scheduleAsync(NewJob.of(id, "v" + step).withDelay(HOUR).replacing())
                .thenAccept(
                    result ->
                        assertThat(result.outcome())
                            .isEqualTo(
                                before == null
                                    ? ScheduleOutcome.CREATED
                                    : ScheduleOutcome.REPLACED)));
      } else if (kind < 14) {
        model.remove(id);
        checks.add(queue.cancelAsync(id));
      } else if (kind < 18) {
        checks.add(
            queue
                .getAsync(id)
                .thenAccept(
                    job ->
                        assertThat(
                                job.filter(found -> found.state() == JobState.SCHEDULED)
                                    .map(Job::payload)
                                    .orElse(null))
                            .isEqualTo(before)));
      } else {
        List<String> under = model.keySet().stream().filter(key -> key.startsWith(prefix)).toList();
        under.forEach(model::remove);
        checks.add(
            queue
                .cancelPrefixAsync(prefix)
                .thenAccept(
                    cancelled ->
                        assertThat(cancelled.keySet()).containsExactlyInAnyOrderElementsOf(under)));
      }
    }
    assertThat(queue.list().map(JobInfo::id)).containsExactlyInAnyOrderElementsOf(model.keySet());
    awaitAll(checks);
  }

  private <Q, R> void sometimesFail(MethodDescriptor<Q, R> method, Random faults) {
    relay.on(
        method,
        (request, node) -> {
          int fault = faults.nextInt(10);
          R answer = fault == 0 ? null : node.get();
          if (fault <= 1) {
            throw Status.UNAVAILABLE.asRuntimeException();
          }
          return answer;
        });
  }

  @Test
  void aStuckCallHoldsUpOnlyItsOwnIdAndItsWholeQueue() throws Exception {
    relay.hold(SchedulerGrpc.getScheduleMethod(), open);
    CompletableFuture<ScheduleResult> stuck = queue.scheduleAsync("x", HOUR);
    assertThat(queue.cancel("other")).isEqualTo(CancelOutcome.NOT_FOUND);
    CompletableFuture<Long> deleted = queue.deleteWithJobsAsync();
    assertThat(belfry.queue("another", Codec.text()).get("a")).isEmpty();
    assertThat(stuck).isNotDone();
    open.countDown();
    assertThat(resultOf(deleted)).isEqualTo(1);
  }

  @Test
  void atTheBoundACallWaitsForRoom() throws Exception {
    try (Belfry small = Belfry.builder(relay.address()).maxPendingCalls(2).build()) {
      JobQueue<String> bounded = small.queue(queue.name(), Codec.text());
      blockSchedules(bounded);
      CompletableFuture<CompletableFuture<ScheduleResult>> third = new CompletableFuture<>();
      Thread caller = new Thread(() -> third.complete(bounded.scheduleAsync("x", HOUR)));
      caller.start();
      eventually().until(() -> caller.getState() == Thread.State.TIMED_WAITING);
      assertThat(third).isNotDone();
      open.countDown();
      assertThat(resultOf(resultOf(third)).outcome()).isEqualTo(ScheduleOutcome.CREATED);
    }
  }

  @Test
  void aCallThatGetsNoRoomInTimeIsRefused() {
    Room room = new Room(10, 100);
    room.take(150, 0);
    assertRefused(() -> room.take(1, 1_000), Reason.OVERLOADED, "150 bytes");
    room.free(150);
    room.take(60, 0);
    room.take(40, 0);
    assertRefused(() -> room.take(1, 1_000), Reason.OVERLOADED, "100 bytes");
  }

  @Test
  void callbacksThatBlockOnEachOtherOrOnTheClientAllFinish() throws Exception {
    blockSchedules(queue);
    int count = 100;
    CountDownLatch allStarted = new CountDownLatch(count);
    List<CompletableFuture<CancelOutcome>> calls =
        IntStream.range(0, count)
            .mapToObj(
                i ->
                    queue
                        .scheduleAsync("x", HOUR)
                        .thenApply(
                            result -> {
                              allStarted.countDown();
                              try {
                                allStarted.await();
                              } catch (InterruptedException e) {
                                throw new IllegalStateException(e);
                              }
                              return i % 2 == 0
                                  ? queue.cancel(result.id())
                                  : queue.cancelAsync(result.id()).join();
                            }))
            .toList();
    open.countDown();
    for (CompletableFuture<CancelOutcome> call : calls) {
      assertThat(resultOf(call)).isEqualTo(CancelOutcome.CANCELLED);
    }
  }
}
