package io.belfry.system.contract;

import static io.belfry.system.contract.TestQueue.failing;
import static io.belfry.system.contract.TestQueue.settings;
import static io.belfry.system.contract.Wire.DAY;
import static io.belfry.system.contract.Wire.HOUR;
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
import static io.belfry.system.contract.Wire.text;
import static io.belfry.system.contract.Wire.time;
import static io.belfry.v1.JobState.JOB_STATE_DEAD;
import static io.belfry.v1.JobState.JOB_STATE_LEASED;
import static io.belfry.v1.JobState.JOB_STATE_READY;
import static io.belfry.v1.JobState.JOB_STATE_SCHEDULED;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_OK;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_STALE;
import static io.belfry.v1.ScheduleResponse.Outcome.OUTCOME_CREATED;
import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.NOT_FOUND;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.belfry.v1.Delivery;
import io.belfry.v1.Job;
import io.belfry.v1.ListJobsRequest;
import io.belfry.v1.ListJobsResponse;
import io.belfry.v1.ListQueuesRequest;
import io.belfry.v1.ListQueuesResponse;
import io.belfry.v1.Queue;
import io.belfry.v1.QueueSettings;
import io.belfry.v1.ReceiveResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;

/** ListJobs, and the calls that show, change and delete queues. */
class QueuesTest {
  private static final QueueSettings DEFAULTS =
      settings()
          .setLease(duration(30 * SECOND))
          .setMaxAttempts(20)
          .setMinBackoff(duration(SECOND))
          .setMaxBackoff(duration(HOUR))
          .setRetention(duration(HOUR))
          .setPaused(false)
          .setMaxRate(0)
          .setMaxLeased(0)
          .build();

  @Fact
  void aListingHasUnfinishedJobsInIdOrderWithoutPayloads(TestQueue q) {
    q.ack(q.leased("done"));
    q.leased("leased");
    q.nack(failing(q.leased("dead")).setDead(true).setError("why"));
    q.gather(q.part("gathering", "one", 2, HOUR));
    q.batch(q.job("z").setPayload(text("secret")), q.job("a", HOUR), q.job("cancelled"));
    q.cancel("cancelled");

    List<Job> jobs = q.page(q.listing()).getJobsList();

    assertThat(jobs)
        .extracting(Job::getId)
        .containsExactly("a", "dead", "gathering", "leased", "z");
    assertThat(jobs.get(1)).isEqualTo(q.get("dead"));
    assertThat(jobs).allMatch(job -> job.getPayload().isEmpty());
    assertThat(jobs.get(2).getPartsMap().values()).allMatch(ByteString::isEmpty);
    assertThat(q.listIds(q.listing().setPageSize(1))).isEqualTo(q.listIds(q.listing()));
    assertThat(q.listIds(q.named("never-used").listing())).isEmpty();
  }

  @Fact
  void aStateListsInTimeOrderAndWithAPrefixInIdOrder(TestQueue q) {
    long startMs = now();
    q.batch(q.job("d2").setDueTime(time(1)), q.job("d1").setDueTime(time(2)));
    q.nack(failing(q.take()).setDead(true));
    q.nack(failing(q.take()).setDead(true));
    q.batch(q.job("l1"), q.job("l2"));
    q.takeFor(2 * HOUR);
    q.takeFor(HOUR);
    q.batch(q.job("r1").setDueTime(time(startMs - 1)), q.job("r2").setDueTime(time(startMs - 2)));
    q.batch(q.job("s1", 2 * HOUR), q.job("s2", HOUR));

    Map.of(
            "d",
            JOB_STATE_DEAD,
            "l",
            JOB_STATE_LEASED,
            "r",
            JOB_STATE_READY,
            "s",
            JOB_STATE_SCHEDULED)
        .forEach(
            (prefix, state) -> {
              for (int pageSize : new int[] {1, 100}) {
                ListJobsRequest.Builder listing = q.listing().setState(state).setPageSize(pageSize);
                assertThat(q.listIds(listing)).containsExactly(prefix + 2, prefix + 1);
                assertThat(q.listIds(listing.setIdPrefix(prefix)))
                    .containsExactly(prefix + 1, prefix + 2);
              }
            });
    assertThat(q.listIds(q.listing().setState(JOB_STATE_READY).setIdPrefix("s"))).isEmpty();
    assertThat(q.listIds(q.listing().setIdPrefix("r1"))).containsExactly("r1");
  }

  @Fact
  void aPageHasAHundredJobsUnlessToldAndItsTokenFitsOnlyItsListing(TestQueue q, TestQueue other) {
    List<String> ids = numbered("job-", 1500);
    q.scheduleAll(ids, job -> job.setDueTime(time(0)));
    ListJobsResponse first = q.page(q.listing());
    assertThat(first.getJobsCount()).isEqualTo(100);
    assertThat(q.page(q.listing().setPageSize(1000)).getJobsCount()).isEqualTo(1000);
    assertThat(q.listIds(q.listing())).isEqualTo(ids);
    assertThat(q.listIds(q.listing().setState(JOB_STATE_READY))).isEqualTo(ids);

    String token = first.getNextPageToken();
    assertInvalid(() -> other.page(other.listing().setPageToken(token)), "page_token");
    assertInvalid(() -> q.page(q.listing().setPageToken("nonsense")), "page_token");
    assertInvalid(
        () -> q.admin().listQueues(ListQueuesRequest.newBuilder().setPageToken(token).build()),
        "page_token");
  }

  @Fact
  void queuesAreListedAHundredToAPageUnlessTold(TestQueue q) {
    List<String> names = numbered(q.name + "/", 101);
    names.forEach(name -> q.named(name).configure(settings()));
    ListQueuesResponse first = q.admin().listQueues(ListQueuesRequest.getDefaultInstance());
    assertThat(first.getQueuesCount()).isEqualTo(100);
    assertThat(first.getNextPageToken()).isNotEmpty();
    assertThat(q.listQueues(7).stream().map(Queue::getName).filter(names::contains))
        .isEqualTo(names);
  }

  @Fact
  void aQueueCountsItsJobsAndSaysHowLongTheOldestHasBeenDue(TestQueue q) {
    q.ack(q.leased("done"));
    q.nack(failing(q.leased("dead")).setDead(true));
    q.batch(q.job("l1"), q.job("l2"));
    q.takeMany(2);
    assertThat(ms(q.find().orElseThrow().getLag())).isZero();
    long oldestMs = now() - HOUR;
    q.batch(q.job("r1"), q.job("r2").setDueTime(time(oldestMs)), q.job("r3"));
    q.scheduleAll(numbered("s", 4), job -> job.setDelay(duration(DAY)));

    Queue exact = q.find().orElseThrow();
    assertThat(exact.getScheduled() + exact.getReady()).isEqualTo(7);
    assertThat(exact.getLeased()).isEqualTo(2);
    assertThat(exact.getDead()).isOne();
    eventually().until(() -> q.find().orElseThrow().getReady() == 3);
    for (Queue queue : List.of(q.find().orElseThrow(), q.configure(settings()))) {
      assertThat(
              List.of(queue.getScheduled(), queue.getReady(), queue.getLeased(), queue.getDead()))
          .containsExactly(4L, 3L, 2L, 1L);
      assertThat(ms(queue.getLag())).isBetween(HOUR, now() + 1 - oldestMs);
    }
  }

  @Fact
  void aQueueIsCreatedOnFirstUseWithTheDefaults(TestQueue q, TestQueue updated) {
    assertThat(q.find()).isEmpty();
    q.schedule(q.job("a"));
    assertThat(q.find().orElseThrow().getSettings()).isEqualTo(DEFAULTS);
    assertThat(updated.configure(settings()).getSettings()).isEqualTo(DEFAULTS);
    assertThat(updated.find()).isPresent();
  }

  @Fact
  void anUpdateChangesOnlyTheSettingsThatArePresent(TestQueue q) {
    QueueSettings.Builder expected = DEFAULTS.toBuilder();
    for (QueueSettings.Builder change :
        List.of(
            settings().setLease(duration(MINUTE)),
            settings().setMaxAttempts(0),
            settings().setMinBackoff(duration(5)),
            settings().setMaxBackoff(duration(DAY)),
            settings().setRetention(duration(0)),
            settings().setPaused(true),
            settings().setMaxRate(0.25),
            settings().setMaxLeased(7),
            settings().setPaused(false).setMaxRate(0).setMaxLeased(0))) {
      change.getAllFields().forEach(expected::setField);
      assertThat(q.configure(change).getSettings()).isEqualTo(expected.build());
    }
    assertThat(q.find().orElseThrow().getSettings()).isEqualTo(expected.build());
  }

  @Fact
  void twentyAttemptsAreTheDefaultAndZeroIsNoLimit(TestQueue q, TestQueue endless) {
    endless.configure(settings().setMaxAttempts(0));
    for (TestQueue queue : List.of(q, endless)) {
      queue.schedule(queue.job("a"));
      for (int attempt = 1; attempt <= 20; attempt++) {
        queue.nack(failing(queue.take()).setDelay(duration(0)));
      }
    }
    assertThat(q.state("a")).isEqualTo(JOB_STATE_DEAD);
    assertThat(endless.take().getJob().getAttempts()).isEqualTo(21);
  }

  @Fact
  void aPausedQueueAcceptsJobsAndLeasesNone(TestQueue q) throws Exception {
    Delivery earlier = q.leased("earlier");
    q.configure(settings().setPaused(true));
    assertThat(q.schedule(q.job("a")).getOutcome()).isEqualTo(OUTCOME_CREATED);
    Future<ReceiveResponse> waiting = q.async().receive(q.poll().setWait(duration(MINUTE)).build());
    assertThat(q.receiveWithin(500)).isEmpty();
    assertThat(waiting).isNotDone();
    assertThat(q.ack(earlier)).isEqualTo(RECEIPT_OUTCOME_OK);

    q.configure(settings().setPaused(false));
    assertThat(ids(waiting.get(20, SECONDS).getDeliveriesList())).containsExactly("a");
  }

  @Fact
  void maxLeasedBoundsTheJobsThatAreOut(TestQueue q) throws Exception {
    q.configure(settings().setMaxLeased(3));
    q.scheduleAll(numbered("job-", 10), job -> job);
    List<Delivery> out = q.receiveWithin(0);
    assertThat(out).hasSize(3);
    Future<ReceiveResponse> waiting =
        q.async().receive(q.poll().setMaxJobs(10).setWait(duration(MINUTE)).build());
    q.assertNothingDue();

    q.ack(out.get(0));
    assertThat(waiting.get(20, SECONDS).getDeliveriesCount()).isOne();
  }

  @Fact
  void aBurstIsAtMostASecondsWorthAndARateMayBeUnderOne(TestQueue q, TestQueue slow) {
    q.configure(settings().setMaxRate(10));
    q.scheduleAll(numbered("job-", 100), job -> job.setDelay(duration(2500)));
    assertThat(q.receiveWithin(MINUTE).size()).isBetween(1, 10);

    slow.configure(settings().setMaxRate(0.5));
    slow.batch(slow.job("a"), slow.job("b"));
    long firstMs = ms(slow.take().getLeaseEndTime());
    assertThat(ms(slow.take().getLeaseEndTime()) - firstMs).isGreaterThan(SECOND);
  }

  @Fact
  void deletingAQueueWithUnfinishedJobsTakesForce(TestQueue q) {
    q.configure(settings().setMaxAttempts(3));
    q.ack(q.leased("done"));
    q.nack(failing(q.leased("dead")).setDead(true));
    assertFails(FAILED_PRECONDITION, () -> q.delete(false), "force");
    Delivery leased = q.leased("leased");
    q.batch(q.job("ready"), q.job("scheduled", HOUR));

    assertThat(q.delete(true)).isEqualTo(4);

    assertThat(q.find()).isEmpty();
    assertThat(q.ack(leased)).isEqualTo(RECEIPT_OUTCOME_STALE);
    assertThat(q.configure(settings()))
        .extracting(Queue::getSettings, Queue::getScheduled, Queue::getReady, Queue::getDead)
        .containsExactly(DEFAULTS, 0L, 0L, 0L);
    for (String id : List.of("done", "dead", "leased", "ready", "scheduled")) {
      assertFails(NOT_FOUND, () -> q.get(id));
    }
    q.assertNothingDue();
  }

  @Fact
  void aQueueWithOnlyFinishedJobsIsDeletedWithoutForce(TestQueue q) {
    q.ack(q.leased("done"));
    assertThat(q.delete(false)).isZero();
    assertThat(q.find()).isEmpty();
  }
}
