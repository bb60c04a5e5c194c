package io.belfry.node;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import com.google.protobuf.Timestamp;
import io.belfry.v1.AckRequest;
import io.belfry.v1.BackupGrpc;
import io.belfry.v1.CancelRequest;
import io.belfry.v1.DeleteQueueRequest;
import io.belfry.v1.Delivery;
import io.belfry.v1.ExtendRequest;
import io.belfry.v1.GatherRequest;
import io.belfry.v1.GetJobRequest;
import io.belfry.v1.Job;
import io.belfry.v1.JobState;
import io.belfry.v1.ListJobsRequest;
import io.belfry.v1.ListJobsResponse;
import io.belfry.v1.ListQueuesRequest;
import io.belfry.v1.ListQueuesResponse;
import io.belfry.v1.NackRequest;
import io.belfry.v1.Queue;
import io.belfry.v1.QueueSettings;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ReceiveResponse;
import io.belfry.v1.Repeat;
import io.belfry.v1.RescheduleRequest;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.TakeBackupRequest;
import io.belfry.v1.UpdateQueueRequest;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * Writes a data directory and a backup of one state, with what the API says of it. The state has
 * every kind of job twice: under {@code snapshot} in the snapshot, and under {@code log} only in
 * the log after it.
 */
final class FormatFixture {
  static final Path DIRECTORY = Path.of("src/test/fixtures/format-1");
  static final String CLUSTER_ID = "fixture";
  static final List<String> HALVES = List.of("snapshot", "log");
  private static final Instant START = Instant.parse("2026-06-01T12:00:00Z");
  private static final Duration STEP = Duration.ofSeconds(5);
  static final Instant END = START.plus(STEP.multipliedBy(2));

  private final FixtureNode node;
  private final String queue;

  private FormatFixture(FixtureNode node, String queue) {
    this.node = node;
    this.queue = queue;
  }

  static void rewrite(Path scratch) throws IOException {
    Path data = scratch.resolve("node");
    Path settings = FixtureNode.settings(data, CLUSTER_ID);
    ReceiveResponse.Builder leases = ReceiveResponse.newBuilder();
    try (FixtureNode node = new FixtureNode(settings, START)) {
      FormatFixture first = new FormatFixture(node, HALVES.get(0));
      first.addUnbundledId();
      leases.addDeliveries(first.fill());
    }
    try (FixtureNode node = new FixtureNode(settings, START.plus(STEP))) {
      leases.addDeliveries(new FormatFixture(node, HALVES.get(1)).fill());
      // A copy of the idle node is what a crash leaves. A stop would take another snapshot.
      Path copy = DIRECTORY.resolve("node");
      DataDirectory.deleteTree(copy);
      Files.createDirectories(copy);
      Files.copy(data.resolve("identity"), copy.resolve("identity"));
      FixtureNode.copyTree(data.resolve("raft"), copy.resolve("raft"));
      try (OutputStream out = Files.newOutputStream(DIRECTORY.resolve("backup.belfry"))) {
        backUp(node, out);
      }
      save("queues", queues(node));
      save("jobs", jobs(node));
      save("leases", leases.build());
    }
  }

  private static void backUp(FixtureNode node, OutputStream out) throws IOException {
    var parts =
        BackupGrpc.newBlockingStub(node.channel).takeBackup(TakeBackupRequest.getDefaultInstance());
    while (parts.hasNext()) {
      parts.next().getData().writeTo(out);
    }
  }

  static ListQueuesResponse queues(FixtureNode node) {
    return node.admin.listQueues(ListQueuesRequest.getDefaultInstance());
  }

  /** Every job in full: the unfinished ones, and then the finished. */
  static ListJobsResponse jobs(FixtureNode node) {
    ListJobsResponse.Builder all = ListJobsResponse.newBuilder();
    for (Queue queue : queues(node).getQueuesList()) {
      ListJobsRequest request = ListJobsRequest.newBuilder().setQueue(queue.getName()).build();
      for (Job job : node.scheduler.listJobs(request).getJobsList()) {
        all.addJobs(job(node, queue.getName(), job.getId()));
      }
    }
    for (String half : HALVES) {
      all.addJobs(job(node, half, "done")).addJobs(job(node, half, "cancelled"));
    }
    return all.addJobs(job(node, HALVES.get(0), "unbundled")).build();
  }

  static Job job(FixtureNode node, String queue, String id) {
    return node.scheduler
        .getJob(GetJobRequest.newBuilder().setQueue(queue).setId(id).build())
        .getJob();
  }

  /** A call that the state remembers by its request id. */
  static ScheduleRequest rememberedCall(String queue) {
    return ScheduleRequest.newBuilder()
        .setQueue(queue)
        .setId("remembered")
        .setDelay(seconds(7_200))
        .setRequestId("request-1")
        .build();
  }

  /** One with a long answer. It found none of its jobs, since "ready" came later. */
  static CancelRequest rememberedCancel(String queue) {
    return CancelRequest.newBuilder()
        .setQueue(queue)
        .addIds("ready")
        .addIds("a".repeat(150))
        .addIds("b".repeat(150))
        .setRequestId("request-3")
        .build();
  }

  /** The poll that holds the job "leased", which the state remembers too. */
  static ReceiveRequest rememberedPoll(String queue) {
    return ReceiveRequest.newBuilder()
        .setQueue(queue)
        .setWait(seconds(30))
        .setLease(seconds(60))
        .setRequestId("request-2")
        .build();
  }

  static GatherRequest part(String queue, String id, String part) {
    return GatherRequest.newBuilder()
        .setQueue(queue)
        .setId(id)
        .setPart(part)
        .setPayload(copyFromUtf8("part " + part))
        .setExpectedParts(2)
        .setTimeout(seconds(3_600))
        .build();
  }

  private static void save(String name, Message message) throws IOException {
    Files.writeString(
        DIRECTORY.resolve(name + ".txtpb"), TextFormat.printer().printToString(message));
  }

  /** Each checkpoint makes a bundle, and enough of them give the oldest id a row of its own. */
  private void addUnbundledId() throws IOException {
    cancel(job("unbundled").putHeaders("kept", "yes"));
    for (int bundle = 0; bundle < 130; bundle++) {
      cancel(job("filler-" + bundle).setQueue("filler"));
      backUp(node, OutputStream.nullOutputStream());
    }
    node.admin.deleteQueue(DeleteQueueRequest.newBuilder().setName("filler").build());
  }

  /** Takes one step of the clock, and returns the lease that it leaves out. */
  private Delivery fill() {
    addQueues();
    node.scheduler.cancel(rememberedCancel(queue));
    ack(lease(job("done").putHeaders("kept", "yes"), 60));
    nack(lease(job("dead"), 60), NackRequest.newBuilder().setDead(true).setError("hopeless"));
    nack(lease(job("retried"), 60), NackRequest.newBuilder().setError("try again"));
    nack(
        lease(job("released"), 60),
        NackRequest.newBuilder().setRelease(true).setDelay(seconds(900)));
    schedule(job("leased"));
    Delivery held = node.scheduler.receive(rememberedPoll(queue)).getDeliveries(0);
    node.scheduler.extend(
        ExtendRequest.newBuilder().addReceipts(held.getReceipt()).setLease(seconds(600)).build());
    addRepeatingJobs();
    lease(job("expired"), 1);
    addWaitingJobs();
    node.advance(STEP);
    await().until(() -> job(node, queue, "expired").getState() == JobState.JOB_STATE_READY);
    return held;
  }

  private void addQueues() {
    configure(queue, QueueSettings.newBuilder().setMinBackoff(seconds(600)));
    configure(
        queue + "-tuned",
        QueueSettings.newBuilder()
            .setLease(seconds(11))
            .setMaxAttempts(3)
            .setMinBackoff(seconds(2))
            .setMaxBackoff(seconds(22))
            .setRetention(seconds(333))
            .setPaused(true)
            .setMaxRate(2.5)
            .setMaxLeased(7));
    schedule(job("gone").setQueue(queue + "-deleted"));
    node.admin.deleteQueue(
        DeleteQueueRequest.newBuilder().setName(queue + "-deleted").setForce(true).build());
  }

  private void addRepeatingJobs() {
    Repeat.Builder cron = Repeat.newBuilder().setCron("0 9 * * MON").setTimeZone("Asia/Shanghai");
    ack(lease(job("cron").setDelay(seconds(0)).setRepeat(cron), 60));
    Repeat.Builder rate = Repeat.newBuilder().setFixedRate(seconds(500)).setLimit(2);
    ack(lease(job("fixed-rate").setRepeat(rate.setCatchUp(true)), 60));
    Timestamp end = Timestamp.newBuilder().setSeconds(START.getEpochSecond() + 86_400).build();
    Repeat.Builder delay = Repeat.newBuilder().setFixedDelay(seconds(700)).setEndTime(end);
    ack(lease(job("fixed-delay").setRepeat(delay), 60));
  }

  private void addWaitingJobs() {
    node.scheduler.scheduleBatch(
        ScheduleBatchRequest.newBuilder()
            .addJobs(job("ready").clearPayload())
            .addJobs(job("订单 🔔").setDelay(seconds(1_000)).putHeaders("a", "é").putHeaders("b", ""))
            .addJobs(job("binary").setPayload(ByteString.fromHex("00ff80")).setOnce(true))
            .addJobs(job("far").setDueTime(Timestamp.newBuilder().setSeconds(4_000_000_000L)))
            .addJobs(job("moved"))
            .addJobs(job("replaced"))
            .addJobs(job("cancelled"))
            .build());
    node.scheduler.schedule(rememberedCall(queue));
    schedule(job("replaced").setPayload(copyFromUtf8("second")).setReplace(true));
    node.scheduler.reschedule(
        RescheduleRequest.newBuilder()
            .setQueue(queue)
            .setId("moved")
            .setDelay(seconds(99))
            .build());
    node.scheduler.cancel(CancelRequest.newBuilder().setQueue(queue).addIds("cancelled").build());
    node.scheduler.gather(part(queue, "gathering", "a"));
    node.scheduler.gather(part(queue, "gathered", "a"));
    node.scheduler.gather(part(queue, "gathered", "b"));
  }

  private ScheduleRequest.Builder job(String id) {
    return ScheduleRequest.newBuilder().setQueue(queue).setId(id).setPayload(copyFromUtf8(id));
  }

  private void schedule(ScheduleRequest.Builder job) {
    node.scheduler.schedule(job.build());
  }

  private void cancel(ScheduleRequest.Builder job) {
    schedule(job);
    node.scheduler.cancel(
        CancelRequest.newBuilder().setQueue(job.getQueue()).addIds(job.getId()).build());
  }

  /** No other job of the queue may be ready. */
  private Delivery lease(ScheduleRequest.Builder job, long leaseSeconds) {
    schedule(job);
    ReceiveRequest.Builder poll = ReceiveRequest.newBuilder().setQueue(queue).setWait(seconds(30));
    return node.scheduler.receive(poll.setLease(seconds(leaseSeconds)).build()).getDeliveries(0);
  }

  private void ack(Delivery delivery) {
    node.scheduler.ack(AckRequest.newBuilder().addReceipts(delivery.getReceipt()).build());
  }

  private void nack(Delivery delivery, NackRequest.Builder how) {
    node.scheduler.nack(how.addReceipts(delivery.getReceipt()).build());
  }

  private void configure(String name, QueueSettings.Builder settings) {
    node.admin.updateQueue(
        UpdateQueueRequest.newBuilder().setName(name).setSettings(settings).build());
  }

  @SuppressWarnings("UnnecessarilyFullyQualified") // The JDK's class has the same name.
  private static com.google.protobuf.Duration seconds(long seconds) {
    return com.google.protobuf.Duration.newBuilder().setSeconds(seconds).build();
  }
}
