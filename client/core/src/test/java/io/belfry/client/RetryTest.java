package io.belfry.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.belfry.client.RefusedException.Reason;
import io.belfry.testkit.FreePorts;
import io.belfry.v1.AdminGrpc;
import io.belfry.v1.GetClusterRequest;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.Status;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class RetryTest extends WithNode {
  @Test
  void aLostAnswerDoesNotDoubleAJob() {
    relay.loseFirstAnswer(SchedulerGrpc.getScheduleMethod());
    ScheduleResult result = queue.schedule("x", HOUR);
    assertThat(result.outcome()).isEqualTo(ScheduleOutcome.CREATED);
    assertThat(relay.seen(ScheduleRequest.class)).hasSize(2);
    assertThat(queue.list().map(JobInfo::id)).containsExactly(result.id());
  }

  @Test
  void aLostDeliveryCostsNoAttempt() throws Exception {
    queue.schedule("x", NOW);
    relay.loseFirstAnswer(SchedulerGrpc.getReceiveMethod());
    assertThat(queue.receive(1, NOW, HOUR)).extracting(Delivery::attempts).containsExactly(1);
    assertThat(relay.seen(ReceiveRequest.class)).hasSize(2);
  }

  @Test
  void aLongPollKeepsProbingItsNodeButAtMostTwiceASecond() {
    CompletableFuture<?> poll = queue.receiveAsync(1, Duration.ofMinutes(1));
    eventually().until(() -> !relay.seen(ReceiveRequest.class).isEmpty());
    long startNanos = System.nanoTime();
    int probes = relay.seen(GetClusterRequest.class).size();
    eventually().until(() -> relay.seen(GetClusterRequest.class).size() >= probes + 5);

    assertThat(Duration.ofNanos(System.nanoTime() - startNanos))
        .isGreaterThan(Duration.ofMillis(1_900));
    assertThat(poll).isNotDone();
  }

  @Test
  void aRefusalAfterAnUnknownAttemptIsUnknown() {
    AtomicInteger attempts = new AtomicInteger();
    relay.on(
        SchedulerGrpc.getScheduleMethod(),
        (request, node) -> {
          throw (attempts.incrementAndGet() == 1
                  ? Status.UNAVAILABLE
                  : Status.INVALID_ARGUMENT.withDescription("no good"))
              .asRuntimeException();
        });
    assertThatThrownBy(() -> queue.schedule("x", NOW))
        .isInstanceOf(OutcomeUnknownException.class)
        .hasMessageContaining("no good");
    assertRefused(() -> queue.schedule("x", NOW), Reason.INVALID, "no good");
  }

  @Test
  void aBriefOverloadIsRiddenOutAndALastingOneIsRefused() {
    AtomicInteger refusals = new AtomicInteger();
    queue.schedule("x", HOUR);
    relay.on(
        SchedulerGrpc.getScheduleMethod(),
        (request, node) -> {
          if (refusals.getAndDecrement() > 0) {
            throw Status.RESOURCE_EXHAUSTED
                .withDescription("the disk is full")
                .asRuntimeException();
          }
          return node.get();
        });
    eventually()
        .until(
            () -> {
              refusals.set(1);
              long startNanos = System.nanoTime();
              try {
                return queue.schedule("x", HOUR).outcome() == ScheduleOutcome.CREATED;
              } catch (RefusedException e) {
                // Only if a pause of the machine made this overload a lasting one.
                assertThat(Duration.ofNanos(System.nanoTime() - startNanos))
                    .isGreaterThanOrEqualTo(Duration.ofMillis(800));
                return false;
              }
            });
    refusals.set(Integer.MAX_VALUE);
    assertRefused(() -> queue.schedule("x", HOUR), Reason.OVERLOADED, "the disk is full");
  }

  @Test
  void aWriteWithoutAnAnswerIsUnknownAndOneThatNeverLeftIsRefused() throws Exception {
    CountDownLatch never = new CountDownLatch(1);
    relay.hold(SchedulerGrpc.getCancelMethod(), never);
    try (Belfry hasty = Belfry.builder(relay.address()).timeout(Duration.ofSeconds(1)).build()) {
      eventually().ignoreExceptions().until(() -> hasty.cluster().leaderId().isPresent());
      JobQueue<String> same = hasty.queue(queue.name(), Codec.text());
      assertThatThrownBy(() -> same.cancel("a"))
          .isInstanceOf(OutcomeUnknownException.class)
          .hasMessageContaining("timed out");
    } finally {
      never.countDown();
    }

    String nobody = "127.0.0.1:" + FreePorts.take();
    try (Belfry lost = Belfry.builder(nobody).timeout(Duration.ofMillis(300)).build()) {
      JobQueue<String> unreachable = lost.queue("q", Codec.text());
      List<CompletableFuture<?>> calls =
          List.of(
              unreachable.scheduleAsync("a", "x", NOW),
              unreachable.cancelAsync("a"),
              unreachable.rescheduleAsync("b", NOW),
              unreachable.receiveAsync(1, NOW),
              lost.clusterAsync());
      for (CompletableFuture<?> call : calls) {
        assertRefused(() -> resultOf(call), Reason.UNAVAILABLE, "no node is reachable (" + nobody);
      }
    }
  }

  @Test
  void aBusyLeaderKeepsItsCallsButOneThatIsCutOffLosesThem() throws Exception {
    CountDownLatch mended = new CountDownLatch(1);
    try (Relay follower = new Relay(nodeAddress());
        Belfry both = Belfry.connect(relay.address() + "," + follower.address())) {
      follower.on(
          AdminGrpc.getGetClusterMethod(),
          (request, node) -> node.get().toBuilder().clearMembers().setNodeId("follower").build());
      JobQueue<String> same = both.queue(queue.name(), Codec.text());
      eventually().until(() -> both.cluster().nodeId().equals(belfry.cluster().nodeId()));

      relay.on(
          SchedulerGrpc.getScheduleMethod(),
          (request, node) -> {
            Thread.sleep(2_000);
            return node.get();
          });
      same.schedule("slow", "x", HOUR);
      assertThat(follower.seen(ScheduleRequest.class)).isEmpty();

      relay.hold(SchedulerGrpc.getScheduleMethod(), mended);
      relay.hold(AdminGrpc.getGetClusterMethod(), mended);
      long start = System.nanoTime();
      same.schedule("cut off", "x", HOUR);
      Duration took = Duration.ofNanos(System.nanoTime() - start);
      System.out.println("Went round a silent leader in " + took.toMillis() + " ms");
      assertThat(follower.seen(ScheduleRequest.class)).hasSize(1);
      assertThat(took).isLessThan(Duration.ofMillis(4_500));
    } finally {
      mended.countDown();
    }
  }
}
