package io.belfry.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.belfry.client.RefusedException.Reason;
import io.belfry.v1.AckRequest;
import io.belfry.v1.NackRequest;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ReceiveResponse;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.Status;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WorkerTest extends WithNode {
  private final CountDownLatch started = new CountDownLatch(1);
  private final CountDownLatch finish = new CountDownLatch(1);

  @AfterEach
  void letGo() {
    finish.countDown();
  }

  private void block() throws InterruptedException {
    started.countDown();
    finish.await();
  }

  private void scheduleMany(int count) {
    queue.scheduleAll(IntStream.range(0, count).mapToObj(i -> NewJob.of("job-" + i, "x")).toList());
  }

  private long leased() {
    return queue.status().orElseThrow().leased();
  }

  @Test
  void oneHandlerGetsEachJobOnceInOrderAndQuickJobsComeInBatches() {
    scheduleMany(1_000);
    List<String> seen = Collections.synchronizedList(new ArrayList<>());
    Worker worker = queue.consume(job -> seen.add(job.id()));
    eventually().until(() -> seen.size() >= 1_000);
    worker.close();
    assertThat(seen).isEqualTo(IntStream.range(0, 1_000).mapToObj(i -> "job-" + i).toList());
    assertThat(queue.list()).isEmpty();
    assertThat(relay.seen(ReceiveRequest.class)).hasSizeLessThan(250);
  }

  @Test
  void aFailureIsNackedAndAHandlersOwnVerdictStands() {
    queue.configure(
        QueueSettings.unchanged().withMaxAttempts(2).withMinBackoff(Duration.ofMillis(10)));
    List.of("throws", "gives up", "later").forEach(id -> queue.schedule(id, "x", NOW));
    Worker worker =
        queue.consume(
            job -> {
              switch (job.id()) {
                case "gives up" -> job.giveUp("hopeless");
                case "later" -> job.nack("not yet", HOUR);
                default -> throw new AssertionError("boom");
              }
            });
    eventually().until(() -> queue.listDead().count() == 2);
    worker.close();
    Job<String> failed = queue.get("throws").orElseThrow();
    assertThat(failed.attempts()).isEqualTo(2);
    assertThat(failed.lastError()).contains("java.lang.AssertionError: boom");
    assertThat(queue.get("gives up").orElseThrow().attempts()).isEqualTo(1);
    assertThat(stateOf("later")).isEqualTo(JobState.SCHEDULED);
    assertThat(relay.seen(AckRequest.class)).isEmpty();
  }

  @Test
  void aJobIsNotAckedWhenItsHandlersNackOrReleaseWasRefused() {
    queue.configure(QueueSettings.unchanged().withMaxAttempts(1));
    List.of("nacked", "released").forEach(id -> queue.schedule(id, "x", NOW));
    Duration tooLong = Duration.ofDays(50_000);
    queue.consume(
        job -> {
          var unused =
              job.id().equals("nacked")
                  ? job.nackAsync("later", tooLong)
                  : job.releaseAsync(tooLong);
        });
    eventually().until(() -> queue.listDead().count() == 2);
    assertThat(queue.listDead().map(job -> job.lastError().orElseThrow()))
        .allMatch(error -> error.contains("the limit is 100 years"));
  }

  @Test
  void anExceptionThatCannotBePrintedCostsNeitherTheJobNorTheThread() {
    queue.configure(QueueSettings.unchanged().withMaxAttempts(1));
    List.of("bad", "good").forEach(id -> queue.schedule(id, "x", NOW));
    queue.consume(
        job -> {
          if (job.id().equals("bad")) {
            throw new Unprintable();
          }
        });
    eventually().until(() -> stateOf("bad") == JobState.DEAD && stateOf("good") == JobState.DONE);
  }

  private static final class Unprintable extends Exception {
    private static final long serialVersionUID = 1L;

    @Override
    public String getMessage() {
      throw new StackOverflowError();
    }
  }

  @Test
  void anAckThatFailsIsSentAgainUntilTheWorkerCloses() throws Exception {
    AtomicBoolean full = new AtomicBoolean(true);
    relay.on(
        SchedulerGrpc.getAckMethod(),
        (request, node) -> {
          if (full.get()) {
            throw Status.RESOURCE_EXHAUSTED.asRuntimeException();
          }
          return node.get();
        });
    Supplier<Long> calls =
        () ->
            relay.seen(AckRequest.class).stream().map(AckRequest::getRequestId).distinct().count();
    queue.schedule("a", "x", NOW);
    Worker worker = queue.consume(WorkerOptions.defaults().withLease(HOUR), job -> {});
    eventually().until(() -> calls.get() >= 2);
    full.set(false);
    eventually().until(() -> stateOf("a") == JobState.DONE);

    long before = calls.get();
    full.set(true);
    queue.schedule("b", "x", NOW);
    eventually().until(() -> calls.get() > before);
    resultOf(worker.closeAsync());
    assertThat(stateOf("b")).isEqualTo(JobState.LEASED);
  }

  @Test
  void aHandlerOutlastsTheQueuesLeaseAndLearnsOfACancel() throws Exception {
    queue.configure(QueueSettings.unchanged().withLease(Duration.ofSeconds(4)));
    queue.schedule("long", "x", NOW);
    CompletableFuture<Delivery<String>> running = new CompletableFuture<>();
    queue.consume(
        job -> {
          running.complete(job);
          finish.await();
        });
    Delivery<String> job = resultOf(running);
    assertThat(queue.poll(Duration.ofMillis(4_600))).isEmpty();
    assertThat(job.isLeaseLost()).isFalse();
    queue.cancel("long");
    eventually().until(job::isLeaseLost);
  }

  @Test
  void slowHandlersRunSideBySideAndLeaseNoMoreThanTheyRun() throws Exception {
    scheduleMany(20);
    CountDownLatch three = new CountDownLatch(3);
    Worker worker =
        queue.consume(
            WorkerOptions.defaults().withConcurrency(3),
            job -> {
              three.countDown();
              finish.await();
            });
    three.await();
    assertThat(leased()).isEqualTo(3);

    CompletableFuture<Void> closed = worker.closeAsync();
    assertThat(worker.isRunning()).isFalse();
    assertThat(leased()).isEqualTo(3);
    assertThat(closed).isNotDone();
    finish.countDown();
    resultOf(closed);
    assertThat(queue.list().toList()).hasSize(17).allMatch(job -> job.attempts() == 0);
  }

  @Test
  void jobsBehindAHandlerThatTurnsSlowGoBack() throws Exception {
    scheduleMany(1_000);
    queue.consume(
        job -> {
          if (job.id().equals("job-500")) {
            block();
          }
        });
    started.await();
    eventually().until(() -> leased() == 1 && queue.list().count() == 500);
    assertThat(relay.seen(NackRequest.class)).isNotEmpty().allMatch(NackRequest::getRelease);
  }

  @Test
  void closingWhileADeliveryIsOnItsWayStrandsNoLease() throws Exception {
    queue.schedule("a", "x", NOW);
    withholdFirstDelivery();
    Worker worker = queue.consume(WorkerOptions.defaults().withLease(HOUR), job -> {});
    started.await();
    worker.close();
    assertUntouched("a");
  }

  @Test
  void cancellingOrInterruptingAReceiveStrandsNoLease() throws Exception {
    queue.schedule("a", "x", NOW);
    withholdFirstDelivery();
    CompletableFuture<List<Delivery<String>>> receive = queue.receiveAsync(1, HOUR, HOUR);
    started.await();
    receive.cancel(false);
    eventually().untilAsserted(() -> assertUntouched("a"));

    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> queue.receive(1, HOUR, HOUR)).isInstanceOf(InterruptedException.class);
    belfry.close();
    belfry = Belfry.connect(nodeAddress());
    queue = belfry.queue(queue.name(), Codec.text());
    assertUntouched("a");
  }

  @Test
  void aCloseThatRacesAJobStrandsNoLease() {
    try (Belfry direct = Belfry.connect(nodeAddress())) {
      JobQueue<String> same = direct.queue(queue.name(), Codec.text());
      Random random = new Random(1);
      for (int i = 0; i < 100; i++) {
        Worker worker = same.consume(WorkerOptions.defaults().withLease(HOUR), job -> {});
        CompletableFuture<ScheduleResult> job = same.scheduleAsync("x", NOW);
        LockSupport.parkNanos(random.nextInt(5_000_000));
        worker.close();
        job.join();
        assertThat(same.status().orElseThrow().leased()).as("round %d", i).isZero();
      }
    }
  }

  private void withholdFirstDelivery() {
    AtomicBoolean first = new AtomicBoolean(true);
    relay.on(
        SchedulerGrpc.getReceiveMethod(),
        (request, node) -> {
          ReceiveResponse answer = node.get();
          if (first.getAndSet(false)) {
            started.countDown();
            finish.await();
          }
          return answer;
        });
  }

  private void assertUntouched(String id) {
    Job<String> job = queue.get(id).orElseThrow();
    assertThat(job.state()).isEqualTo(JobState.READY);
    assertThat(job.attempts()).isZero();
  }

  @Test
  void aHandlerThatOutlastsTheShutdownIsInterruptedAndItsJobReleased() throws Exception {
    queue.schedule("a", "x", NOW);
    Worker worker =
        queue.consume(
            WorkerOptions.defaults().withShutdownTimeout(Duration.ofMillis(50)),
            job -> {
              try {
                block();
              } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
              }
            });
    started.await();
    worker.close();
    assertUntouched("a");
  }

  @Test
  void aHandlerMayCloseItsOwnClient() {
    queue.schedule("a", "x", NOW);
    Belfry own = Belfry.connect(nodeAddress());
    own.queue(queue.name(), Codec.text()).consume(job -> own.close());
    eventually().until(() -> stateOf("a") == JobState.DONE);
    own.close();
  }

  @Test
  void closingTheClientFinishesItsWritesAndLeavesNoThread() throws Exception {
    belfry.cluster();
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    Belfry own = Belfry.connect(nodeAddress());
    JobQueue<String> same = own.queue(queue.name(), Codec.text());
    Worker worker = same.consume(job -> {});
    CompletableFuture<List<Delivery<String>>> waiting = same.receiveAsync(1, HOUR);
    List<CompletableFuture<ScheduleResult>> writes =
        IntStream.range(0, 300).mapToObj(i -> same.scheduleAsync("x", HOUR)).toList();
    resultOf(writes.get(0));
    Supplier<List<String>> threads =
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !before.contains(thread))
                .map(Thread::getName)
                .filter(name -> name.matches("belfry-(client|worker)-.*"))
                .toList();
    assertThat(threads.get()).hasSizeGreaterThanOrEqualTo(3);

    own.close();
    assertThat(writes).allMatch(write -> write.isDone() && !write.isCompletedExceptionally());
    assertThat(worker.isRunning()).isFalse();
    assertRefused(() -> resultOf(waiting), Reason.CLOSED, "closed");
    assertRefused(() -> same.schedule("x", NOW), Reason.CLOSED, "closed");
    assertRefused(same::take, Reason.CLOSED, "closed");
    assertRefused(() -> same.consume(job -> {}), Reason.CLOSED, "closed");
    eventually().atMost(Duration.ofSeconds(5)).until(() -> threads.get().isEmpty());
  }
}
