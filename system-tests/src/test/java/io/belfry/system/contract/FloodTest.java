package io.belfry.system.contract;

import static io.belfry.system.contract.Wire.MIB;
import static io.belfry.system.contract.Wire.assertFails;
import static io.belfry.system.contract.Wire.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import io.belfry.v1.AdminGrpc;
import io.belfry.v1.GetClusterRequest;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.ScheduleResponse;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthGrpc;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A node with low limits, and one member of three, so that it has no leader either. */
class FloodTest {
  private static final int MAX_CONNECTIONS = 20;

  private static LocalCluster cluster;
  private static NodeProcess node;
  private final List<Socket> sockets = new ArrayList<>();

  @BeforeAll
  static void start() {
    cluster = LocalCluster.create(3);
    node = cluster.node(1);
    node.settings(
            "limits { max-connections = " + MAX_CONNECTIONS + ", max-bytes-in-flight = 8MiB }")
        .start();
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @AfterEach
  void theNodeServesAgainOnceTheFloodIsOver() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
    eventually()
        .ignoreExceptions()
        .untilAsserted(
            () -> {
              Http metrics = Http.get(node, "/metrics");
              assertThat(metrics.metric("belfry_connections{port=\"client\"}")).isOne();
              assertThat(metrics.metric("belfry_call_bytes{stage=\"arriving\"}")).isZero();
              assertThat(metrics.metric("belfry_call_bytes{stage=\"http-arriving\"}")).isZero();
            });
    assertThat(node.view()).isPresent();
    assertThat(node.log()).doesNotContain("ERROR", "\tat ");
  }

  @Test
  void withoutALeaderItIsLiveButNotReadyAndSaysWhy() {
    Http ready = Http.get(node, "/health/ready");

    assertThat(Http.get(node, "/health/live").status()).isEqualTo(200);
    assertThat(ready.status()).isEqualTo(503);
    assertThat(ready.json().get("reason").getAsString()).contains("node-2", "node-3");
  }

  @Test
  void aConnectionBeyondTheLimitIsToldSoWhileEarlierOnesAreServed() throws IOException {
    for (int i = 0; i < 2 * MAX_CONNECTIONS; i++) {
      sockets.add(Http.connect(node.address()));
      sockets.add(Http.connect(node.httpAddress()));
    }
    ManagedChannel late =
        Grpc.newChannelBuilder(node.address(), InsecureChannelCredentials.create()).build();
    try {
      assertFails(
          Status.Code.RESOURCE_EXHAUSTED,
          () -> AdminGrpc.newBlockingStub(late).getCluster(GetClusterRequest.getDefaultInstance()),
          "20 connections");
    } finally {
      late.shutdownNow();
    }
    assertThat(Http.get(node, "/health/live").status()).isEqualTo(200);
    assertThat(Http.get(node, "/").body()).contains("resource_exhausted", "20 connections");
    assertThat(node.view()).isPresent();
  }

  @Test
  void callsThatNeverSendTheirRequestAreBounded() {
    CompletableFuture<Status> refusal = new CompletableFuture<>();
    List<ClientCall<ScheduleRequest, ScheduleResponse>> calls = new ArrayList<>();
    for (int i = 0; i < 5_500; i++) {
      calls.add(node.channel().newCall(SchedulerGrpc.getScheduleMethod(), CallOptions.DEFAULT));
      calls.get(i).start(reportTo(refusal), new Metadata());
    }
    // gRPC sends the headers of a unary call only when something else is sent.
    eventually().until(() -> node.view().isEmpty() || refusal.isDone());

    assertThat(refusal.join().getCode()).isEqualTo(Status.Code.RESOURCE_EXHAUSTED);
    calls.forEach(call -> call.cancel("the test is over", null));
  }

  /** Only the bytes on the wire are counted, so this relies on gRPC to unpack a request last. */
  @Test
  void compressedRequestsThatNeverEndStayCompressed() {
    // As a stream, a call is sent without waiting for its end.
    var method =
        SchedulerGrpc.getScheduleMethod().toBuilder()
            .setType(MethodDescriptor.MethodType.CLIENT_STREAMING)
            .build();
    CompletableFuture<Status> refusal = new CompletableFuture<>();
    List<ClientCall<ScheduleRequest, ScheduleResponse>> calls = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      calls.add(node.channel().newCall(method, CallOptions.DEFAULT.withCompression("gzip")));
      calls.get(i).start(reportTo(refusal), new Metadata());
      calls
          .get(i)
          .sendMessage(ScheduleRequest.newBuilder().setPayload(Wire.bytes(3 * MIB)).build());
    }

    // Unpacked, they would be more than the heap.
    eventually()
        .until(
            () ->
                Http.get(node, "/metrics").metric("belfry_call_bytes{stage=\"arriving\"}")
                    > 500_000);
    assertThat(node.view()).isPresent();
    assertThat(refusal).isNotDone();
    calls.forEach(call -> call.cancel("the test is over", null));
  }

  @Test
  void aWatchOnHealthCannotHoldALargeRequest() {
    HealthCheckRequest request =
        HealthCheckRequest.newBuilder().setService("x".repeat(MIB)).build();
    Wire.assertInvalid(
        () -> HealthGrpc.newBlockingStub(node.channel()).watch(request).next(), "1024 bytes");
  }

  private static ClientCall.Listener<ScheduleResponse> reportTo(CompletableFuture<Status> end) {
    return new ClientCall.Listener<>() {
      @Override
      public void onClose(Status status, Metadata trailers) {
        end.complete(status);
      }
    };
  }

  @Test
  void httpBodiesThatNeverEndAreBounded() throws IOException {
    String line = "POST /belfry.v1.Scheduler/Schedule";
    String[] headers = {"Content-Type: application/json", "Content-Length: " + 5 * MIB};
    sockets.add(Http.open(node, line, " ".repeat(4 * MIB), headers));
    eventually()
        .until(
            () ->
                Http.get(node, "/metrics").metric("belfry_call_bytes{stage=\"http-arriving\"}")
                    == 4 * MIB);

    assertThat(Http.send(node, line, " ".repeat(4 * MIB), headers).status()).isEqualTo(429);
  }
}
