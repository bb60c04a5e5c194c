package io.belfry.node;

import io.belfry.node.security.Tls;
import io.belfry.v1.AdminGrpc;
import io.belfry.v1.GetClusterRequest;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.TlsChannelCredentials;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/**
 * The program with which {@code bin/start.sh} waits until the nodes with the given settings files
 * all serve and name the same leader. It prints the leader's id, which is empty if they need a
 * token to say, or fails and prints what each node said.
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

  public static void main(String[] settingsFiles) throws IOException, InterruptedException {
    Map<String, ManagedChannel> channels = new LinkedHashMap<>();
    for (String name : settingsFiles) {
      Path file = Path.of(name);
      Settings settings = Settings.load(file);
      String address = settings.clientListen().toString();
      channels.put(
          address,
          Grpc.newChannelBuilder(address, credentials(settings, file))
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

  /** A node runs in the directory of its settings file. */
  private static ChannelCredentials credentials(Settings settings, Path file) throws IOException {
    Optional<Tls.Pem> tls = settings.security().tls();
    return tls.isEmpty()
        ? InsecureChannelCredentials.create()
        : TlsChannelCredentials.newBuilder()
            .trustManager(file.resolveSibling(tls.get().ca()).toFile())
            .build();
  }

  private static Answer ask(ManagedChannel channel) {
    try {
      ServingStatus status =
          HealthGrpc.newBlockingStub(channel)
              .withDeadlineAfter(CALL_TIMEOUT_SECONDS, TimeUnit.SECONDS)
              .check(HealthCheckRequest.getDefaultInstance())
              .getStatus();
      if (status != ServingStatus.SERVING) {
        return new Answer(false, "not ready");
      }
      String leaderId =
          AdminGrpc.newBlockingStub(channel)
              .withDeadlineAfter(CALL_TIMEOUT_SECONDS, TimeUnit.SECONDS)
              .getCluster(GetClusterRequest.getDefaultInstance())
              .getLeaderId();
      return leaderId.isEmpty() ? new Answer(false, "no leader") : new Answer(true, leaderId);
    } catch (StatusRuntimeException e) {
      if (e.getStatus().getCode() == Status.Code.UNAUTHENTICATED) {
        return new Answer(true, "");
      }
      channel.resetConnectBackoff();
      return new Answer(false, "no answer");
    }
  }
}
