package io.belfry.system.contract;

import static io.belfry.system.contract.TestQueue.settings;
import static io.belfry.system.contract.Wire.DAY;
import static io.belfry.system.contract.Wire.HOUR;
import static io.belfry.system.contract.Wire.MIB;
import static io.belfry.system.contract.Wire.MINUTE;
import static io.belfry.system.contract.Wire.SECOND;
import static io.belfry.system.contract.Wire.assertFails;
import static io.belfry.system.contract.Wire.bytes;
import static io.belfry.system.contract.Wire.duration;
import static io.belfry.system.contract.Wire.eventually;
import static io.belfry.system.contract.Wire.ids;
import static io.belfry.system.contract.Wire.ms;
import static io.belfry.system.contract.Wire.now;
import static io.belfry.system.contract.Wire.numbered;
import static io.belfry.system.contract.Wire.receipts;
import static io.belfry.system.contract.Wire.sleepUntil;
import static io.belfry.system.contract.Wire.time;
import static io.belfry.v1.GatherResponse.Outcome.OUTCOME_ADDED;
import static io.belfry.v1.GatherResponse.Outcome.OUTCOME_COMPLETED;
import static io.belfry.v1.JobState.JOB_STATE_SCHEDULED;
import static io.belfry.v1.JobState.JOB_STATE_UNSPECIFIED;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_OK;
import static io.grpc.Status.Code.RESOURCE_EXHAUSTED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Futures;
import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import io.belfry.testkit.ChildProcesses;
import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import io.belfry.v1.Delivery;
import io.belfry.v1.GatherResponse;
import io.belfry.v1.GetJobRequest;
import io.belfry.v1.Job;
import io.belfry.v1.JobState;
import io.belfry.v1.ListJobsRequest;
import io.belfry.v1.ListJobsResponse;
import io.belfry.v1.Queue;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ReceiveResponse;
import io.belfry.v1.RescheduleResponse;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Promises that only show at size. */
@ExtendWith(SharedCluster.class)
class ScaleTest {
  /** How long the rate is watched before it is lifted. With 99 it is watched to the end. */
  private static final int RATE_SECONDS = Integer.getInteger("belfry.rateSeconds", 10);

  @Test
  void aHerdLeavesAtTheQueuesRateOverSeveralConsumers(TestQueue q) {
    q.configure(settings().setMaxRate(1000).setLease(duration(HOUR)).setPaused(true));
    Timestamp due = time(now());
    q.scheduleAll(numbered("job-", 100_000), job -> job.setDueTime(due));
    Map<String, Long> leasedAtMs = new ConcurrentHashMap<>();
    Set<Thread> served = ConcurrentHashMap.newKeySet();
    Pauses pauses = new Pauses();
    long resumedMs = now();
    long liftedMs;
    try (Crowd consumers = new Crowd()) {
      consumers.repeat(1, pauses::watch);
      consumers.repeat(
          4,
          () -> {
            List<Delivery> deliveries = q.receiveWithin(200);
            for (Delivery d : deliveries) {
              assertThat(leasedAtMs.put(d.getJob().getId(), ms(d.getLeaseEndTime()) - HOUR))
                  .isNull();
              served.add(Thread.currentThread());
            }
            q.ack(receipts(deliveries));
          });
      q.configure(settings().setPaused(false));
      consumers.awaitUntil(() -> !leasedAtMs.isEmpty());
      sleepUntil(now() + RATE_SECONDS * SECOND);
      assertThat(served).hasSize(4);
      liftedMs = now();
      q.configure(settings().setMaxRate(0));
      consumers.awaitUntil(() -> leasedAtMs.size() == 100_000);
    }

    long[] timesMs = leasedAtMs.values().stream().mapToLong(t -> t).sorted().toArray();
    int limited = (int) Arrays.stream(timesMs).filter(t -> t < liftedMs).count();
    assertThat(IntStream.range(0, limited).filter(i -> i > 1100 + timesMs[i] - resumedMs).limit(10))
        .as("leases beyond the rate and one burst")
        .isEmpty();
    // A pause of the machine stretches some of these spans, and the burst after it shrinks others.
    long[] spansMs =
        IntStream.range(2000, limited)
            .mapToLong(i -> timesMs[i] - timesMs[i - 1000])
            .sorted()
            .toArray();
    long longestMs =
        IntStream.range(1000, limited)
            .mapToLong(i -> pauses.runningMs(timesMs[i - 1000], timesMs[i]))
            .max()
            .orElseThrow();
    double rate = 1e6 / spansMs[spansMs.length / 2];
    System.out.printf(
        "max_rate 1,000: a median of %.1f leases/s; the slowest thousand took %d ms, less pauses%n",
        rate, longestMs);
    assertThat(rate).isBetween(950.0, 1050.0);
    assertThat(longestMs).isLessThan(2_500);
    assertThat(q.delete(false)).isZero();
  }

  @Test
  void anIdRescheduled100000TimesFiresOnceAndCostsNoMemory(LocalCluster cluster, TestQueue queue)
      throws Exception {
    NodeProcess leader = cluster.awaitLeader();
    TestQueue q = queue.through(leader);
    q.schedule(q.job("idle", MINUTE));
    // Near enough to be on the wheel, as an idle connection's time-out is.
    IntFunction<Future<RescheduleResponse>> heartbeat =
        i ->
            q.async().reschedule(q.move("idle").setDelay(duration(20 * SECOND + i % 1000)).build());
    // The log keeps its last 4 MiB in memory. Filled now, that cannot pass for a leak later.
    for (int i = 0; i < 20; i++) {
      q.cancel(q.schedule(q.job("", DAY).setPayload(bytes(MIB / 4))).getId());
    }
    Crowd.pipeline(10_000, 500, heartbeat);
    long beforeBytes = liveHeapBytes(leader);
    Crowd.pipeline(89_999, 500, heartbeat);
    long afterBytes = liveHeapBytes(leader);
    assertThat(q.get("idle").getAttempts()).isZero();
    long lastMs = ms(q.reschedule(q.move("idle").setDelay(duration(500))).getDueTime());

    Delivery delivery = q.take();

    assertThat(now()).isGreaterThanOrEqualTo(lastMs);
    assertThat(ms(delivery.getJob().getDueTime())).isEqualTo(lastMs);
    assertThat(q.ack(delivery)).isEqualTo(RECEIPT_OUTCOME_OK);
    q.assertNothingDue();
    assertThat(q.listIds(q.listing().setState(JOB_STATE_SCHEDULED))).isEmpty();
    System.out.printf(
        "Live heap after 10,000 and 100,000 reschedules: %d and %d KiB%n",
        beforeBytes >> 10, afterBytes >> 10);
    // Even the smallest object left behind by each call would come to more than this.
    assertThat(afterBytes - beforeBytes).isLessThan(90_000 * 24);
  }

  @Test
  void pagingThroughAMillionChangingJobsGivesEachUntouchedOneOnce() throws Exception {
    // Only the leader pages and fires. BacklogTest replicates as many jobs.
    try (LocalCluster alone = LocalCluster.start(1)) {
      pageThroughAMillion(TestQueue.on(alone, "paged"), TestQueue.on(alone, "near"));
    }
  }

  private static void pageThroughAMillion(TestQueue q, TestQueue near) throws Exception {
    int jobs = 1_000_000;
    IntFunction<String> id = i -> "job-" + (10_000_000 + i);
    long loadStartMs = now();
    Crowd.pipeline(
        jobs / 1000,
        4,
        batch -> {
          ScheduleBatchRequest.Builder request = ScheduleBatchRequest.newBuilder();
          for (int i = batch * 1000; i < (batch + 1) * 1000; i++) {
            request.addJobs(q.job(id.apply(i), DAY + (i * 7919L) % HOUR));
          }
          return q.async().scheduleBatch(request.build());
        });
    System.out.printf("Scheduled a million jobs in %d ms%n", now() - loadStartMs);

    Random random = new Random(7);
    AtomicInteger changes = new AtomicInteger();
    List<Long> latenessMs = new ArrayList<>();
    try (Crowd others = new Crowd()) {
      // Only every tenth job is ever touched.
      others.repeat(
          1,
          () -> {
            Supplier<String> touched = () -> id.apply(random.nextInt(jobs / 10) * 10);
            q.cancel(touched.get());
            q.batch(
                q.job(touched.get(), DAY + random.nextLong(HOUR)).setReplace(true),
                q.job(touched.get() + "-new", DAY + random.nextLong(HOUR)));
            changes.addAndGet(3);
          });
      others.repeat(
          1,
          () -> {
            near.schedule(near.job("", 30));
            Delivery delivery = near.take();
            latenessMs.add(now() - ms(delivery.getJob().getDueTime()));
            near.ack(delivery);
          });
      for (JobState state : List.of(JOB_STATE_UNSPECIFIED, JOB_STATE_SCHEDULED)) {
        long startMs = now();
        int[] seen = timesListed(q, state, jobs);
        System.out.printf("Listed a million jobs with %s in %d ms%n", state, now() - startMs);
        assertThat(IntStream.range(0, jobs).filter(i -> i % 10 != 0 && seen[i] != 1).limit(10))
            .as("untouched jobs that were not listed once")
            .isEmpty();
      }
    }

    Collections.sort(latenessMs);
    long medianMs = latenessMs.get(latenessMs.size() / 2);
    System.out.printf(
        "While paging: %d changes; %d jobs fired, late by a median of %d ms and at worst %d ms%n",
        changes.get(), latenessMs.size(), medianMs, Iterables.getLast(latenessMs));
    assertThat(changes.get()).isGreaterThan(100);
    assertThat(medianMs).isBetween(0L, 250L);
    assertThat(Iterables.getLast(latenessMs)).isLessThan(3 * SECOND);
    assertThat(q.delete(true)).isGreaterThan(jobs * 9L / 10);
  }

  /** The payloads come to more than a node's heap, and more than its direct memory. */
  @Test
  void manyConsumersOfTheLargestJobsDoNoHarmEvenIfTheyStopReading(LocalCluster cluster, TestQueue q)
      throws Exception {
    List<String> ids = numbered("big-", 300);
    ByteString payload = bytes(MIB);
    q.configure(settings().setPaused(true).setMaxAttempts(0));
    Crowd.pipeline(
        ids.size(), 4, i -> q.async().schedule(q.job(ids.get(i)).setPayload(payload).build()));
    GetJobRequest read = GetJobRequest.newBuilder().setQueue(q.name).setId(ids.get(0)).build();
    IntFunction<Future<Integer>> readSize =
        i ->
            Futures.transform(
                q.async().getJob(read), r -> r.getJob().getPayload().size(), Runnable::run);
    assertThat(Crowd.pipeline(500, 500, readSize)).containsOnly(MIB);

    ReceiveRequest poll =
        q.poll().setMaxJobs(3).setWait(duration(MINUTE)).setLease(duration(SECOND)).build();
    ManagedChannel follower = cluster.followers().get(0).channel();
    List<ClientCall<ReceiveRequest, ReceiveResponse>> unread = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      unread.add(follower.newCall(SchedulerGrpc.getReceiveMethod(), CallOptions.DEFAULT));
      unread.get(i).start(new ClientCall.Listener<>() {}, new Metadata());
      unread.get(i).sendMessage(poll);
      unread.get(i).halfClose();
    }
    try {
      q.assertNothingDue();
      q.configure(settings().setPaused(false));
      TestQueue atLeader = q.through(cluster.awaitLeader());
      eventually()
          .until(
              () ->
                  atLeader.page(q.listing().setIdPrefix(ids.get(99))).getJobs(0).getAttempts() > 0);
    } finally {
      // Or the follower would refuse the polls of every later test.
      unread.forEach(call -> call.cancel("the consumer is gone", null));
    }

    Set<String> done = ConcurrentHashMap.newKeySet();
    try (Crowd consumers = new Crowd()) {
      consumers.repeat(
          200,
          () -> {
            try {
              List<Delivery> got =
                  q.receive(
                      poll.toBuilder().setWait(duration(SECOND)).setLease(duration(10 * SECOND)));
              q.ack(receipts(got));
              got.forEach(
                  delivery -> assertThat(delivery.getJob().getPayload().size()).isEqualTo(MIB));
              done.addAll(ids(got));
            } catch (StatusRuntimeException e) {
              assertThat(e.getMessage()).containsAnyOf("have not read", "unread");
              sleepUntil(now() + 100);
            }
          });
      consumers.awaitUntil(() -> done.size() == ids.size());
    }
    assertThat(cluster.nodes()).allMatch(node -> node.isRunning() && !node.log().contains("OutOf"));
    q.delete(true);
  }

  @Test
  void aThousandPartsWithTheLongestNamesMakeOneJob(TestQueue q) throws Exception {
    List<String> names = numbered("p".repeat(247), 1000);
    List<GatherResponse> answers =
        Crowd.pipeline(
            1000, 50, i -> q.async().gather(q.part("a", names.get(i), 1000, HOUR).build()));
    assertThat(answers)
        .extracting(GatherResponse::getOutcome)
        .containsOnly(OUTCOME_ADDED, OUTCOME_COMPLETED)
        .containsOnlyOnce(OUTCOME_COMPLETED);
    assertThat(q.take().getJob().getPartsMap()).containsOnlyKeys(names);
  }

  @Test
  void thereAreUpTo100000Queues() throws Exception {
    try (LocalCluster own = LocalCluster.start(1)) {
      TestQueue q = TestQueue.on(own, "one-too-many");
      List<String> names = numbered("queue-", 100_000);
      Crowd.pipeline(
          names.size(),
          500,
          i -> q.async().schedule(q.job("a", DAY).setQueue(names.get(i)).build()));

      assertFails(RESOURCE_EXHAUSTED, () -> q.schedule(q.job("a")), "100000");
      assertFails(RESOURCE_EXHAUSTED, () -> q.gather(q.part("a", "p", 1, HOUR)), "100000");
      assertFails(RESOURCE_EXHAUSTED, () -> q.configure(settings()), "100000");
      assertThat(Lists.transform(q.listQueues(1000), Queue::getName).equals(names)).isTrue();

      q.named(names.get(0)).delete(true);
      assertThat(q.ack(q.leased("a"))).isEqualTo(RECEIPT_OUTCOME_OK);
    }
  }

  private static int[] timesListed(TestQueue q, JobState state, int jobs) {
    int[] seen = new int[jobs];
    ListJobsRequest.Builder listing = q.listing().setState(state).setPageSize(1000);
    do {
      ListJobsResponse page = q.page(listing);
      for (Job job : page.getJobsList()) {
        if (!job.getId().endsWith("-new")) {
          seen[Integer.parseInt(job.getId().substring("job-1".length()))]++;
        }
      }
      listing.setPageToken(page.getNextPageToken());
    } while (!listing.getPageToken().isEmpty());
    return seen;
  }

  /**
   * The last line of a class histogram, which follows a full collection, is "Total count bytes".
   */
  private static long liveHeapBytes(NodeProcess node) throws IOException {
    String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    Process process =
        ChildProcesses.start(
            new ProcessBuilder(jcmd, Long.toString(node.pid()), "GC.class_histogram")
                .redirectErrorStream(true));
    String histogram = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    assertThat(histogram).contains("Total");
    // For when the test fails: the classes that take the most.
    histogram.lines().limit(12).forEach(System.out::println);
    return Long.parseLong(Iterables.getLast(Splitter.on(' ').split(histogram)));
  }
}
