package io.belfry.node;

import static org.awaitility.Awaitility.await;

import io.belfry.v1.AdminGrpc;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;
import java.util.stream.Stream;

/** A lone node on a manual clock, whose cluster id a test may choose. */
final class FixtureNode implements AutoCloseable {
  private static int nextPort = new Random().nextInt(700);

  final ManagedChannel channel;
  final SchedulerGrpc.SchedulerBlockingStub scheduler;
  final AdminGrpc.AdminBlockingStub admin;
  private final ManualClock clock;
  private final Node node;

  FixtureNode(Path settingsFile, Instant start) {
    Settings settings = Settings.load(settingsFile);
    clock = new ManualClock(start);
    node = new Node(settings, clock, Throwable::printStackTrace);
    channel =
        ManagedChannelBuilder.forTarget(settings.clientListen().toString()).usePlaintext().build();
    scheduler = SchedulerGrpc.newBlockingStub(channel);
    admin = AdminGrpc.newBlockingStub(channel);
    await().atMost(Duration.ofMinutes(1)).until(() -> node.cluster().problem().isEmpty());
  }

  /** Writes a settings file beside the data directory. */
  static Path settings(Path data, String clusterId) throws IOException {
    return Files.writeString(
        data.resolveSibling(data.getFileName() + ".conf"),
        """
        cluster-id = %s
        data-dir = "%s"
        disk-reserve = 0
        listen { client = "127.0.0.1:%s", peer = "127.0.0.1:%s", http = "127.0.0.1:%s" }
        """
            .formatted(clusterId, data, freePort(), freePort(), freePort()));
  }

  /** Above the ports of other tests, and below those that outgoing connections take. */
  static synchronized int freePort() {
    while (true) {
      int port = 32_000 + nextPort++ % 700;
      try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        return socket.getLocalPort();
      } catch (IOException taken) {
        // The next may be free.
      }
    }
  }

  static void copyTree(Path from, Path to) throws IOException {
    try (Stream<Path> paths = Files.walk(from)) {
      for (Path path : paths.toList()) {
        Files.copy(path, to.resolve(from.relativize(path)));
      }
    }
  }

  void advance(Duration duration) {
    clock.advance(duration);
    node.clockMoved();
  }

  @Override
  public void close() {
    channel.shutdownNow();
    node.close();
  }
}
