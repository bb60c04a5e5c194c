package io.belfry.system.contract;

import static io.belfry.system.contract.Wire.duration;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import io.belfry.v1.AckRequest;
import io.belfry.v1.AdminGrpc;
import io.belfry.v1.CancelRequest;
import io.belfry.v1.CancelResponse;
import io.belfry.v1.DeleteQueueRequest;
import io.belfry.v1.Delivery;
import io.belfry.v1.ExtendRequest;
import io.belfry.v1.ExtendResponse;
import io.belfry.v1.GatherRequest;
import io.belfry.v1.GatherResponse;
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
import io.belfry.v1.ReceiptOutcome;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.RescheduleRequest;
import io.belfry.v1.RescheduleResponse;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.ScheduleResponse;
import io.belfry.v1.SchedulerGrpc;
import io.belfry.v1.UpdateQueueRequest;
import io.grpc.Channel;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * One queue, through bare stubs. On a cluster each call goes to the next node, so every test also
 * shows that followers forward and that a read sees the write before it.
 */
final class TestQueue {
  private static final AtomicInteger NAMES = new AtomicInteger();
  private static final int DEADLINE_SECONDS = 90;
  private static final long PATIENCE_MS = 30_000;

  final String name;
  private final Supplier<Channel> channels;

  private TestQueue(String name, Supplier<Channel> channels) {
    this.name = name;
    this.channels = channels;
  }

  static TestQueue on(LocalCluster cluster, String purpose) {
    AtomicInteger turn = new AtomicInteger(NAMES.get());
    return new TestQueue(
        purpose + "-" + NAMES.incrementAndGet(),
        () -> {
          List<NodeProcess> up =
              cluster.nodes().stream().filter(n -> n.isRunning() && !n.isPaused()).toList();
          List<NodeProcess> nodes = up.isEmpty() ? cluster.nodes() : up;
          return nodes.get(turn.incrementAndGet() % nodes.size()).channel();
        });
  }

  static TestQueue on(Channel channel, String purpose) {
    return new TestQueue(purpose + "-" + NAMES.incrementAndGet(), () -> channel);
  }

  /** Another queue on the same nodes. */
  TestQueue named(String otherName) {
    return new TestQueue(otherName, channels);
  }

  /** This queue through one node only. */
  TestQueue through(NodeProcess node) {
    return new TestQueue(name, node::channel);
  }

  Channel channel() {
    return channels.get();
  }

  SchedulerGrpc.SchedulerBlockingStub scheduler() {
    return SchedulerGrpc.newBlockingStub(channel()).withDeadlineAfter(DEADLINE_SECONDS, SECONDS);
  }

  SchedulerGrpc.SchedulerFutureStub async() {
    return SchedulerGrpc.newFutureStub(channel()).withDeadlineAfter(DEADLINE_SECONDS, SECONDS);
  }

  AdminGrpc.AdminBlockingStub admin() {
    return AdminGrpc.newBlockingStub(channel()).withDeadlineAfter(DEADLINE_SECONDS, SECONDS);
  }

  ScheduleRequest.Builder job(String id) {
    return ScheduleRequest.newBuilder().setQueue(name).setId(id);
  }

  ScheduleRequest.Builder job(String id, long delayMs) {
    return job(id).setDelay(duration(delayMs));
  }

  ScheduleResponse schedule(ScheduleRequest.Builder job) {
    return scheduler().schedule(job.build());
  }

  List<ScheduleResponse> batch(ScheduleRequest.Builder... jobs) {
    ScheduleBatchRequest.Builder batch = ScheduleBatchRequest.newBuilder();
    List.of(jobs).forEach(batch::addJobs);
    return scheduler().scheduleBatch(batch.build()).getResultsList();
  }

  /** Schedules a job for each id, in order, a thousand to a call. */
  void scheduleAll(List<String> ids, UnaryOperator<ScheduleRequest.Builder> details) {
    for (List<String> part : Lists.partition(ids, 1000)) {
      batch(part.stream().map(this::job).map(details).toArray(ScheduleRequest.Builder[]::new));
    }
  }

  RescheduleRequest.Builder move(String id) {
    return RescheduleRequest.newBuilder().setQueue(name).setId(id);
  }

  RescheduleResponse reschedule(RescheduleRequest.Builder move) {
    return scheduler().reschedule(move.build());
  }

  CancelRequest.Builder cancelling() {
    return CancelRequest.newBuilder().setQueue(name);
  }

  CancelResponse cancel(CancelRequest.Builder request) {
    return scheduler().cancel(request.build());
  }

  CancelResponse.Outcome cancel(String id) {
    return cancel(cancelling().addIds(id)).getResults(0).getOutcome();
  }

  /** A part whose payload is its name. */
  GatherRequest.Builder part(String id, String part, int expectedParts, long timeoutMs) {
    return GatherRequest.newBuilder()
        .setQueue(name)
        .setId(id)
        .setPart(part)
        .setPayload(Wire.text(part))
        .setExpectedParts(expectedParts)
        .setTimeout(duration(timeoutMs));
  }

  GatherResponse gather(GatherRequest.Builder part) {
    return scheduler().gather(part.build());
  }

  ReceiveRequest.Builder poll() {
    return ReceiveRequest.newBuilder().setQueue(name);
  }

  List<Delivery> receive(ReceiveRequest.Builder poll) {
    return scheduler().receive(poll.build()).getDeliveriesList();
  }

  /** Up to a thousand jobs, as soon as any is due within the wait. */
  List<Delivery> receiveWithin(long waitMs) {
    return receive(poll().setMaxJobs(1000).setWait(duration(waitMs)));
  }

  /** The next job, which must come. */
  Delivery take() {
    return take(poll());
  }

  Delivery takeFor(long leaseMs) {
    return take(poll().setLease(duration(leaseMs)));
  }

  Delivery take(ReceiveRequest.Builder poll) {
    List<Delivery> deliveries = receive(poll.setWait(duration(PATIENCE_MS)));
    assertThat(deliveries).as("deliveries from %s", name).hasSize(1);
    return deliveries.get(0);
  }

  /** The next jobs, which must come, however many replies that takes. */
  List<Delivery> takeMany(int count) {
    List<Delivery> all = new ArrayList<>();
    while (all.size() < count) {
      List<Delivery> some =
          receive(
              poll()
                  .setMaxJobs(Math.min(1000, count - all.size()))
                  .setLease(duration(Wire.HOUR))
                  .setWait(duration(PATIENCE_MS)));
      assertThat(some).as("deliveries after %s of %s", all.size(), count).isNotEmpty();
      all.addAll(some);
    }
    return all;
  }

  /** Schedules a job that is due at once, and leases it. */
  Delivery leased(String id) {
    schedule(job(id));
    return take();
  }

  void assertNothingDue() {
    assertThat(receiveWithin(100)).isEmpty();
  }

  List<ReceiptOutcome> ack(List<String> receipts) {
    return scheduler()
        .ack(AckRequest.newBuilder().addAllReceipts(receipts).build())
        .getOutcomesList();
  }

  ReceiptOutcome ack(Delivery delivery) {
    return ack(List.of(delivery.getReceipt())).get(0);
  }

  static NackRequest.Builder failing(Delivery delivery) {
    return NackRequest.newBuilder().addReceipts(delivery.getReceipt());
  }

  ReceiptOutcome nack(NackRequest.Builder request) {
    return scheduler().nack(request.build()).getOutcomes(0);
  }

  ExtendResponse extend(Delivery delivery, long leaseMs) {
    return scheduler()
        .extend(
            ExtendRequest.newBuilder()
                .addReceipts(delivery.getReceipt())
                .setLease(duration(leaseMs))
                .build());
  }

  Job get(String id) {
    return scheduler().getJob(GetJobRequest.newBuilder().setQueue(name).setId(id).build()).getJob();
  }

  JobState state(String id) {
    return get(id).getState();
  }

  long dueMs(String id) {
    return Wire.ms(get(id).getDueTime());
  }

  ListJobsRequest.Builder listing() {
    return ListJobsRequest.newBuilder().setQueue(name);
  }

  ListJobsResponse page(ListJobsRequest.Builder listing) {
    return scheduler().listJobs(listing.build());
  }

  /** The ids on all pages. */
  List<String> listIds(ListJobsRequest.Builder listing) {
    List<String> ids = new ArrayList<>();
    do {
      ListJobsResponse page = page(listing);
      page.getJobsList().forEach(job -> ids.add(job.getId()));
      listing.setPageToken(page.getNextPageToken());
    } while (!listing.getPageToken().isEmpty());
    return ids;
  }

  static QueueSettings.Builder settings() {
    return QueueSettings.newBuilder();
  }

  UpdateQueueRequest.Builder update(QueueSettings.Builder settings) {
    return UpdateQueueRequest.newBuilder().setName(name).setSettings(settings);
  }

  Queue configure(QueueSettings.Builder settings) {
    return admin().updateQueue(update(settings).build()).getQueue();
  }

  DeleteQueueRequest.Builder deletion(boolean force) {
    return DeleteQueueRequest.newBuilder().setName(name).setForce(force);
  }

  long delete(boolean force) {
    return admin().deleteQueue(deletion(force).build()).getDeletedJobs();
  }

  /** The queues on all pages. */
  List<Queue> listQueues(int pageSize) {
    List<Queue> queues = new ArrayList<>();
    ListQueuesRequest.Builder listing = ListQueuesRequest.newBuilder().setPageSize(pageSize);
    do {
      ListQueuesResponse page = admin().listQueues(listing.build());
      queues.addAll(page.getQueuesList());
      listing.setPageToken(page.getNextPageToken());
    } while (!listing.getPageToken().isEmpty());
    return queues;
  }

  /** This queue as ListQueues shows it. */
  Optional<Queue> find() {
    return listQueues(1000).stream().filter(queue -> queue.getName().equals(name)).findAny();
  }
}
