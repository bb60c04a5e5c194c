package io.belfry.system.cluster;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import io.belfry.v1.AckRequest;
import io.belfry.v1.Delivery;
import io.belfry.v1.ReceiptOutcome;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.ScheduleResponse;
import io.belfry.v1.SchedulerGrpc.SchedulerBlockingStub;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;

/**
 * Calls a cluster as the contract asks of any gRPC client: after an unknown outcome, it sends the
 * same request to the next node. One thread uses it.
 */
final class Calls {
  private static final Duration GIVE_UP = Duration.ofMinutes(2);

  private final List<NodeProcess> nodes;
  private int current;

  Calls(LocalCluster cluster) {
    nodes = cluster.nodes();
  }

  /** A job whose payload is its id. */
  static ScheduleRequest job(String queue, String id, Duration delay) {
    return ScheduleRequest.newBuilder()
        .setQueue(queue)
        .setId(id)
        .setDelay(toProto(delay))
        .setPayload(ByteString.copyFromUtf8(id))
        .setRequestId(newRequestId())
        .build();
  }

  static String newRequestId() {
    return UUID.randomUUID().toString();
  }

  static long dueTimeMs(Delivery delivery) {
    var dueTime = delivery.getJob().getDueTime();
    return dueTime.getSeconds() * 1000 + dueTime.getNanos() / 1_000_000;
  }

  ScheduleResponse schedule(String queue, String id, Duration delay) {
    ScheduleRequest request = job(queue, id, delay);
    return call(stub -> stub.schedule(request));
  }

  List<Delivery> receive(String queue, int maxJobs, Duration wait) {
    ReceiveRequest request =
        ReceiveRequest.newBuilder()
            .setQueue(queue)
            .setMaxJobs(maxJobs)
            .setWait(toProto(wait))
            .setLease(toProto(Duration.ofSeconds(5)))
            .setRequestId(newRequestId())
            .build();
    return call(stub -> stub.receive(request)).getDeliveriesList();
  }

  /** Whether the receipt was still good. */
  boolean ack(Delivery delivery) {
    AckRequest request =
        AckRequest.newBuilder()
            .addReceipts(delivery.getReceipt())
            .setRequestId(newRequestId())
            .build();
    return call(stub -> stub.ack(request)).getOutcomes(0) == ReceiptOutcome.RECEIPT_OUTCOME_OK;
  }

  <T> T call(Function<SchedulerBlockingStub, T> call) {
    long startNanos = System.nanoTime();
    while (true) {
      try {
        return call.apply(nodes.get(current).scheduler().withDeadlineAfter(30, SECONDS));
      } catch (StatusRuntimeException e) {
        Status.Code code = e.getStatus().getCode();
        boolean unknown = code == Status.Code.UNAVAILABLE || code == Status.Code.DEADLINE_EXCEEDED;
        if (!unknown || System.nanoTime() - startNanos > GIVE_UP.toNanos()) {
          throw e;
        }
        current = (current + 1) % nodes.size();
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(20));
      }
    }
  }

  private static com.google.protobuf.Duration toProto(Duration duration) {
    return com.google.protobuf.Duration.newBuilder()
        .setSeconds(duration.toSeconds())
        .setNanos(duration.toNanosPart())
        .build();
  }
}
