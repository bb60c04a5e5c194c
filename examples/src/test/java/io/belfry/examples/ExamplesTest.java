package io.belfry.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.JobInfo;
import io.belfry.client.JobQueue;
import io.belfry.client.JobState;
import io.belfry.examples.spring.Shop;
import io.belfry.testkit.LocalCluster;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZonedDateTime;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.springframework.boot.SpringApplication;

/** Plays each example against three node processes, and reads what it told. */
@Execution(ExecutionMode.CONCURRENT)
class ExamplesTest {
  private static LocalCluster cluster;

  private final Belfry belfry = Belfry.connect(cluster.servers());
  private final Story story = new Story();

  @BeforeAll
  static void startCluster() throws InterruptedException {
    cluster = LocalCluster.start(3);
    // On a busy machine, loading classes for the first calls would use up the examples' time-outs.
    try (Belfry belfry = Belfry.connect(cluster.servers())) {
      JobQueue<Integer> warmUp = belfry.queue("warm-up", Codec.json(Integer.class));
      warmUp.offer(1, Duration.ZERO);
      warmUp.take().ack();
    }
  }

  @AfterAll
  static void stopCluster() {
    cluster.close();
  }

  @AfterEach
  void disconnect() {
    belfry.close();
  }

  @Test
  void unpaidOrder() throws Exception {
    UnpaidOrder.play(belfry, story);

    assertThat(story.lines())
        .containsExactlyInAnyOrder(
            "order-1 placed",
            "order-1 paid in time: ship it",
            "order-2 placed",
            "order-2 reminded",
            "order-2 closed",
            "order-2 paid too late: refund it");
    assertThat(waitingIn("example-unpaid-orders")).isEmpty();
  }

  @Test
  void springBoot() {
    try (var shop = SpringApplication.run(Shop.class, "--belfry.servers=" + cluster.servers())) {
      assertThat(shop.getBean(Story.class).lines())
          .containsExactlyInAnyOrder(
              "order-1 placed",
              "order-1 reminded",
              "order-1 closed",
              "order-1 paid too late: refund it",
              "order-2 placed",
              "order-2 paid in time: ship it");
    }
    assertThat(waitingIn("example-shop-reminders")).isEmpty();
    assertThat(waitingIn("example-shop-unpaid-orders")).isEmpty();
  }

  @Test
  void escalation() throws Exception {
    Escalation.play(belfry, story);

    assertThat(story.lines())
        .containsExactlyInAnyOrder(
            "ticket-42 opened",
            "ticket-4 opened",
            "ticket-4 resolved, which cancels [ticket-4/director, ticket-4/manager]",
            "ticket-42 goes to the manager",
            "ticket-42 goes to the director");
    assertThat(waitingIn("example-escalations")).isEmpty();
  }

  @Test
  void idleConnection() throws Exception {
    IdleConnection.play(belfry, story);

    assertThat(story.lines().stream().skip(1))
        .containsExactly("phone is dropped", "laptop logs out");
    assertThat(waitingIn("example-idle-connections")).isEmpty();
  }

  @Test
  void gather() throws Exception {
    Gather.play(belfry, story);

    assertThat(story.lines())
        .containsExactly(
            "all fares are in: {bus=20, plane=90, train=45}",
            "time is up: {bus=25, train=50}",
            "too late: plane");
  }

  @Test
  void announcement() throws Exception {
    Announcement.play(belfry, story);

    ZonedDateTime first = timeAfter("every weekday from ");
    assertThat(first.toLocalTime()).isEqualTo(LocalTime.of(9, 0));
    assertThat(first.getDayOfWeek()).isNotIn(DayOfWeek.SATURDAY, DayOfWeek.SUNDAY);
    assertThat(timeAfter("planned for ").toInstant()).isBeforeOrEqualTo(Instant.now());
    assertThat(story.lines()).containsOnlyOnce("announced: the sale starts");
    assertThat(waitingIn("example-announcements")).isEmpty();
  }

  private List<String> waitingIn(String queue) {
    return belfry
        .queue(queue, Codec.bytes())
        .list()
        .filter(job -> job.state() != JobState.LEASED)
        .map(JobInfo::id)
        .toList();
  }

  private ZonedDateTime timeAfter(String words) {
    String line = story.lines().stream().filter(l -> l.startsWith(words)).findFirst().orElseThrow();
    return ZonedDateTime.parse(line.substring(words.length()));
  }
}
