package io.belfry.system.contract;

import static io.belfry.system.contract.TestQueue.failing;
import static io.belfry.system.contract.TestQueue.settings;
import static io.belfry.system.contract.Wire.CENTURY;
import static io.belfry.system.contract.Wire.HOUR;
import static io.belfry.system.contract.Wire.MIB;
import static io.belfry.system.contract.Wire.MINUTE;
import static io.belfry.system.contract.Wire.assertFails;
import static io.belfry.system.contract.Wire.assertInvalid;
import static io.belfry.system.contract.Wire.bytes;
import static io.belfry.system.contract.Wire.cron;
import static io.belfry.system.contract.Wire.duration;
import static io.belfry.system.contract.Wire.every;
import static io.belfry.system.contract.Wire.now;
import static io.belfry.system.contract.Wire.numbered;
import static io.belfry.system.contract.Wire.receipts;
import static io.belfry.system.contract.Wire.time;
import static io.belfry.v1.GatherResponse.Outcome.OUTCOME_COMPLETED;
import static io.belfry.v1.JobState.JOB_STATE_DONE;
import static io.belfry.v1.JobState.JOB_STATE_SCHEDULED;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_OK;
import static io.grpc.Status.Code.RESOURCE_EXHAUSTED;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Duration;
import com.google.protobuf.Timestamp;
import io.belfry.v1.Delivery;
import io.belfry.v1.ExtendRequest;
import io.belfry.v1.NackRequest;
import io.belfry.v1.Repeat;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleRequest;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** Each limit of the contract, just inside and just outside. */
class LimitsTest {
  private static final String LONGEST = "订".repeat(85);

  @Fact
  void namesAreOneTo255BytesWithoutControlCharacters(TestQueue q) {
    TestQueue longest = q.named(LONGEST);
    longest.gather(longest.part(LONGEST, LONGEST, 1, HOUR));
    assertThat(longest.listIds(longest.listing().setIdPrefix(LONGEST))).containsExactly(LONGEST);
    assertThat(longest.ack(longest.take())).isEqualTo(RECEIPT_OUTCOME_OK);

    Map.of(
            LONGEST + "x",
            "256 bytes; the limit is 255",
            "a\nb",
            "U+000A",
            "\0",
            "U+0000",
            "\u007f",
            "U+007F",
            "\u0085",
            "U+0085",
            "",
            "empty")
        .forEach(
            (name, why) -> {
              TestQueue bad = q.named(name);
              assertInvalid(() -> bad.schedule(bad.job("a")), "queue", why);
              assertInvalid(() -> bad.batch(bad.job("a")), "jobs[0].queue", why);
              assertInvalid(() -> bad.reschedule(bad.move("a")), "queue", why);
              assertInvalid(() -> bad.cancel("a"), "queue", why);
              assertInvalid(() -> bad.gather(bad.part("a", "p", 1, HOUR)), "queue", why);
              assertInvalid(() -> bad.receive(bad.poll()), "queue", why);
              assertInvalid(() -> bad.get("a"), "queue", why);
              assertInvalid(() -> bad.page(bad.listing()), "queue", why);
              assertInvalid(() -> bad.configure(settings()), "name", why);
              assertInvalid(() -> bad.delete(true), "name", why);
              assertInvalid(() -> q.reschedule(q.move(name)), "id", why);
              assertInvalid(() -> q.cancel(name), "ids[0]", why);
              assertInvalid(() -> q.cancel(q.cancelling().setIdPrefix(name)), "id_prefix", why);
              assertInvalid(() -> q.gather(q.part(name, "p", 1, HOUR)), "id", why);
              assertInvalid(() -> q.gather(q.part("a", name, 1, HOUR)), "part", why);
              assertInvalid(() -> q.get(name), "id", why);
              if (!name.isEmpty()) {
                assertInvalid(() -> q.schedule(q.job(name)), "id", why);
                assertInvalid(() -> q.page(q.listing().setIdPrefix(name)), "id_prefix", why);
              }
            });
    assertThat(q.find()).isEmpty();
  }

  @Fact
  void aRequestIdIsUpTo64Bytes(TestQueue q) {
    String inside = "🔔".repeat(16);
    q.schedule(q.job("a").setRequestId(inside));
    Delivery delivery = q.take(q.poll().setRequestId(inside));
    String outside = inside + "x";
    String why = "request_id is 65 bytes; the limit is 64";
    assertInvalid(() -> q.schedule(q.job("b").setRequestId(outside)), why);
    assertInvalid(() -> q.receive(q.poll().setRequestId(outside)), why);
    assertInvalid(() -> q.nack(failing(delivery).setRequestId(outside)), why);
  }

  @Fact
  void aPayloadIsUpTo1MibAndHeadersUpTo16Kib(TestQueue q) {
    Map<String, String> headers = Map.of("键", "v".repeat(8189), "k".repeat(8192), "");
    q.schedule(q.job("a").setPayload(bytes(MIB)).putAllHeaders(headers));
    assertThat(q.get("a").getPayload().size()).isEqualTo(MIB);
    assertThat(q.get("a").getHeadersMap()).isEqualTo(headers);
    assertInvalid(
        () -> q.schedule(q.job("b").setPayload(bytes(MIB + 1))),
        "payload is 1048577 bytes; the limit is 1048576");
    assertInvalid(
        () -> q.schedule(q.job("b").putAllHeaders(headers).putHeaders("x", "")),
        "headers is 16385 bytes; the limit is 16384");
  }

  @Fact
  void aRequestIsUpTo4Mib(TestQueue q) {
    ScheduleBatchRequest.Builder batch = ScheduleBatchRequest.newBuilder();
    numbered("job-", 4).forEach(id -> batch.addJobs(q.job(id, HOUR).setPayload(bytes(MIB))));
    int fits = MIB - (batch.build().getSerializedSize() - 4 * MIB);

    batch.getJobsBuilder(0).setPayload(bytes(fits + 1));
    assertFails(RESOURCE_EXHAUSTED, () -> q.scheduler().scheduleBatch(batch.build()), "4194304");
    assertThat(q.find()).isEmpty();

    batch.getJobsBuilder(0).setPayload(bytes(fits));
    assertThat(batch.build().getSerializedSize()).isEqualTo(4 * MIB);
    for (int node = 0; node < 3; node++) {
      assertThat(q.scheduler().scheduleBatch(batch.build()).getResultsCount()).isEqualTo(4);
    }
    q.delete(true);
  }

  @Fact
  void listsAndCountsAreUpTo1000(TestQueue q) {
    List<String> ids = numbered("job-", 1000);
    q.scheduleAll(ids, job -> job);
    List<String> receipts = receipts(q.receive(q.poll().setMaxJobs(1000)));
    ExtendRequest.Builder extend = ExtendRequest.newBuilder().addAllReceipts(receipts);
    NackRequest.Builder nack = NackRequest.newBuilder().addAllReceipts(receipts);
    assertThat(q.scheduler().extend(extend.build()).getOutcomesCount()).isEqualTo(1000);
    assertThat(q.ack(receipts)).hasSize(1000).containsOnly(RECEIPT_OUTCOME_OK);
    assertThat(q.scheduler().nack(nack.build()).getOutcomesCount()).isEqualTo(1000);
    assertThat(q.cancel(q.cancelling().addAllIds(ids)).getResultsCount()).isEqualTo(1000);

    String why = " has 1001 entries; the limit is 1000";
    String one = receipts.get(0);
    assertInvalid(
        () -> q.batch(Collections.nCopies(1001, q.job("")).toArray(ScheduleRequest.Builder[]::new)),
        "jobs" + why);
    assertInvalid(() -> q.cancel(q.cancelling().addAllIds(ids).addIds("x")), "ids" + why);
    assertInvalid(() -> q.ack(Collections.nCopies(1001, one)), "receipts" + why);
    assertInvalid(() -> q.nack(nack.addReceipts(one)), "receipts" + why);
    assertInvalid(() -> q.scheduler().extend(extend.addReceipts(one).build()), "receipts" + why);
    for (int count : new int[] {1001, -1}) {
      String found = " is " + Integer.toUnsignedString(count) + "; the limit is 1000";
      assertInvalid(() -> q.receive(q.poll().setMaxJobs(count)), "max_jobs" + found);
      assertInvalid(() -> q.page(q.listing().setPageSize(count)), "page_size" + found);
      assertInvalid(() -> q.listQueues(count), "page_size" + found);
    }
  }

  @Fact
  void aTimeIsUpTo100YearsAhead(TestQueue q) {
    Delivery delivery = q.leased("leased");
    Timestamp inside = time(now() + CENTURY);
    q.schedule(q.job("a").setDueTime(inside));
    q.reschedule(q.move("a").setDueTime(inside));
    q.reschedule(q.move("a").setDelay(duration(CENTURY)));

    Timestamp outside = time(now() + CENTURY + MINUTE);
    Duration tooLong = duration(CENTURY, 1);
    assertInvalid(() -> q.schedule(q.job("b").setDueTime(outside)), "due_time", "100 years");
    assertInvalid(() -> q.schedule(q.job("b").setDelay(tooLong)), "delay", "100 years");
    assertInvalid(() -> q.reschedule(q.move("a").setDueTime(outside)), "due_time", "100 years");
    assertInvalid(() -> q.reschedule(q.move("a").setDelay(tooLong)), "delay", "100 years");
    assertInvalid(() -> q.nack(failing(delivery).setDelay(tooLong)), "delay", "100 years");
    assertThat(q.nack(failing(delivery).setDelay(duration(CENTURY)))).isEqualTo(RECEIPT_OUTCOME_OK);
  }

  @Fact
  void aWaitIsUpTo60Seconds(TestQueue q) {
    q.schedule(q.job("a"));
    assertInvalid(() -> q.receive(q.poll().setWait(duration(MINUTE, 1))), "wait", "60 s");
    assertInvalid(() -> q.receive(q.poll().setWait(duration(0, -1))), "wait", "60 s");
    assertThat(q.receiveWithin(MINUTE)).hasSize(1);
  }

  @Fact
  void aLeaseIs100MsTo12Hours(TestQueue q) {
    q.batch(q.job("a"), q.job("b"));
    Delivery delivery = q.takeFor(12 * HOUR);
    for (Duration lease : List.of(duration(0), duration(100, -1), duration(12 * HOUR, 1))) {
      ExtendRequest extend =
          ExtendRequest.newBuilder().addReceipts(delivery.getReceipt()).setLease(lease).build();
      assertInvalid(() -> q.receive(q.poll().setLease(lease)), "lease", "100 ms to 12 h");
      assertInvalid(() -> q.scheduler().extend(extend), "lease", "100 ms to 12 h");
      assertInvalid(() -> q.configure(settings().setLease(lease)), "lease", "100 ms to 12 h");
    }
    assertThat(q.takeFor(100).getJob().getAttempts()).isOne();
    for (long leaseMs : new long[] {12 * HOUR, 100}) {
      assertThat(q.extend(delivery, leaseMs).getOutcomes(0)).isEqualTo(RECEIPT_OUTCOME_OK);
      q.configure(settings().setLease(duration(leaseMs)));
    }
  }

  @Fact
  void aRuleMustMakeSense(TestQueue q) {
    q.schedule(q.job("rate").setRepeat(every(10)));
    q.schedule(q.job("delay").setRepeat(Repeat.newBuilder().setFixedDelay(duration(10))));
    Map.of(
            "repeat.fixed_rate", Repeat.newBuilder().setFixedRate(duration(10, -1)),
            "repeat.fixed_delay", Repeat.newBuilder().setFixedDelay(duration(10, -1)),
            "100 years", every(CENTURY + 1),
            "repeat has no rule", Repeat.newBuilder().setLimit(3),
            "repeat.cron", cron("61 * * * *"),
            "never fires", cron("0 0 0 1 1 ? 2001"),
            "1025 bytes", cron("* * * * *" + " ".repeat(1016)),
            "repeat.time_zone", cron("* * * * *").setTimeZone("Mars/Olympus"),
            "IANA", cron("* * * * *").setTimeZone("GMT+8"),
            "repeat.end_time", every(HOUR).setEndTime(time(now() - MINUTE)))
        .forEach((why, rule) -> assertInvalid(() -> q.schedule(q.job("bad").setRepeat(rule)), why));
    assertInvalid(() -> q.schedule(q.job("bad").setRepeat(cron("0 0 30 2 *"))), "repeat.cron");
    assertThat(q.listIds(q.listing())).containsExactly("delay", "rate");
  }

  @Fact
  void aGatherHasUpTo1000PartsOf1MibTogether(TestQueue q) {
    for (int parts : new int[] {0, 1001, -1}) {
      assertInvalid(() -> q.gather(q.part("a", "one", parts, HOUR)), "expected_parts", "1000");
    }
    assertInvalid(() -> q.gather(q.part("a", "one", 2, CENTURY + 1)), "timeout");
    assertInvalid(() -> q.gather(q.part("a", "one", 2, 0).clearTimeout()), "timeout");
    assertThat(q.find()).isEmpty();

    q.gather(q.part("a", "one", 2, CENTURY).setPayload(bytes(MIB - 1)));
    assertInvalid(
        () -> q.gather(q.part("a", "two", 2, 0).setPayload(bytes(2))), "payload", "1048576");
    assertThat(q.gather(q.part("a", "two", 2, 0).setPayload(bytes(1))).getOutcome())
        .isEqualTo(OUTCOME_COMPLETED);
  }

  @Fact
  void queueSettingsMustMakeSense(TestQueue q) {
    for (double rate : new double[] {-1, Double.NaN, Double.POSITIVE_INFINITY}) {
      assertInvalid(() -> q.configure(settings().setMaxRate(rate)), "max_rate");
    }
    for (Duration bad : List.of(duration(0, -1), duration(CENTURY, 1))) {
      assertInvalid(() -> q.configure(settings().setMinBackoff(bad)), "min_backoff");
      assertInvalid(() -> q.configure(settings().setMaxBackoff(bad)), "max_backoff");
      assertInvalid(() -> q.configure(settings().setRetention(bad)), "retention");
    }
    assertInvalid(
        () -> q.configure(settings().setMinBackoff(duration(2)).setMaxBackoff(duration(1))),
        "min_backoff",
        "max_backoff");
    assertThat(q.find()).isEmpty();
  }

  /** Java reads a uint32 over 2^31 as negative, and sums of the longest durations may overflow. */
  @Fact
  void theGreatestSettingsWork(TestQueue q) {
    Duration longest = duration(CENTURY);
    q.configure(
        settings()
            .setMaxAttempts(-1)
            .setMaxLeased(-1)
            .setMaxRate(Double.MAX_VALUE)
            .setMinBackoff(longest)
            .setMaxBackoff(longest)
            .setRetention(longest));
    q.nack(failing(q.leased("a")));
    assertThat(q.dueMs("a")).isGreaterThan(now() + CENTURY / 2);
    q.schedule(q.job("b").setRepeat(every(CENTURY).setLimit(-1)));
    q.ack(q.take());
    assertThat(q.state("b")).isEqualTo(JOB_STATE_SCHEDULED);
  }

  @Fact
  void malformedTimesAndUnlistableStatesAreRefused(TestQueue q) {
    for (long[] bad :
        new long[][] {{1, -1}, {0, 1_000_000_000}, {Long.MAX_VALUE, 0}, {Long.MIN_VALUE, 0}}) {
      Duration delay = Duration.newBuilder().setSeconds(bad[0]).setNanos((int) bad[1]).build();
      Timestamp due = Timestamp.newBuilder().setSeconds(bad[0]).setNanos((int) bad[1]).build();
      assertInvalid(() -> q.schedule(q.job("a").setDelay(delay)), "delay", "not a Duration");
      assertInvalid(() -> q.schedule(q.job("a").setDueTime(due)), "due_time", "not a Timestamp");
    }
    assertInvalid(() -> q.page(q.listing().setStateValue(99)), "state is 99");
    assertInvalid(() -> q.page(q.listing().setState(JOB_STATE_DONE)), "state", "unfinished");
  }
}
