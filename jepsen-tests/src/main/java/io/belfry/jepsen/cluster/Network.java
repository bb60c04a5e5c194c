package io.belfry.jepsen.cluster;

import static eu.rekawek.toxiproxy.model.ToxicDirection.DOWNSTREAM;
import static eu.rekawek.toxiproxy.model.ToxicDirection.UPSTREAM;

import eu.rekawek.toxiproxy.Proxy;
import eu.rekawek.toxiproxy.ToxiproxyClient;
import eu.rekawek.toxiproxy.model.Toxic;
import eu.rekawek.toxiproxy.model.ToxicDirection;
import eu.rekawek.toxiproxy.model.ToxicList;
import io.belfry.testkit.ChildProcesses;
import io.belfry.testkit.FreePorts;
import io.belfry.testkit.NodeProcess;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A Toxiproxy server with a proxy for each directed link between nodes, and each client link. */
public final class Network implements AutoCloseable {
  private static final String LOOPBACK = "127.0.0.1";
  private static final int START_TRIES = 600;

  /** The bytes that go one way through one proxy. */
  public record Flow(Proxy proxy, ToxicDirection direction) {}

  /** Something that can be done to a flow. */
  public interface Harm {
    /** Drops all bytes in silence. Connections that lost any are closed when it ends. */
    Harm DROP = (toxics, name, direction) -> toxics.timeout(name, direction, 0);

    Harm RESET = (toxics, name, direction) -> toxics.resetPeer(name, direction, 0);

    static Harm delay(long latencyMs, long jitterMs) {
      return (toxics, name, direction) ->
          toxics.latency(name, direction, latencyMs).setJitter(jitterMs);
    }

    static Harm throttle(long kilobytesPerSecond) {
      return (toxics, name, direction) -> toxics.bandwidth(name, direction, kilobytesPerSecond);
    }

    Toxic add(ToxicList toxics, String name, ToxicDirection direction) throws IOException;
  }

  private final Process server;
  private final ToxiproxyClient client;
  private final Map<List<NodeProcess>, Proxy> peerLinks = new HashMap<>();
  private final List<Proxy> clientLinks = new ArrayList<>();
  private int toxicCount;

  Network(Path log, long seed) throws IOException, InterruptedException {
    int port = FreePorts.take();
    ProcessBuilder builder =
        new ProcessBuilder(
                ToxiproxyBinary.standard().provide().toString(),
                "-host=" + LOOPBACK,
                "-port=" + port,
                "-seed=" + seed)
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    builder.environment().put("LOG_LEVEL", "fatal");
    server = ChildProcesses.start(builder);
    client = new ToxiproxyClient(LOOPBACK, port);
  }

  /** Routes all traffic to and among the nodes through proxies. They must not have started. */
  void connect(List<NodeProcess> nodes) throws IOException, InterruptedException {
    awaitServer();
    for (NodeProcess to : nodes) {
      Proxy clientLink = proxy("clients-to-" + to, to.address());
      clientLinks.add(clientLink);
      to.advertise(clientLink.getListen());
      for (NodeProcess from : nodes) {
        if (!from.equals(to)) {
          Proxy link = proxy(from + "-to-" + to, to.peerAddress());
          peerLinks.put(List.of(from, to), link);
          from.reachPeerAt(to, link.getListen());
        }
      }
    }
  }

  /** All that some nodes send to others: their requests, and their replies to the others'. */
  public List<Flow> from(List<NodeProcess> senders, List<NodeProcess> receivers) {
    List<Flow> flows = new ArrayList<>();
    for (NodeProcess sender : senders) {
      for (NodeProcess receiver : receivers) {
        if (!sender.equals(receiver)) {
          flows.add(new Flow(link(sender, receiver), UPSTREAM));
          flows.add(new Flow(link(receiver, sender), DOWNSTREAM));
        }
      }
    }
    return flows;
  }

  public List<Flow> between(List<NodeProcess> some, List<NodeProcess> others) {
    List<Flow> flows = from(some, others);
    flows.addAll(from(others, some));
    return flows;
  }

  public List<Flow> repliesToClients() {
    return clientLinks.stream().map(link -> new Flow(link, DOWNSTREAM)).toList();
  }

  /** Harms the flows until the result is closed. Closing it again does nothing. */
  public Closeable harm(List<Flow> flows, Harm harm) throws IOException {
    List<Toxic> toxics = new ArrayList<>();
    for (Flow flow : flows) {
      toxics.add(harm.add(flow.proxy().toxics(), "toxic-" + ++toxicCount, flow.direction()));
    }
    return () -> {
      while (!toxics.isEmpty()) {
        toxics.remove(0).remove();
      }
    };
  }

  @Override
  public void close() {
    server.destroyForcibly();
  }

  private Proxy link(NodeProcess from, NodeProcess to) {
    return Objects.requireNonNull(peerLinks.get(List.of(from, to)));
  }

  private Proxy proxy(String name, String upstream) throws IOException {
    return client.createProxy(name, LOOPBACK + ":" + FreePorts.take(), upstream);
  }

  private void awaitServer() throws IOException, InterruptedException {
    for (int tries = 1; ; tries++) {
      try {
        client.version();
        return;
      } catch (IOException e) {
        if (tries == START_TRIES || !server.isAlive()) {
          throw new IOException("Toxiproxy did not start; see toxiproxy.log", e);
        }
        Thread.sleep(50);
      }
    }
  }
}
