package io.belfry.acceptance;

import static io.belfry.acceptance.Browser.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ZERO;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.JobQueue;
import io.belfry.testkit.FreePorts;
import io.belfry.testkit.LocalCluster;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real Prometheus, from the PATH, scrapes a cluster that has done known work. */
class PrometheusTest {
  private static final Path ALERTS =
      Path.of(System.getProperty("belfry.root"), "conf", "prometheus", "alerts.yml");
  private static final Duration WAIT = Duration.ofSeconds(30);
  private static final String ODD_NAME = "a \"quoted\" \\ 队列";

  @TempDir Path directory;
  private final String address = "127.0.0.1:" + FreePorts.take();

  @Test
  void theFiguresMatchAKnownWorkload() throws Exception {
    try (LocalCluster cluster =
            LocalCluster.start(
                3, node -> node.settings("raft.election-timeout = 3s", "metrics.max-queues = 3"));
        Belfry belfry = Belfry.connect(cluster.servers())) {
      work(belfry);
      checkWithPromtool("http://" + cluster.awaitLeader().httpAddress() + "/metrics");
      Process prometheus = startPrometheus(cluster);
      try {
        expected()
            .forEach(
                (query, value) ->
                    eventually()
                        .untilAsserted(() -> assertThat(ask(query)).as(query).isEqualTo(value)));
        checkThatAlertsNameRealMetrics();

        cluster.followers().get(0).kill();
        eventually()
            .until(
                () ->
                    ask("count(ALERTS{alertname=~'BelfryNodeDown|BelfryMemberUnreachable'})") == 2);
      } finally {
        prometheus.destroyForcibly().waitFor();
      }
    }
  }

  /** Of 60 orders, 20 wait, 5 are cancelled, 30 are acked, 2 die and 3 stay ready. */
  private static void work(Belfry belfry) throws InterruptedException {
    JobQueue<String> orders = belfry.queue("orders", Codec.text());
    for (int i = 0; i < 60; i++) {
      orders.schedule("order-" + i, "", i < 25 ? Duration.ofHours(1) : ZERO);
    }
    for (int i = 0; i < 5; i++) {
      orders.cancel("order-" + i);
    }
    for (int i = 0; i < 30; i++) {
      orders.poll(WAIT).orElseThrow().ack();
    }
    for (int i = 0; i < 2; i++) {
      orders.poll(WAIT).orElseThrow().giveUp("hopeless");
    }
    JobQueue<String> odd = belfry.queue(ODD_NAME, Codec.text());
    odd.schedule("twice", "", ZERO);
    odd.poll(WAIT).orElseThrow().nack("once", ZERO);
    odd.poll(WAIT).orElseThrow().giveUp("twice");
    for (int i = 0; i < 10; i++) {
      belfry.queue("small-" + i, Codec.text()).schedule("a", "", Duration.ofHours(1));
    }
    assertThat(orders.get("absent")).isEmpty();
  }

  private static Map<String, Double> expected() {
    Map<String, Double> values = new LinkedHashMap<>();
    values.put("sum(up)", 3.0);
    values.put("sum(belfry_ready)", 3.0);
    values.put("sum(belfry_leader)", 1.0);
    values.put("min(belfry_jobs_scheduled_total)", 71.0);
    values.put("max(belfry_jobs_scheduled_total)", 71.0);
    values.put("max(belfry_jobs_cancelled_total)", 5.0);
    values.put("max(belfry_jobs_acked_total)", 30.0);
    values.put("max(belfry_jobs_died_total)", 3.0);
    values.put("sum(belfry_deliveries_total)", 34.0);
    values.put("sum(belfry_redeliveries_total)", 1.0);
    values.put("sum(belfry_lateness_seconds_count)", 33.0);
    values.put("sum(belfry_lateness_seconds_bucket{le=~'60(.0)?'})", 33.0);
    values.put("sum(belfry_call_duration_seconds_count{method='Ack'})", 30.0);
    values.put("sum(belfry_call_failures_total{method='GetJob', code='NOT_FOUND'})", 1.0);
    values.put("sum(belfry_queue_jobs{queue='orders', state='scheduled'})", 20.0);
    values.put("sum(belfry_queue_jobs{queue='orders', state='ready'})", 3.0);
    values.put("sum(belfry_queue_jobs{queue=`" + ODD_NAME + "`, state='dead'})", 1.0);
    values.put("count(belfry_queue_lag_seconds > 0)", 1.0);
    values.put("count(belfry_queue_lag_seconds)", 3.0);
    values.put("sum(belfry_queues)", 12.0);
    values.put("sum(belfry_pending_jobs{state='scheduled'})", 30.0);
    values.put("count(belfry_raft_replica_lag_entries == 0)", 2.0);
    values.put("count(abs(belfry_clock_skew_seconds) < 0.25)", 6.0);
    values.put("count(belfry_raft_commit_duration_seconds_count > 100)", 1.0);
    values.put("count(belfry_rocksdb_memtable_bytes > 0 and belfry_disk_free_bytes > 0)", 3.0);
    values.put("count(jvm_memory_used_bytes{area='heap'} < jvm_memory_max_bytes)", 3.0);
    return values;
  }

  private void checkThatAlertsNameRealMetrics() throws IOException {
    Pattern.compile("(belfry|jvm)_\\w+")
        .matcher(Files.readString(ALERTS))
        .results()
        .map(MatchResult::group)
        // This cluster has no certificates. SecurityTest looks for that one.
        .filter(name -> !name.startsWith("belfry_certificate"))
        .forEach(name -> eventually().alias(name).until(() -> ask("count(" + name + ")") > 0));
  }

  private static void checkWithPromtool(String url) throws IOException, InterruptedException {
    Process promtool =
        new ProcessBuilder("promtool", "check", "metrics").redirectErrorStream(true).start();
    try (InputStream page = URI.create(url).toURL().openStream();
        OutputStream in = promtool.getOutputStream()) {
      page.transferTo(in);
    }
    assertThat(new String(promtool.getInputStream().readAllBytes(), UTF_8)).isEmpty();
    assertThat(promtool.waitFor()).isZero();
  }

  private Process startPrometheus(LocalCluster cluster) throws IOException {
    String targets =
        cluster.nodes().stream().map(node -> '"' + node.httpAddress() + '"').collect(joining(","));
    Path settings =
        Files.writeString(
            directory.resolve("prometheus.yml"),
            """
            global: { scrape_interval: 1s, evaluation_interval: 1s }
            rule_files: ["%s"]
            scrape_configs: [{ job_name: belfry, static_configs: [{ targets: [%s] }] }]
            """
                .formatted(ALERTS, targets));
    return new ProcessBuilder(
            "prometheus",
            "--config.file=" + settings,
            "--storage.tsdb.path=" + directory.resolve("data"),
            "--web.listen-address=" + address)
        .redirectErrorStream(true)
        .redirectOutput(cluster.directory().resolve("prometheus.log").toFile())
        .start();
  }

  private double ask(String query) throws IOException {
    URI uri =
        URI.create("http://" + address + "/api/v1/query?query=" + URLEncoder.encode(query, UTF_8));
    try (InputStream in = uri.toURL().openStream()) {
      JsonNode answer = new ObjectMapper().readTree(in);
      return answer.at("/data/result/0/value/1").asDouble(Double.NaN);
    }
  }
}
