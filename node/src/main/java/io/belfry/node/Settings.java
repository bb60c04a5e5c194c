package io.belfry.node;

import com.google.common.net.HostAndPort;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigParseOptions;
import com.typesafe.config.ConfigSyntax;
import io.belfry.node.api.Api;
import io.belfry.node.dispatch.Dispatch;
import io.belfry.node.raft.Member;
import io.belfry.node.raft.RaftSettings.Tuning;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A node's checked settings. {@code conf/belfry.conf} explains them, and repeats the defaults. */
record Settings(
    String nodeId,
    String clusterId,
    Path dataDirectory,
    HostAndPort clientListen,
    HostAndPort peerListen,
    Optional<HostAndPort> httpListen,
    List<Member> members,
    boolean join,
    long diskReserveBytes,
    Tuning raft,
    Dispatch.Budget memory,
    Api.Budget limits,
    SecuritySettings security,
    List<String> allowedHosts,
    int maxQueueLabels) {

  private static final long KIB = 1024;
  private static final long MIB = 1024 * KIB;

  /** Reads a HOCON file, or throws a {@link StartupException}. */
  static Settings load(Path file) {
    if (!Files.exists(file) || Files.isDirectory(file)) {
      throw new StartupException("there is no settings file " + file);
    }
    ConfigParseOptions options =
        ConfigParseOptions.defaults().setSyntax(ConfigSyntax.CONF).setAllowMissing(false);
    try {
      return read(new SettingsReader(ConfigFactory.parseFile(file.toFile(), options).resolve()));
    } catch (ConfigException e) {
      throw new StartupException(String.valueOf(e.getMessage()), e);
    }
  }

  static Settings read(SettingsReader reader) {
    String nodeId = reader.id("node-id", "node-1");
    HostAndPort client = reader.address("listen.client", "127.0.0.1:7401");
    HostAndPort peer = reader.address("listen.peer", "127.0.0.1:7411");
    Settings settings =
        new Settings(
            nodeId,
            reader.id("cluster-id", "belfry"),
            reader.path("data-dir", "data/node-1"),
            client,
            peer,
            reader.text("listen.http").equals("off")
                ? Optional.empty()
                : Optional.of(reader.address("listen.http", "127.0.0.1:7421")),
            reader.has("members")
                ? readMembers(reader)
                : List.of(new Member(nodeId, client.toString(), peer.toString())),
            reader.flag("join"),
            reader.bytes("disk-reserve", 256 * MIB, 0),
            readRaft(reader),
            new Dispatch.Budget(
                reader.bytes("memory.write-cache", 72 * MIB, 64 * KIB),
                reader.bytes("memory.rocksdb", 56 * MIB, 8 * MIB),
                reader.count("memory.max-timers", 250_000, 100, Integer.MAX_VALUE)),
            readLimits(reader),
            SecuritySettings.read(reader),
            reader.words(
                "http.allowed-hosts", "[A-Za-z0-9._-]+", "a list of host names without ports"),
            reader.count("metrics.max-queues", 100, 1, 1000));
    reader.refuseUnknownKeys();
    List<String> ids = settings.members.stream().map(Member::id).toList();
    if (!ids.contains(nodeId)) {
      throw reader.error("node-id", "is " + nodeId + "; it must be one of the members " + ids);
    }
    return settings;
  }

  private static List<Member> readMembers(SettingsReader reader) {
    List<Member> members = new ArrayList<>();
    for (SettingsReader entry : reader.objects("members")) {
      Member member =
          new Member(
              entry.id("id"),
              entry.address("client-address").toString(),
              entry.address("peer-address").toString());
      entry.refuseUnknownKeys();
      for (Member other : members) {
        if (other.id().equals(member.id())) {
          throw entry.error("id", member.id() + " is listed twice");
        }
        if (other.peerAddress().equals(member.peerAddress())) {
          throw entry.error("peer-address", member.peerAddress() + " is " + other.id() + "'s too");
        }
      }
      members.add(member);
    }
    return List.copyOf(members);
  }

  /** For a node that will never have peers: port 0 keeps its peer port shut. */
  Settings alone() {
    return new Settings(
        nodeId,
        clusterId,
        dataDirectory,
        clientListen,
        HostAndPort.fromParts(peerListen.getHost(), 0),
        httpListen,
        members,
        join,
        diskReserveBytes,
        raft,
        memory,
        limits,
        security,
        allowedHosts,
        maxQueueLabels);
  }

  private static Api.Budget readLimits(SettingsReader reader) {
    Api.Budget defaults = Api.Budget.DEFAULT;
    return new Api.Budget(
        reader.count("limits.max-connections", defaults.maxConnections(), 1, 1_000_000),
        reader.count("limits.max-waiting-polls", defaults.maxWaitingPolls(), 1, 1_000_000),
        reader.bytes("limits.max-bytes-in-flight", defaults.maxBytesInFlight(), 8 * MIB));
  }

  private static Tuning readRaft(SettingsReader reader) {
    Tuning defaults = Tuning.DEFAULT;
    return new Tuning(
        reader.duration(
            "raft.election-timeout",
            defaults.electionTimeout(),
            Duration.ofMillis(100),
            Duration.ofMinutes(1)),
        reader.duration(
            "max-clock-skew", defaults.maxClockSkew(), Duration.ofMillis(10), Duration.ofHours(1)),
        reader.bytes("raft.snapshot-log-size", defaults.snapshotBytes(), KIB),
        reader.duration(
            "raft.snapshot-interval",
            defaults.snapshotInterval(),
            Duration.ofSeconds(1),
            Duration.ofDays(1)),
        defaults.inboxCommands(),
        defaults.inboxBytes());
  }
}
