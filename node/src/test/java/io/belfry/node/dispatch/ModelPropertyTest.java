package io.belfry.node.dispatch;

import static io.belfry.v1.JobState.JOB_STATE_DEAD;
import static io.belfry.v1.JobState.JOB_STATE_LEASED;
import static io.belfry.v1.JobState.JOB_STATE_READY;
import static io.belfry.v1.JobState.JOB_STATE_SCHEDULED;
import static io.belfry.v1.JobState.JOB_STATE_UNSPECIFIED;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_OK;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.belfry.node.model.Body;
import io.belfry.node.model.Cancel;
import io.belfry.node.model.Command;
import io.belfry.node.model.DeleteQueue;
import io.belfry.node.model.Extend;
import io.belfry.node.model.JobPage;
import io.belfry.node.model.JobQuery;
import io.belfry.node.model.Limits;
import io.belfry.node.model.Nack;
import io.belfry.node.model.Policy;
import io.belfry.node.model.Reply;
import io.belfry.node.model.Reschedule;
import io.belfry.node.model.When;
import io.belfry.v1.CancelResponse;
import io.belfry.v1.Delivery;
import io.belfry.v1.Job;
import io.belfry.v1.JobState;
import io.belfry.v1.Queue;
import io.belfry.v1.ScheduleResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random calls against the engine, its store and its windows, compared with {@link QueueModel}.
 * Windows and caches are tiny, so jobs are paged and written all the time.
 */
class ModelPropertyTest {
  private static final List<String> QUEUES = List.of("a", "b", "队列");
  private static final List<String> PREFIXES = List.of("x-", "x-1", "\uffff-", "😀-");
  private static final long LEASE_MS = 5_000;

  @TempDir Path directory;
  private final Map<String, QueueModel> models = new HashMap<>();
  private final List<Delivery> deliveries = new ArrayList<>();
  private Random random;
  private Rig rig;
  private long lastFence;

  static IntStream seeds() {
    return IntStream.rangeClosed(1, Integer.getInteger("seeds", 8));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void everyAnswerIsTheModels(int seed) {
    random = new Random(seed);
    int maxTimers = pick(List.of(4, 12, 40, 10_000));
    try (Rig opened = new Rig(directory, pick(List.of(0, 4_000, 40_000, 1 << 20)), maxTimers)) {
      rig = opened;
      QUEUES.forEach(this::create);
      pass(Rig.GRACE_MS);
      for (int step = 0; step < 2_500; step++) {
        step(pick(QUEUES));
        rig.settle();
        assertThat(rig.dispatcher.timers()).isLessThanOrEqualTo(maxTimers + 2L * QUEUES.size());
      }
      assertThat(deliveries).hasSizeGreaterThan(200);
    }
  }

  private void step(String queue) {
    int dice = random.nextInt(1000);
    if (dice < 380) {
      schedule(queue);
    } else if (dice < 430) {
      cancel(queue, id());
    } else if (dice < 435) {
      cancelByPrefix(queue);
    } else if (dice < 490) {
      reschedule(queue);
    } else if (dice < 590) {
      receive(queue);
    } else if (dice < 790) {
      settleLease();
    } else if (dice < 890) {
      pass(random.nextInt(20) == 0 ? random.nextInt(400_000) : random.nextInt(1_500));
    } else if (dice < 950) {
      get(queue);
    } else if (dice < 980) {
      list(queue);
    } else if (dice < 988) {
      count(queue);
    } else if (dice < 989) {
      delete(queue);
    } else {
      disturb();
    }
  }

  private void create(String queue) {
    models.put(queue, new QueueModel());
    Policy.Builder policy =
        Policy.newBuilder()
            .setLeaseMs(LEASE_MS)
            .setMaxAttempts(QueueModel.MAX_ATTEMPTS)
            .setRetentionMs(Limits.MAX_DELAY_MS);
    rig.commit(Commands.update(queue, policy));
  }

  private void delete(String queue) {
    Reply reply =
        commit(Commands.on(queue).setDeleteQueue(DeleteQueue.newBuilder().setForce(true)));
    assertThat(reply.getDeleteQueue().getDeletedJobs())
        .isEqualTo(models.get(queue).unfinished("").size());
    create(queue);
  }

  private void schedule(String queue) {
    String id = id();
    String payload = random.nextInt(8) == 0 ? "" : "payload " + random.nextInt();
    long dueMs = dueMs();
    boolean replace = random.nextInt(3) == 0;
    boolean once = !replace && random.nextInt(6) == 0;
    var job =
        Commands.job(id, 0)
            .setWhen(When.newBuilder().setTimeMs(dueMs))
            .setBody(Body.newBuilder().setPayload(ByteString.copyFromUtf8(payload)))
            .setReplace(replace)
            .setOnce(once);
    assertThat(
            ScheduleResponse.Outcome.forNumber(
                rig.commit(Commands.schedule(queue, job)).getSchedule().getOutcomes(0)))
        .isEqualTo(models.get(queue).schedule(id, payload, dueMs, replace, once));
  }

  private void reschedule(String queue) {
    Reschedule.Builder move =
        Reschedule.newBuilder().setId(id()).setWhen(When.newBuilder().setTimeMs(dueMs()));
    assertThat(commit(Commands.on(queue).setReschedule(move)).hasReschedule())
        .isEqualTo(models.get(queue).reschedule(move.getId(), move.getWhen().getTimeMs()));
  }

  private void cancel(String queue, String id) {
    assertThat(rig.commit(Commands.cancel(queue, id)).getCancel().getResults(0).getOutcome())
        .isEqualTo(models.get(queue).cancel(id));
  }

  private void cancelByPrefix(String queue) {
    String prefix = pick(PREFIXES);
    QueueModel model = models.get(queue);
    var expected =
        model.unfinished(prefix).stream()
            .map(
                job ->
                    CancelResponse.Result.newBuilder()
                        .setId(job.id)
                        .setOutcome(model.cancel(job.id))
                        .build())
            .toList();
    Reply reply = commit(Commands.on(queue).setCancel(Cancel.newBuilder().setIdPrefix(prefix)));
    assertThat(reply.getCancel().getResultsList()).isEqualTo(expected);
  }

  private void receive(String queue) {
    QueueModel model = models.get(queue);
    int maxJobs = 1 + random.nextInt(8);
    var expected = new ArrayList<>(firstReady(model, maxJobs));
    Rig.Answer answer = rig.poll(new Poll(queue, maxJobs, 0, 0, ""));
    if (!expected.isEmpty() && random.nextInt(8) == 0) {
      rig.failProposals();
      assertThat(answer.failure).isNotNull();
      return;
    }
    if (!expected.isEmpty() && random.nextInt(5) == 0) {
      // A cancel reaches the log ahead of the lease. If it leaves nothing, the poll tries again.
      cancel(queue, expected.remove(random.nextInt(expected.size())).id);
      expected.addAll(expected.isEmpty() ? firstReady(model, maxJobs) : List.of());
    }
    rig.settle();
    assertThat(Commands.ids(answer.deliveries)).isEqualTo(ids(expected));
    for (int i = 0; i < expected.size(); i++) {
      Delivery delivery = answer.deliveries.get(i);
      assertThat(delivery.getFence()).isGreaterThan(lastFence);
      lastFence = delivery.getFence();
      model.lease(expected.get(i), lastFence, rig.nowMs + LEASE_MS);
      assertSame(delivery.getJob(), expected.get(i));
      deliveries.add(delivery);
    }
  }

  private List<QueueModel.Item> firstReady(QueueModel model, int limit) {
    return model.inTimeOrder(JOB_STATE_READY, rig.nowMs).stream().limit(limit).toList();
  }

  /** Uses a recent receipt, which may well be stale. */
  private void settleLease() {
    if (deliveries.isEmpty()) {
      return;
    }
    Delivery delivery =
        pick(deliveries.subList(Math.max(0, deliveries.size() - 20), deliveries.size()));
    Command.Builder command = Commands.on(delivery.getJob().getQueue());
    QueueModel model = models.get(command.getQueue());
    String id = delivery.getJob().getId();
    long ms = 100L + random.nextInt(9_000);
    switch (random.nextInt(3)) {
      case 0 ->
          assertThat(
                  rig.commit(Commands.ack(delivery)).getAck().getOutcomes(0) == RECEIPT_OUTCOME_OK)
              .isEqualTo(model.ack(id, delivery.getFence()));
      case 1 -> {
        boolean release = random.nextInt(4) == 0;
        command.setNack(
            Nack.newBuilder()
                .addClaims(Commands.claim(delivery))
                .setDelayMs(ms)
                .setRelease(release)
                .setError(pick(List.of("", "boom"))));
        assertThat(commit(command).getNack().getOutcomes(0) == RECEIPT_OUTCOME_OK)
            .isEqualTo(model.nack(id, delivery.getFence(), rig.nowMs + ms, release));
      }
      default -> {
        command.setExtend(Extend.newBuilder().addClaims(Commands.claim(delivery)).setLeaseMs(ms));
        assertThat(commit(command).getExtend().getOutcomes(0) == RECEIPT_OUTCOME_OK)
            .isEqualTo(model.extend(id, delivery.getFence(), rig.nowMs + ms));
      }
    }
  }

  private void get(String queue) {
    String id = id();
    QueueModel.Item expected = models.get(queue).jobs.get(id);
    Optional<Job> job = rig.dispatcher.reads().job(queue, id);
    assertThat(job.isPresent()).isEqualTo(expected != null);
    job.ifPresent(found -> assertSame(found, expected));
  }

  private void list(String queue) {
    JobState state =
        pick(
            List.of(
                JOB_STATE_UNSPECIFIED,
                JOB_STATE_SCHEDULED,
                JOB_STATE_READY,
                JOB_STATE_LEASED,
                JOB_STATE_DEAD));
    String prefix = random.nextBoolean() ? "" : pick(PREFIXES);
    QueueModel model = models.get(queue);
    List<QueueModel.Item> expected =
        state != JOB_STATE_UNSPECIFIED && prefix.isEmpty()
            ? model.inTimeOrder(state, rig.nowMs)
            : model.unfinished(prefix).stream()
                .filter(job -> state == JOB_STATE_UNSPECIFIED || job.state(rig.nowMs) == state)
                .toList();
    List<String> listed = new ArrayList<>();
    JobPage.Cursor cursor = null;
    do {
      JobQuery query = new JobQuery(queue, state, prefix, 1 + random.nextInt(20), cursor);
      JobPage page = rig.dispatcher.reads().jobs(query);
      assertThat(page.jobs()).hasSizeLessThanOrEqualTo(query.pageSize());
      page.jobs().forEach(job -> listed.add(job.getId()));
      cursor = page.next();
    } while (cursor != null);
    assertThat(listed).isEqualTo(ids(expected));
  }

  /** The ready count may trail, but never leads, and catches up while nothing more falls due. */
  private void count(String queue) {
    QueueModel model = models.get(queue);
    for (int waitedMs = 0; ; waitedMs += 10) {
      Queue counts = rig.dispatcher.reads().queue(queue).orElseThrow();
      int ready = model.inTimeOrder(JOB_STATE_READY, rig.nowMs).size();
      assertThat(counts.getScheduled() + counts.getReady())
          .isEqualTo(ready + model.inTimeOrder(JOB_STATE_SCHEDULED, rig.nowMs).size());
      assertThat(counts.getLeased())
          .isEqualTo(model.inTimeOrder(JOB_STATE_LEASED, rig.nowMs).size());
      assertThat(counts.getDead()).isEqualTo(model.inTimeOrder(JOB_STATE_DEAD, rig.nowMs).size());
      assertThat(counts.getReady()).isLessThanOrEqualTo(ready);
      if (counts.getReady() == ready) {
        return;
      }
      assertThat(waitedMs).as("time for the ready count to catch up").isLessThan(30_000);
      pass(10);
    }
  }

  private void disturb() {
    switch (random.nextInt(5)) {
      case 0, 1 -> {
        rig.beginSnapshot();
        rig.finishSnapshot();
      }
      case 2 -> rig.restart();
      case 3 -> {
        rig.dispatcher.follow();
        rig.dispatcher.lead();
      }
      default -> rig.nowMs -= 200 + random.nextInt(5_000);
    }
    rig.elapsedMs += Rig.GRACE_MS;
  }

  private void pass(long ms) {
    rig.pass(ms);
    models.values().forEach(model -> model.expire(rig.nowMs));
  }

  private void assertSame(Job job, QueueModel.Item expected) {
    assertThat(job.getState()).isEqualTo(expected.state(rig.nowMs));
    assertThat(job.getAttempts()).isEqualTo(expected.attempts);
    assertThat(job.getPayload().toStringUtf8())
        .isEqualTo(expected.unfinished() ? expected.payload : "");
    assertThat(job.getDueTime().getSeconds()).isEqualTo(Math.floorDiv(expected.dueMs, 1000));
  }

  private Reply commit(Command.Builder command) {
    return rig.commit(command.build());
  }

  private long dueMs() {
    return switch (random.nextInt(12)) {
      case 0 -> -random.nextInt(3);
      case 1 -> rig.nowMs + random.nextInt(600_000);
      case 2 -> rig.nowMs + Limits.MAX_DELAY_MS;
      case 3, 4, 5 -> rig.nowMs;
      default -> rig.nowMs + random.nextInt(8) * 500L;
    };
  }

  private String id() {
    return pick(PREFIXES) + random.nextInt(25);
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static List<String> ids(List<QueueModel.Item> jobs) {
    return jobs.stream().map(job -> job.id).toList();
  }
}
