package io.belfry.node;

import io.belfry.v1.AdminGrpc;
import io.belfry.v1.GetClusterRequest;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/**
 * The program with which {@code bin/start.sh} waits until the nodes at the given addresses all
 * serve and name the same leader. It prints the leader's id, or fails and prints what each node
 * said.
 */
final class AwaitReady {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final Duration INTERVAL = Duration.ofMillis(100);
  private static final int CALL_TIMEOUT_SECONDS = 3;

  private AwaitReady() {}

  /** What a node said: the leader's id if it is ready, else why it is not. */
  private record Answer(boolean ready, String text) {
    @Override
    public String toString() {
      return ready ? "led by " + text : text;
    }
  }

  public static void main(String[] addresses) throws InterruptedException {
    Map<String, ManagedChannel> channels = new LinkedHashMap<>();
    for (String address : addresses) {
      channels.put(
          address,
          Grpc.newChannelBuilder(address, InsecureChannelCredentials.create())
              .proxyDetector(target -> null)
              .build());
    }
    Map<String, Answer> answers = new TreeMap<>();
    long startNanos = System.nanoTime();
    while (System.nanoTime() - startNanos < TIMEOUT.toNanos()) {
      channels.forEach((address, channel) -> answers.put(address, ask(channel)));
      Answer any = answers.values().iterator().next();
      if (any.ready() && Set.copyOf(answers.values()).size() == 1) {
        System.out.println(any.text());
        System.exit(0);
      }
      Thread.sleep(INTERVAL.toMillis());
    }
    System.out.println("the nodes are not ready after " + TIMEOUT.toSeconds() + " s: " + answers);
    System.exit(1);
  }

  private static Answer ask(ManagedChannel channel) {
    try {
      ServingStatus status =
          HealthGrpc.newBlockingStub(channel)
              .withDeadlineAfter(CALL_TIMEOUT_SECONDS, TimeUnit.SECONDS)
              .check(HealthCheckRequest.getDefaultInstance())
              .getStatus();
      String leaderId =
          AdminGrpc.newBlockingStub(channel)
              .withDeadlineAfter(CALL_TIMEOUT_SECONDS, TimeUnit.SECONDS)
              .getCluster(GetClusterRequest.getDefaultInstance())
              .getLeaderId();
      if (leaderId.isEmpty()) {
        return new Answer(false, "no leader");
      }
      return status == ServingStatus.SERVING
          ? new Answer(true, leaderId)
          : new Answer(false, "not serving");
    } catch (StatusRuntimeException e) {
      channel.resetConnectBackoff();
      return new Answer(false, "no answer");
    }
  }
}
