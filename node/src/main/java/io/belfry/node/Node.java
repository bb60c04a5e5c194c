package io.belfry.node;

import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import io.belfry.node.api.Api;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.dispatch.Dispatch;
import io.belfry.node.files.HardLinks;
import io.belfry.node.http.HttpPort;
import io.belfry.node.metrics.JvmMetrics;
import io.belfry.node.metrics.NodeMetrics;
import io.belfry.node.raft.Cluster;
import io.belfry.node.raft.PeerSecurity;
import io.belfry.node.raft.RaftNode;
import io.belfry.node.raft.RaftSettings;
import io.belfry.node.security.Tls;
import io.grpc.InsecureServerCredentials;
import io.grpc.ServerCredentials;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running node: its parts, wired together, and the order in which they start and stop. */
final class Node implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Node.class);

  /** What has been opened so far, in the order in which it must be closed. */
  private final Deque<AutoCloseable> parts = new ArrayDeque<>();

  private final Settings settings;
  private final NodeMetrics metrics = new NodeMetrics();
  private final Optional<Tls> tls;
  private final Dispatch dispatch;
  private final RaftNode raft;

  /**
   * Starts a node, and returns without waiting for a leader.
   *
   * @param onFatal told when the node can go on no longer; it must not close the node on that
   *     thread
   * @throws StartupException after closing whatever it had opened
   */
  Node(Settings settings, TimeSource time, Consumer<Throwable> onFatal) {
    this.settings = settings;
    try {
      InetSocketAddress clientAddress = resolve("listen.client", settings.clientListen());
      InetSocketAddress peerAddress = resolve("listen.peer", settings.peerListen());
      Optional<InetSocketAddress> httpAddress =
          settings.httpListen().map(address -> resolve("listen.http", address));
      tls = settings.security().loadTls();
      DataDirectory directory =
          own(
              DataDirectory.open(
                  settings.dataDirectory(), settings.clusterId(), settings.nodeId()));
      if (!HardLinks.areCounted(directory.root())) {
        log.warn(
            "Hard links cannot be counted in {}, so large files are deleted at once. That may make"
                + " jobs late.",
            directory.root());
      }
      RocksDbLibrary.load();
      dispatch = own(Dispatch.open(directory.state(), settings.memory(), time, metrics, onFatal));
      raft =
          own(new RaftNode(raftSettings(peerAddress, directory), dispatch, time, metrics, onFatal));
      dispatch.start(raft);
      File disk = directory.root().toFile();
      DiskReserve diskLow =
          new DiskReserve(settings.diskReserveBytes(), disk::getUsableSpace, System::nanoTime);
      Backups backups = own(new Backups(settings, directory, raft, dispatch, metrics));
      Api api =
          own(
              new Api(
                  raft,
                  raft,
                  dispatch,
                  time,
                  diskLow,
                  settings.limits(),
                  settings.security().tokens(),
                  metrics));
      // These ports come first, so that a node which cannot have them never joins the cluster.
      ServerCredentials credentials =
          tls.map(Tls::forClients).orElseGet(InsecureServerCredentials::create);
      try {
        api.listen(clientAddress, credentials, backups.services());
      } catch (IOException e) {
        throw cannotListen("clients", settings.clientListen(), e);
      }
      if (httpAddress.isPresent()) {
        registerGauges(disk);
        serveHttp(httpAddress.get(), api);
      }
      raft.start(api.peerServices());
      // A leader hands over while its ports still serve, so that no job waits for them to close.
      parts.push(raft::retire);
    } catch (IOException e) {
      close();
      throw new StartupException(String.valueOf(e.getMessage()), e);
    } catch (RuntimeException | Error e) {
      close();
      throw e;
    }
  }

  Cluster cluster() {
    return raft;
  }

  /** Has the node look at its timers again, after its clock was moved by hand. */
  void clockMoved() {
    dispatch.clockMoved();
  }

  /** Stops in good order: hands over leadership, refuses new calls, and takes a snapshot. */
  @Override
  public synchronized void close() {
    while (!parts.isEmpty()) {
      AutoCloseable part = parts.pop();
      try {
        part.close();
      } catch (Exception e) {
        log.error("Could not close {}", part.getClass().getSimpleName(), e);
      }
    }
  }

  private RaftSettings raftSettings(InetSocketAddress peerAddress, DataDirectory directory) {
    return new RaftSettings(
        settings.nodeId(),
        settings.clusterId(),
        settings.members(),
        settings.join(),
        peerAddress,
        tls.map(it -> new PeerSecurity(it.toPeers(), it.fromPeers()))
            .orElse(PeerSecurity.PLAINTEXT),
        directory.raft(),
        settings.raft());
  }

  private void serveHttp(InetSocketAddress address, Api api) throws IOException {
    List<String> names = new ArrayList<>(settings.allowedHosts());
    names.add(address.getHostString());
    tls.ifPresent(it -> names.addAll(it.hostNames()));
    settings.members().stream()
        .filter(member -> member.id().equals(settings.nodeId()))
        .forEach(self -> names.add(HostAndPort.fromString(self.clientAddress()).getHost()));
    HttpPort http =
        new HttpPort(
            new HttpPort.Options(tls, names, settings.maxQueueLabels(), settings.limits()),
            new HttpPort.Node(settings.nodeId(), raft::leaderId, raft::problem),
            api.openLocally(),
            metrics);
    // It closes last, so that the node can say that it is stopping.
    parts.addLast(http);
    try {
      http.listen(address);
    } catch (IOException e) {
      throw cannotListen("HTTP", settings.httpListen().orElseThrow(), e);
    }
  }

  private void registerGauges(File disk) {
    JvmMetrics.register(metrics);
    metrics.registerGauge("node.ready", () -> raft.problem().isEmpty() ? 1 : 0);
    metrics.registerGauge("disk.free-bytes", disk::getUsableSpace);
    metrics.registerGauge("disk.total-bytes", disk::getTotalSpace);
    metrics.registerGauge("disk.reserve-bytes", settings::diskReserveBytes);
    tls.ifPresent(it -> metrics.registerGauge("tls.expiry-ms", it.expiry()::toEpochMilli));
  }

  private <T extends AutoCloseable> T own(T part) {
    parts.push(part);
    return part;
  }

  private InetSocketAddress resolve(String key, HostAndPort address) {
    InetSocketAddress resolved = new InetSocketAddress(address.getHost(), address.getPort());
    if (resolved.isUnresolved()) {
      throw new StartupException(key + " is " + address + ", but that host is unknown");
    }
    settings.security().checkExposure(key, resolved);
    return resolved;
  }

  private static StartupException cannotListen(String forWhom, HostAndPort address, IOException e) {
    String cause = Throwables.getRootCause(e).getMessage();
    return new StartupException(
        "cannot listen for %s on %s: %s".formatted(forWhom, address, cause), e);
  }
}
