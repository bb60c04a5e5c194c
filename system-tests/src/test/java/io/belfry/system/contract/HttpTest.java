package io.belfry.system.contract;

import static io.belfry.system.contract.Wire.HOUR;
import static io.belfry.system.contract.Wire.MIB;
import static io.belfry.system.contract.Wire.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import io.belfry.v1.AdminGrpc;
import io.belfry.v1.JobState;
import io.belfry.v1.SchedulerGrpc;
import java.io.IOException;
import java.net.Socket;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;

/** The HTTP port of a cluster that is well. */
class HttpTest {
  private static String inQueue(TestQueue q, String fields) {
    return "{\"queue\": \"" + q.name + "\", " + fields + "}";
  }

  @Fact
  void aFollowerServesAJobsWholeLifeInJson(LocalCluster cluster, TestQueue q) {
    NodeProcess node = cluster.followers().get(0);
    String job = inQueue(q, "\"id\": \"订单\", \"payload\": \"aGk=\", \"delay\": \"0.1s\"");

    assertThat(Http.call(node, "Scheduler/Schedule", job).body()).contains("OUTCOME_CREATED");
    JsonObject delivery =
        Http.call(node, "Scheduler/Receive", inQueue(q, "\"wait\": \"20s\""))
            .json()
            .getAsJsonArray("deliveries")
            .get(0)
            .getAsJsonObject();
    assertThat(delivery.getAsJsonObject("job").get("payload").getAsString()).isEqualTo("aGk=");
    Http ack =
        Http.call(node, "Scheduler/Ack", "{\"receipts\": [" + delivery.get("receipt") + "]}");

    assertThat(ack.status()).isEqualTo(200);
    assertThat(q.state("订单")).isEqualTo(JobState.JOB_STATE_DONE);
  }

  @Fact
  void everyCallHasItsPath(LocalCluster cluster) {
    Stream.of(SchedulerGrpc.getServiceDescriptor(), AdminGrpc.getServiceDescriptor())
        .flatMap(service -> service.getMethods().stream())
        .map(method -> method.getFullMethodName().replace("belfry.v1.", ""))
        .forEach(
            method ->
                assertThat(Http.call(cluster.node(1), method, "{}").status())
                    .as(method)
                    .isIn(200, 400));
    assertThat(Http.call(cluster.node(1), "Scheduler/Nothing", "{}").status()).isEqualTo(404);
  }

  @Fact
  void errorsAreThoseOfGrpcInConnectsForm(LocalCluster cluster, TestQueue q) {
    NodeProcess node = cluster.node(1);
    String large = Base64.getEncoder().encodeToString(new byte[MIB + 1]);
    String path = "/belfry.v1.Scheduler/Schedule";

    assertError(
        Http.call(node, "Scheduler/Schedule", inQueue(q, "\"payload\": \"" + large + "\"")),
        400,
        "invalid_argument",
        "payload");
    assertError(
        Http.call(node, "Scheduler/GetJob", inQueue(q, "\"id\": \"a\"")),
        404,
        "not_found",
        "no job");
    assertError(
        Http.call(node, "Scheduler/Schedule", "", "Content-Length: 7000000"),
        429,
        "resource_exhausted",
        "6 MiB");
    assertError(
        Http.send(node, "POST " + path, "queue=a", "Content-Type: text/plain"),
        415,
        "invalid_argument",
        "application/json");
    assertError(Http.get(node, path), 405, "unimplemented", "POST");
    assertError(Http.get(node, "/../logback.xml"), 404, "not_found", "no such page");
    assertError(Http.send(node, "not even HTTP", ""), 400, "invalid_argument", "well-formed");
    assertThat(q.find()).isEmpty();
  }

  @Fact
  void aPollEndsWithinItsTimeoutAndOneThatHangsUpTakesNoJob(LocalCluster cluster, TestQueue q)
      throws IOException {
    NodeProcess node = cluster.awaitLeader();
    String poll = inQueue(q, "\"wait\": \"50s\"");
    assertThat(Http.call(node, "Scheduler/Receive", poll, "Connect-Timeout-Ms: 6000").body())
        .isEqualTo("{}\n");

    String line = "POST /belfry.v1.Scheduler/Receive";
    try (Socket socket = Http.open(node, line, poll, "Content-Type: application/json")) {
      eventually().until(() -> Http.get(node, "/metrics").metric("belfry_polls_waiting") > 0);
      socket.shutdownOutput();
      assertThat(socket.getInputStream().read()).isEqualTo(-1);
    }
    q.schedule(q.job("a"));
    assertThat(q.take().getJob().getAttempts()).isOne();
  }

  @Fact
  void aPageOnAnotherSiteCanNeitherReadNorAct(LocalCluster cluster, TestQueue q) {
    NodeProcess node = cluster.node(1);
    String job = inQueue(q, "\"id\": \"a\"");
    for (String header :
        List.of(
            "Origin: http://evil.example",
            "Origin: null",
            "Origin: http://127.0.0.1:1",
            "Host: evil.example",
            "Host: localhost.evil.example:80",
            "Host: evil.example\r\nOrigin: http://evil.example")) {
      assertThat(Http.call(node, "Scheduler/Schedule", job, header).status())
          .as(header)
          .isEqualTo(403);
      assertThat(Http.get(node, "/metrics", header).status()).as(header).isEqualTo(403);
    }
    assertThat(q.find()).isEmpty();

    Http own =
        Http.call(
            node, "Scheduler/Schedule", job, "Host: localhost:9", "Origin: http://localhost:9");
    assertThat(own.status()).isEqualTo(200);
    assertThat(Http.get(node, "/").head())
        .contains("frame-ancestors 'none'")
        .doesNotContainIgnoringCase("Access-Control");
  }

  @Fact
  void onlyTheLeaderReportsQueuesAndEveryMetricHasAPublicName(LocalCluster cluster, TestQueue q) {
    q.schedule(q.job("a", HOUR));

    Http leader = Http.get(cluster.awaitLeader(), "/metrics");
    Http follower = Http.get(cluster.followers().get(0), "/metrics");

    assertThat(leader.metric("belfry_pending_jobs{state=\"scheduled\"}")).isPositive();
    assertThat(leader.metric("belfry_leader")).isOne();
    assertThat(leader.body().lines()).noneMatch(line -> line.endsWith(" Internal."));
    assertThat(follower.metric("belfry_ready")).isOne();
    assertThat(follower.body()).doesNotContain("belfry_pending_jobs", "belfry_queue_jobs");
  }

  private static void assertError(Http response, int status, String code, String cause) {
    assertThat(response.status()).as(response.body()).isEqualTo(status);
    assertThat(response.json().get("code").getAsString()).isEqualTo(code);
    assertThat(response.json().get("message").getAsString()).contains(cause);
  }
}
