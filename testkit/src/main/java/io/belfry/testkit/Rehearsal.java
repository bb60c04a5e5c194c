package io.belfry.testkit;

import com.google.protobuf.Duration;
import io.belfry.node.Main;
import io.belfry.v1.AckRequest;
import io.belfry.v1.AdminGrpc;
import io.belfry.v1.Delivery;
import io.belfry.v1.GetClusterRequest;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.util.Objects;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/**
 * A node that takes one job through its life and stops, to load the classes for a {@link
 * ClassArchive}. It calls itself, since a member of a cluster is a gRPC client too.
 */
final class Rehearsal {
  static final String ADDRESS_PROPERTY = "belfry.rehearsal.address";
  private static final String QUEUE = "rehearsal";

  private Rehearsal() {}

  public static void main(String[] args) {
    Thread.currentThread().setUncaughtExceptionHandler(Rehearsal::fail);
    Thread node = new Thread(() -> Main.main(args));
    node.setDaemon(true);
    node.start();
    String address = Objects.requireNonNull(System.getProperty(ADDRESS_PROPERTY));
    ManagedChannel channel =
        Grpc.newChannelBuilder(address, InsecureChannelCredentials.create()).build();
    Polling.await(
        "the node to be ready", () -> Optional.of(channel).filter(NodeProcess::serves), () -> "");

    var scheduler = SchedulerGrpc.newBlockingStub(channel);
    var unusedView =
        AdminGrpc.newBlockingStub(channel).getCluster(GetClusterRequest.getDefaultInstance());
    var unusedJob =
        scheduler.schedule(
            ScheduleRequest.newBuilder()
                .setQueue(QUEUE)
                .setRequestId("first")
                .setDelay(Duration.getDefaultInstance())
                .build());
    Delivery delivery =
        scheduler
            .receive(
                ReceiveRequest.newBuilder()
                    .setQueue(QUEUE)
                    .setWait(Duration.newBuilder().setSeconds(30))
                    .build())
            .getDeliveries(0);
    var unusedOutcome =
        scheduler.ack(AckRequest.newBuilder().addReceipts(delivery.getReceipt()).build());
    System.exit(0);
  }

  /** Halts, since the node's shutdown hook would replace the exit code with its own. */
  private static void fail(Thread thread, Throwable cause) {
    LoggerFactory.getLogger(Rehearsal.class).error("{} failed", thread.getName(), cause);
    Runtime.getRuntime().halt(1);
  }
}
