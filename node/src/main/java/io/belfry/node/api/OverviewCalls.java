package io.belfry.node.api;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingLong;

import io.belfry.node.api.OverviewProto.GetOverviewRequest;
import io.belfry.node.api.OverviewProto.Overview;
import io.belfry.node.api.OverviewProto.Overview.Counts;
import io.belfry.node.dispatch.Queues;
import io.belfry.node.metrics.Buckets;
import io.belfry.node.metrics.NodeMetrics;
import io.belfry.node.security.Grant;
import io.belfry.v1.Queue;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;

/**
 * Sums up all queues for the dashboard and for metrics. It reads them page by page, so that firing
 * goes on in between, and keeps only those that it will report. Any thread may call it.
 */
final class OverviewCalls {
  private static final int PAGE_SIZE = 500;
  private static final int DEFAULT_LIMIT = 100;
  private static final String REPLICA_LAG = "raft.replica-lag.";
  private static final Comparator<Counts> BY_NAME = comparing(Counts::getName);
  private static final Comparator<Counts> BY_TROUBLE =
      comparingLong(OverviewCalls::unwantedLagMs)
          .thenComparingLong(Counts::getDead)
          .thenComparingLong(it -> it.getScheduled() + it.getReady() + it.getLeased())
          .reversed()
          .thenComparing(BY_NAME);

  private final Queues queues;
  private final NodeMetrics metrics;

  OverviewCalls(Queues queues, NodeMetrics metrics) {
    this.queues = queues;
    this.metrics = metrics;
  }

  Plan<Overview> getOverview(GetOverviewRequest request, Grant grant) {
    int limit = Fields.count("limit", request.getLimit(), DEFAULT_LIMIT);
    return Plan.read("", () -> new Census(request, grant, limit).start());
  }

  private Overview.Activity activity() {
    Overview.Activity.Builder activity =
        Overview.Activity.newBuilder()
            .setScheduled(metrics.counter("jobs.scheduled").getCount())
            .setDelivered(metrics.counter("dispatch.deliveries").getCount())
            .setAcked(metrics.counter("jobs.acked").getCount())
            .addAllLatenessBoundsSeconds(Buckets.BOUNDS_SECONDS)
            .addAllLatenessCounts(metrics.buckets("dispatch.lateness-ms").counts());
    metrics
        .getGauges((name, metric) -> name.startsWith(REPLICA_LAG))
        .forEach(
            (name, gauge) ->
                activity.putReplicaLag(
                    name.substring(REPLICA_LAG.length()),
                    ((Number) gauge.getValue()).doubleValue()));
    return activity.build();
  }

  /** One pass over the queues. Each page is read only when the one before it has been counted. */
  private final class Census {
    private final CompletableFuture<Overview> result = new CompletableFuture<>();
    private final Overview.Builder overview = Overview.newBuilder();
    private final Counts.Builder total = Counts.newBuilder();
    private final String nameContains;
    private final String selected;
    private final Grant grant;
    private final int limit;
    private final TreeSet<Counts> listed;

    Census(GetOverviewRequest request, Grant grant, int limit) {
      this.nameContains = request.getNameContains().toLowerCase(Locale.ROOT);
      this.selected = request.getSelected();
      this.grant = grant;
      this.limit = limit;
      boolean byTrouble = request.getOrder() == GetOverviewRequest.Order.ORDER_TROUBLE;
      this.listed = new TreeSet<>(byTrouble ? BY_TROUBLE : BY_NAME);
    }

    CompletableFuture<Overview> start() {
      readAfter("");
      return result;
    }

    private void readAfter(String name) {
      var unused =
          new VisibleQueues(queues, grant)
              .after(name, PAGE_SIZE)
              .thenAcceptAsync(this::count)
              .exceptionally(
                  failure -> {
                    result.completeExceptionally(failure);
                    return null;
                  });
    }

    private void count(List<Queue> page) {
      page.forEach(queue -> count(counts(queue)));
      if (page.size() == PAGE_SIZE && !result.isCancelled()) {
        readAfter(page.get(PAGE_SIZE - 1).getName());
        return;
      }
      if (grant.coversAllQueues()) {
        overview.setActivity(activity());
      }
      result.complete(overview.setTotal(total).addAllQueues(listed).build());
    }

    private void count(Counts queue) {
      overview.setQueueCount(overview.getQueueCount() + 1);
      total
          .setScheduled(total.getScheduled() + queue.getScheduled())
          .setReady(total.getReady() + queue.getReady())
          .setLeased(total.getLeased() + queue.getLeased())
          .setDead(total.getDead() + queue.getDead())
          .setLagMs(Math.max(total.getLagMs(), unwantedLagMs(queue)));
      if (queue.getName().equals(selected)) {
        overview.setSelected(queue);
      }
      if (queue.getName().toLowerCase(Locale.ROOT).contains(nameContains)) {
        overview.setMatchCount(overview.getMatchCount() + 1);
        listed.add(queue);
        if (listed.size() > limit) {
          listed.pollLast();
        }
      }
    }
  }

  /** A paused queue is meant to lag, and must not push one in trouble out of the metrics. */
  private static long unwantedLagMs(Counts queue) {
    return queue.getPaused() ? 0 : queue.getLagMs();
  }

  private static Counts counts(Queue queue) {
    return Counts.newBuilder()
        .setName(queue.getName())
        .setScheduled(queue.getScheduled())
        .setReady(queue.getReady())
        .setLeased(queue.getLeased())
        .setDead(queue.getDead())
        .setLagMs(Times.durationMs("lag", queue.getLag()))
        .setPaused(queue.getSettings().getPaused())
        .build();
  }
}
