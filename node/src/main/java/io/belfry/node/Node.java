package io.belfry.node;

import com.codahale.metrics.MetricRegistry;
import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import io.belfry.node.api.Api;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.dispatch.Dispatch;
import io.belfry.node.raft.Cluster;
import io.belfry.node.raft.PeerSecurity;
import io.belfry.node.raft.RaftNode;
import io.belfry.node.raft.RaftSettings;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running node: its parts, wired together, and the order in which they start and stop. */
final class Node implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Node.class);

  /** What has been opened so far, in the order in which it must be closed. */
  private final Deque<AutoCloseable> parts = new ArrayDeque<>();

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
    try {
      InetSocketAddress clientAddress = resolve("listen.client", settings.clientListen());
      InetSocketAddress peerAddress = resolve("listen.peer", settings.peerListen());
      DataDirectory directory =
          own(
              DataDirectory.open(
                  settings.dataDirectory(), settings.clusterId(), settings.nodeId()));
      RocksDbLibrary.load();
      MetricRegistry metrics = new MetricRegistry();
      dispatch = own(Dispatch.open(directory.state(), settings.memory(), time, metrics, onFatal));
      RaftSettings raftSettings =
          new RaftSettings(
              settings.nodeId(),
              settings.clusterId(),
              settings.members(),
              settings.join(),
              peerAddress,
              PeerSecurity.PLAINTEXT,
              directory.raft(),
              settings.raft());
      raft = own(new RaftNode(raftSettings, dispatch, time, metrics, onFatal));
      dispatch.start(raft);
      DiskReserve diskLow =
          new DiskReserve(
              settings.diskReserveBytes(),
              directory.root().toFile()::getUsableSpace,
              System::nanoTime);
      Backups backups = own(new Backups(settings, directory, raft, dispatch, metrics));
      Api api = own(new Api(raft, raft, dispatch, time, diskLow, Api.Budget.DEFAULT, metrics));
      // The client port comes first, so that a node which cannot have it never joins the cluster.
      try {
        api.listen(clientAddress, backups.services());
      } catch (IOException e) {
        throw new StartupException(
            "cannot listen for clients on %s: %s"
                .formatted(settings.clientListen(), Throwables.getRootCause(e).getMessage()),
            e);
      }
      raft.start(api.peerServices());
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

  /** Stops in good order: refuses new calls, hands over leadership, and takes a snapshot. */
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

  private <T extends AutoCloseable> T own(T part) {
    parts.push(part);
    return part;
  }

  private static InetSocketAddress resolve(String key, HostAndPort address) {
    InetSocketAddress resolved = new InetSocketAddress(address.getHost(), address.getPort());
    if (resolved.isUnresolved()) {
      throw new StartupException(key + " is " + address + ", but that host is unknown");
    }
    return resolved;
  }
}
