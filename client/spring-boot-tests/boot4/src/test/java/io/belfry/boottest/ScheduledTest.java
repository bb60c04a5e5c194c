package io.belfry.boottest;

import static io.belfry.boottest.Apps.app;
import static io.belfry.boottest.Apps.await;
import static io.belfry.boottest.Apps.health;
import static java.time.temporal.ChronoUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.Delivery;
import io.belfry.client.JobInfo;
import io.belfry.client.JobQueue;
import io.belfry.client.JobState;
import io.belfry.node.EmbeddedBelfry;
import io.belfry.spring.BelfryScheduled;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.stereotype.Component;

/** Each test has an application name of its own, and starts at 00:30 UTC on a new day. */
class ScheduledTest {
  private static final String HOURLY = "--report.cron=0 0 * * * *";
  private static final List<Instant> runs = new CopyOnWriteArrayList<>();
  private static EmbeddedBelfry node;
  private static Belfry belfry;

  private String application;
  private Instant midnight;

  @Component("reports")
  static class Reports {
    volatile Runnable work = () -> {};

    @BelfryScheduled(cron = "${report.cron}", zone = "${report.zone:UTC}")
    void send(Delivery<?> job) {
      runs.add(job.occurrenceTime().orElseThrow());
      work.run();
    }
  }

  static class Cleaner {
    @BelfryScheduled(cron = "@hourly", queue = "cleaning")
    void clean() {
      runs.add(node.now());
    }
  }

  @BeforeAll
  static void startNode() {
    node = EmbeddedBelfry.builder().manualClock().start();
    belfry = Belfry.connect(node.address());
  }

  @AfterAll
  static void stopNode() {
    belfry.close();
    node.close();
  }

  @BeforeEach
  void startANewDay(TestInfo test) {
    application = test.getTestMethod().orElseThrow().getName();
    midnight = node.now().truncatedTo(DAYS).plus(1, DAYS);
    advanceTo(hour(0).plusSeconds(30 * 60));
    runs.clear();
  }

  @Test
  void eachOccurrenceRunsOnOneOfTwoInstances() {
    try (var unusedFirst = start(HOURLY);
        var unusedSecond = start(HOURLY)) {
      for (int hour = 1; hour <= 5; hour++) {
        advanceTo(hour(hour));
        awaitNextOccurrence(hour(hour + 1));
      }
    }

    assertThat(runs).isEqualTo(IntStream.rangeClosed(1, 5).mapToObj(this::hour).toList());
  }

  @Test
  void restartingNeitherDoublesTheScheduleNorLosesADueOccurrence() {
    start(HOURLY).close();
    start(HOURLY).close();
    advanceTo(hour(1).plusSeconds(600));

    try (var unused = start(HOURLY)) {
      awaitNextOccurrence(hour(2));
    }
    start(HOURLY).close();

    assertThat(runs).containsExactly(hour(1));
    awaitNextOccurrence(hour(2));
  }

  @Test
  void anInstanceThatStartsWhileAnOccurrenceRunsDoesNotRunItAgain() {
    try (var first = start(HOURLY)) {
      CompletableFuture<String> finish = new CompletableFuture<>();
      first.getBean(Reports.class).work = finish::join;
      advanceTo(hour(1));
      await().until(() -> !runs.isEmpty());

      try (var unusedSecond = start(HOURLY)) {
        finish.complete("");
        awaitNextOccurrence(hour(2));
      }
    }

    assertThat(runs).containsExactly(hour(1));
  }

  @Test
  void anOccurrenceThatThrowsIsTriedAgain() {
    try (var app = start(HOURLY)) {
      app.getBean(Reports.class).work =
          () -> {
            if (runs.size() == 1) {
              throw new IllegalStateException("the printer is off");
            }
          };
      advanceTo(hour(1));
      await().until(() -> queue().list().anyMatch(job -> job.lastError().isPresent()));
      node.advance(Duration.ofSeconds(2));
      awaitNextOccurrence(hour(2));
    }

    assertThat(runs).containsExactly(hour(1), hour(1));
  }

  @Test
  void occurrencesMissedWhileNoInstanceRanCollapseIntoOne() {
    start(HOURLY).close();
    advanceTo(hour(5).plusSeconds(600));

    try (var unused = start(HOURLY)) {
      awaitNextOccurrence(hour(6));
    }

    assertThat(runs).hasSize(1);
  }

  @Test
  void aChangedExpressionAndZoneTakeEffect() {
    start(HOURLY).close();

    try (var unused = start("--report.cron=0 0 12 * * *", "--report.zone=Asia/Shanghai")) {
      awaitNextOccurrence(hour(4));
      advanceTo(hour(4));
      awaitNextOccurrence(hour(28));
    }

    assertThat(runs).containsExactly(hour(4));
  }

  @Test
  void aChangedExpressionKeepsTheOccurrenceThatIsDue() {
    start(HOURLY).close();
    advanceTo(hour(1).plusSeconds(600));

    try (var unused = start("--report.cron=0 0 12 * * *")) {
      awaitNextOccurrence(hour(12));
    }

    assertThat(runs).containsExactly(hour(1));
  }

  @Test
  void aDisabledInstanceLeavesTheScheduleAlone() {
    start(HOURLY).close();
    start("--report.cron=-").close();
    start("--report.cron=0 0 12 * * *", "--belfry.workers-enabled=false").close();

    awaitNextOccurrence(hour(1));
  }

  @Test
  void aMethodWithoutParametersRunsFromANamedQueue() {
    try (var unused = app(node.address(), Cleaner.class).run()) {
      assertThat(belfry.queue("cleaning", Codec.bytes()).list()).hasSize(1);
      advanceTo(hour(1));

      await().untilAsserted(() -> assertThat(runs).containsExactly(hour(1)));
    }
  }

  @Test
  void aWrongExpressionFailsStartUp() {
    assertThatThrownBy(() -> start("--report.cron=0 0 25 * * *"))
        .cause()
        .hasMessageContainingAll("@BelfryScheduled method", "Reports.send", "25");
  }

  @Test
  void anApplicationStartsWithoutTheClusterAndSchedulesOnceItIsUp() throws Exception {
    int port = Apps.freePort();
    try (var app = app("127.0.0.1:" + port, Cleaner.class).run("--belfry.timeout=300ms")) {
      assertThat(health(app)).startsWith("DOWN");

      try (EmbeddedBelfry late = EmbeddedBelfry.builder().port(port).start();
          Belfry client = Belfry.connect(late.address())) {
        await().untilAsserted(() -> assertThat(health(app)).startsWith("UP"));
        assertThat(client.queue("cleaning", Codec.bytes()).list()).hasSize(1);
      }
    }
  }

  private ConfigurableApplicationContext start(String... arguments) {
    return app(node.address(), Reports.class)
        .properties("spring.application.name=" + application)
        .run(arguments);
  }

  private JobQueue<byte[]> queue() {
    return belfry.queue(application + "/reports.send", Codec.bytes());
  }

  private Instant hour(int hour) {
    return midnight.plus(Duration.ofHours(hour));
  }

  private static void advanceTo(Instant time) {
    node.advance(Duration.between(node.now(), time));
  }

  /** Waits until the schedule is one job, which waits for this time. */
  private void awaitNextOccurrence(Instant time) {
    await()
        .untilAsserted(
            () ->
                assertThat(queue().list())
                    .singleElement()
                    .returns(JobState.SCHEDULED, JobInfo::state)
                    .returns(time, JobInfo::dueTime));
  }
}
