package io.belfry.node.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.protobuf.Message;
import io.belfry.node.api.OverviewProto.GetOverviewRequest;
import io.belfry.node.api.OverviewProto.Overview;
import io.belfry.node.api.OverviewProto.Overview.Counts;
import io.belfry.node.api.OverviewsGrpc;
import io.belfry.node.metrics.Exposition;
import io.belfry.node.metrics.NodeMetrics;
import io.belfry.node.security.Grant;
import io.belfry.node.security.Role;
import io.grpc.Deadline;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.netty.shaded.io.netty.handler.codec.http.FullHttpResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The page that Prometheus scrapes. Only the leader reports the queues, so that sums over the nodes
 * count each job once.
 */
record MetricsPage(Calls calls, NodeMetrics metrics, HttpPort.Node node, int maxQueues) {
  /** Well within a scrape's usual ten seconds. After it, the page goes out without the queues. */
  private static final int QUEUES_TIMEOUT_SECONDS = 4;

  Route route(Grant grant, @Nullable String authorization) throws StatusException {
    if (!grant.has(Role.READ) || !grant.coversAllQueues()) {
      throw Status.PERMISSION_DENIED
          .withDescription("metrics need a token with the role read and no queue prefix")
          .asException();
    }
    if (!node.leads()) {
      return body -> CompletableFuture.completedFuture(render(new Exposition()));
    }
    GetOverviewRequest request =
        GetOverviewRequest.newBuilder()
            .setOrder(GetOverviewRequest.Order.ORDER_TROUBLE)
            .setLimit(maxQueues)
            .build();
    return body ->
        calls.make(
            OverviewsGrpc.getGetOverviewMethod(),
            request.toByteArray(),
            authorization,
            Deadline.after(QUEUES_TIMEOUT_SECONDS, SECONDS),
            (status, reply) -> render(queues(reply)));
  }

  private static Exposition queues(@Nullable Message reply) {
    Exposition page = new Exposition();
    String help = "1 if the leader could count its queues in time for this page, else 0.";
    page.gauge("belfry_queues_counted", help, reply == null ? 0 : 1);
    if (reply instanceof Overview overview) {
      addQueues(page, overview);
    }
    return page;
  }

  private FullHttpResponse render(Exposition page) {
    page.add(metrics);
    return Response.of(200, Exposition.CONTENT_TYPE, page.text().getBytes(UTF_8));
  }

  private static void addQueues(Exposition page, Overview overview) {
    page.gauge("belfry_queues", "Queues. Only on the leader.", overview.getQueueCount());
    byState(overview.getTotal())
        .forEach(
            it ->
                page.gauge(
                    "belfry_pending_jobs",
                    "Unfinished jobs in all queues. Only on the leader.",
                    it.getValue().doubleValue(),
                    "state",
                    it.getKey()));
    page.gauge(
        "belfry_lag_seconds",
        "The greatest lag of a queue that is not paused. Only on the leader.",
        overview.getTotal().getLagMs() / 1e3);
    overview.getQueuesList().forEach(queue -> addQueue(page, queue));
  }

  private static void addQueue(Exposition page, Counts queue) {
    String name = queue.getName();
    for (Map.Entry<String, Long> state : byState(queue)) {
      String help = "A queue's unfinished jobs. Only on the leader.";
      double jobs = state.getValue().doubleValue();
      page.gauge("belfry_queue_jobs", help, jobs, "queue", name, "state", state.getKey());
    }
    String lagHelp = "How long a queue's oldest ready job has been due. Only on the leader.";
    page.gauge("belfry_queue_lag_seconds", lagHelp, queue.getLagMs() / 1e3, "queue", name);
    String pausedHelp = "1 if a queue is paused, else 0. Only on the leader.";
    page.gauge("belfry_queue_paused", pausedHelp, queue.getPaused() ? 1 : 0, "queue", name);
  }

  private static List<Map.Entry<String, Long>> byState(Counts counts) {
    return List.of(
        Map.entry("scheduled", counts.getScheduled()),
        Map.entry("ready", counts.getReady()),
        Map.entry("leased", counts.getLeased()),
        Map.entry("dead", counts.getDead()));
  }
}
