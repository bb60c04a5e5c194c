package io.belfry.acceptance;

import static io.belfry.acceptance.Browser.eventually;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.JobQueue;
import io.belfry.client.JobState;
import io.belfry.client.NewJob;
import io.belfry.client.Worker;
import io.belfry.node.security.Tokens;
import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** A follower's dashboard in a real browser, as its cluster goes from empty to large to broken. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DashboardTest {
  private static final Duration HOUR = Duration.ofHours(1);

  private static LocalCluster cluster;
  private static NodeProcess follower;
  private static Belfry belfry;
  private static Browser browser;

  @BeforeAll
  static void start() {
    cluster = LocalCluster.start(3, node -> node.settings("raft.election-timeout = 2s"));
    follower = cluster.followers().get(0);
    belfry = Belfry.connect(cluster.servers());
    browser = new Browser();
  }

  @AfterAll
  static void stop() {
    cluster.close();
    belfry.close();
    browser.close();
  }

  private static void open(NodeProcess node) {
    browser.driver.get("http://" + node.httpAddress() + "/");
  }

  private static JobQueue<String> queue(String name) {
    return belfry.queue(name, Codec.text());
  }

  private static void fill(JobQueue<String> queue, String idPrefix, int jobs, Duration delay) {
    IntStream.range(0, jobs)
        .mapToObj(i -> queue.scheduleAsync(idPrefix + i, "payload " + i, delay))
        .toList()
        .forEach(CompletableFuture::join);
  }

  private static void kill(JobQueue<String> queue, int jobs, String error)
      throws InterruptedException {
    for (int i = 0; i < jobs; i++) {
      queue.poll(Duration.ofSeconds(30)).orElseThrow().giveUp(error);
    }
  }

  @Test
  @Order(1)
  void anEmptyClusterShowsItsMembersAndHowToBegin() throws IOException {
    open(follower);

    browser.sees("#queues", "No queues yet", "belfry schedule");
    browser.sees("#members", "node-1", "node-2", "node-3", follower.address() + " (this node)");
    browser.sees("#members .leader", cluster.awaitLeader().id());
    browser.photograph("empty");
  }

  @Test
  @Order(2)
  void countsAndChartsFollowAWorkload() throws Exception {
    fill(queue("unpaid-orders"), "order-", 1_250, HOUR);
    fill(queue("invoices"), "invoice-", 40, ZERO);
    kill(queue("invoices"), 3, "the mail server said 550");
    fill(queue("newsletters"), "issue-", 12, HOUR);
    queue("newsletters").pause();
    open(follower);
    browser.sees("#queues", "unpaid-orders 1,250 0 0 0", "invoices 0 37 0 3", "paused");

    Stopwatch watch = Stopwatch.createStarted();
    try (Worker worker = queue("reminders").consume(job -> {})) {
      for (int round = 0;
          watch.elapsed().toSeconds() < Long.getLong("belfry.chartSeconds", 6);
          round++) {
        fill(
            queue("reminders"),
            round + "-",
            12 + (int) (6 * Math.sin(round / 90.0)),
            Duration.ofMillis(1_500));
        Thread.sleep(40);
      }
      assertThat(browser.find(".charts").getText())
          .containsPattern("delivered [1-9]")
          .containsPattern("median \\d");
      browser.photograph("overview");
    }
    assertThat(
            (List<?>)
                browser.driver.executeScript(
                    "return performance.getEntriesByType('resource').map(it => it.name)"))
        .isNotEmpty()
        .allMatch(url -> url.toString().startsWith("http://" + follower.httpAddress() + "/"));
  }

  @Test
  @Order(3)
  void jobsCanBeFoundFiredAndCancelled() throws IOException {
    open(follower);
    browser.click("unpaid-orders");
    browser.sees("#jobs", "order-0 ");
    browser.click("Next");
    browser.sees("#jobs", "order-1045 ");
    browser.find("#id-prefix").sendKeys("order-42");
    eventually().until(() -> browser.count("#jobs tbody tr") == 11);
    browser.photograph("queue");

    browser.click("order-42");
    browser.sees("#job", "scheduled", "payload 42");
    browser.click("Fire now");
    browser.sees("#job", "ready");
    browser.click("Cancel");
    browser.confirm();
    browser.sees("#notice", "No consumer has had this job");
    assertThat(queue("unpaid-orders").get("order-42").orElseThrow().state())
        .isEqualTo(JobState.CANCELLED);
  }

  @Test
  @Order(4)
  void deadJobsCanBeRetriedAndAQueuePaused() throws InterruptedException {
    JobQueue<String> failing = queue("failing");
    fill(failing, "job-", 26, ZERO);
    kill(failing, 25, "it broke");
    open(follower);
    browser.click("failing");
    browser.click("Dead");
    eventually().until(() -> browser.count("#jobs tbody tr") == 25);

    browser.click("Retry dead jobs");
    browser.confirm();
    browser.sees("#notice", "Retried 25");
    assertThat(failing.status().orElseThrow().dead()).isZero();
    browser.click("Pause");
    browser.sees("#view h1", "paused");
    assertThat(failing.poll(ZERO)).isEmpty();
    browser.click("Resume");
    assertThat(failing.poll(Duration.ofSeconds(30))).isPresent();
  }

  @Test
  @Order(5)
  void usersTextStaysText() throws Exception {
    String markup = "<img src=x onerror=alert(1)>&amp;\"订单#&job=%";
    queue(markup).schedule(NewJob.of(markup + "!", markup).withHeader(markup, markup));
    kill(queue(markup), 1, markup);
    open(follower);

    browser.click(markup);
    browser.sees("#jobs", markup + "! dead");
    browser.click(markup + "!");
    browser.sees(
        "#job", "Last error\n" + markup, "Headers\n" + markup + "\n" + markup, "bytes\n" + markup);
    assertThat(browser.count("main img")).isZero();
    browser.photograph("job");
  }

  @Test
  @Order(6)
  void itStaysQuickWithTenThousandQueues() throws IOException {
    IntStream.range(0, 10_000)
        .mapToObj(i -> queue("tenant-" + i).scheduleAsync("a", "", HOUR))
        .toList()
        .forEach(CompletableFuture::join);

    Stopwatch watch = Stopwatch.createStarted();
    open(follower);
    browser.sees("#view section:last-child h2:not(.charts h2)", "100 of 10,00");
    System.out.println("With 10,000 queues, the dashboard was shown in " + watch);
    assertThat(watch.elapsed()).isLessThan(Duration.ofSeconds(10));
    assertThat(browser.count("#queues tbody tr")).isEqualTo(100);
    browser.find("#queue-filter").sendKeys("T-9999");
    eventually().until(() -> browser.count("#queues tbody tr") == 1);
    browser.sees("#queues", "tenant-9999");
  }

  @Test
  @Order(7)
  void itSaysWhenItIsLoadingHasNoLeaderOrIsGone() throws IOException {
    cluster.nodes().stream().filter(node -> !node.equals(follower)).forEach(NodeProcess::kill);
    open(follower);

    browser.sees("#queues", "Loading");
    browser.sees("#trouble", "No leader", "majority");
    browser.photograph("no-leader");
    follower.kill();
    browser.sees("#trouble", "does not answer");
  }

  @Test
  @Order(8)
  void itAsksForATokenWhereOneIsNeeded() throws IOException {
    String token = Tokens.generate();
    try (LocalCluster guarded = LocalCluster.create(1)) {
      NodeProcess node = guarded.node(1);
      node.settings(
              "tokens += { name = a, roles = [read], sha256 = \"" + Tokens.digest(token) + "\" }")
          .launch();
      node.awaitReady();
      open(node);

      browser.sees("#sign-in", "needs a token");
      browser.find("#token").sendKeys("wrong\n");
      browser.sees("#trouble", "is not one of those");
      browser.photograph("sign-in");
      browser.find("#token").sendKeys(token + "\n");
      browser.sees("#queues", "No queues yet");
    }
  }
}
