package io.belfry.bench.driver;

import io.belfry.testkit.FreePorts;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Three RabbitMQ nodes, with a port mapper and a home directory of their own. */
final class RabbitCluster extends Deployment {
  /** The defaults hold dead-lettering and publishing to a few dozen messages at a time. */
  private static final String TUNING =
      "[{rabbit, [{dead_letter_worker_consumer_prefetch, 2000}, {quorum_commands_soft_limit, 1000}]}].";

  private static final int SPARE_PORTS = 20;

  private final int port = FreePorts.take();

  RabbitCluster(Site site) throws IOException {
    int firstSpare = FreePorts.takeRange(SPARE_PORTS);
    Map<String, String> shared =
        Map.of(
            "HOME", site.directory().toString(),
            "ERL_EPMD_ADDRESS", HOST,
            "ERL_EPMD_PORT", Integer.toString(FreePorts.take()),
            "ERL_AFLAGS",
                "-kernel inet_dist_use_interface {127,0,0,1} inet_dist_listen_min %s inet_dist_listen_max %s"
                    .formatted(firstSpare, firstSpare + SPARE_PORTS - 1));
    addServer(site, "epmd").builder.command("epmd").environment().putAll(shared);
    for (int n = 1; n <= 3; n++) {
      Server node = addServer(site, "rabbit-" + n);
      node.builder.command("rabbitmq-server").environment().putAll(shared);
      configure(node, "rabbit" + n + "@localhost", n == 1 ? port : FreePorts.take());
    }
  }

  private static void configure(Server node, String name, int clientPort) throws IOException {
    int peerPort = FreePorts.take();
    Path settings =
        Files.write(
            node.directory.resolve("rabbitmq.conf"),
            List.of(
                "listeners.tcp.1 = " + HOST + ":" + clientPort,
                "distribution.listener.interface = " + HOST,
                "distribution.listener.port_range.min = " + peerPort,
                "distribution.listener.port_range.max = " + peerPort,
                "cluster_formation.peer_discovery_backend = classic_config",
                "cluster_formation.classic_config.nodes.1 = rabbit1@localhost"));
    Path tuning = Files.writeString(node.directory.resolve("advanced.config"), TUNING);
    Map<String, String> environment = node.builder.environment();
    environment.put("RABBITMQ_NODENAME", name);
    // Naming the node here skips a probe at start-up that would listen on every interface.
    environment.put("RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS", "-sname " + name);
    environment.put("RABBITMQ_DIST_PORT", Integer.toString(peerPort));
    environment.put("RABBITMQ_CONFIG_FILE", settings.toString());
    environment.put("RABBITMQ_ADVANCED_CONFIG_FILE", tuning.toString());
    environment.put("RABBITMQ_ENABLED_PLUGINS_FILE", node.directory.resolve("plugins").toString());
    environment.put("RABBITMQ_MNESIA_BASE", node.data.toString());
    environment.put("RABBITMQ_LOGS", "-");
  }

  @Override
  public void start() throws InterruptedException {
    servers.get(0).launch();
    for (Server node : nodes()) {
      node.launch();
      awaitReady(
          node,
          () ->
              Files.readString(node.log, StandardCharsets.ISO_8859_1)
                  .contains("Server startup complete"));
      node.bindChildren();
    }
  }

  @Override
  public List<Server> nodes() {
    return List.copyOf(servers).subList(1, servers.size());
  }

  @Override
  Driver connect() throws IOException {
    return own(new RabbitDriver(port));
  }
}
