package io.belfry.bench.driver;

import io.belfry.testkit.FreePorts;
import java.io.IOException;
import java.util.List;
import redis.clients.jedis.Jedis;

/** A Redis primary, with two replicas if each write is to be synced on a majority. */
final class RedisServers extends Deployment {
  enum Setup {
    SYNCED,
    SINGLE,
    REDISSON
  }

  private final Setup setup;
  private final int port = FreePorts.take();

  RedisServers(Site site, Setup setup) throws IOException {
    this.setup = setup;
    for (int n = 1; n <= (setup == Setup.SYNCED ? 3 : 1); n++) {
      List<String> command = addServer(site, "redis-" + n).builder.command();
      command.addAll(List.of("redis-server", "--bind", HOST, "--dir", "data", "--save", ""));
      command.addAll(List.of("--port", Integer.toString(n == 1 ? port : FreePorts.take())));
      command.addAll(List.of("--appendonly", "yes", "--auto-aof-rewrite-min-size", "1gb"));
      command.addAll(List.of("--appendfsync", setup == Setup.SYNCED ? "always" : "everysec"));
      command.addAll(List.of("--repl-diskless-sync-delay", "0"));
      if (n > 1) {
        command.addAll(List.of("--replicaof", HOST, Integer.toString(port)));
      }
    }
  }

  @Override
  public void start() throws InterruptedException {
    servers.forEach(Server::launch);
    awaitReady(servers.get(0), this::allStoreAWrite);
  }

  @Override
  Driver connect() {
    return setup == Setup.REDISSON
        ? own(new RedissonDriver(port))
        : own(new RedisDriver(port, /* synced= */ setup == Setup.SYNCED));
  }

  private boolean allStoreAWrite() {
    int replicas = servers.size() - 1;
    try (Jedis redis = new Jedis(HOST, port)) {
      redis.incr("starts");
      return redis.waitReplicas(replicas, 200) == replicas
          && redis.waitAOF(0, replicas, 200).getValue() == replicas;
    }
  }
}
