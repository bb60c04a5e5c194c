package io.belfry.cli;

import io.belfry.cli.text.Durations;
import io.belfry.cli.text.Json;
import io.belfry.cli.text.Times;
import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.JobQueue;
import io.belfry.client.QueueStatus;
import io.belfry.client.RefusedException;
import io.grpc.ManagedChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** One run of the command: the options that every subcommand takes, and the client they lead to. */
@Command(
    name = "belfry",
    description = "Schedules, consumes and inspects the jobs of a Belfry cluster.",
    synopsisSubcommandLabel = "COMMAND",
    footer = {
      "  belfry schedule orders \"close order 42\" --in 30m --id order-42",
      "  belfry consume orders",
      "  belfry schedule --help"
    })
final class Session implements AutoCloseable {
  private static final String LOCAL_CLUSTER = "127.0.0.1:7401,127.0.0.1:7402,127.0.0.1:7403";
  private static final int AFTER_A_COMMANDS_OWN = 100;

  final Shell shell;
  private @Nullable Belfry client;
  private @Nullable Login login;

  @Option(
      names = "--json",
      scope = ScopeType.INHERIT,
      order = AFTER_A_COMMANDS_OWN,
      description = "Print JSON, for scripts.")
  boolean json;

  @Option(
      names = "--servers",
      scope = ScopeType.INHERIT,
      order = AFTER_A_COMMANDS_OWN + 1,
      paramLabel = "HOST:PORT,...",
      description = "Nodes to call. Default: BELFRY_SERVERS, or else the local cluster.")
  @Nullable String servers;

  @Option(
      names = "--timeout",
      scope = ScopeType.INHERIT,
      order = AFTER_A_COMMANDS_OWN + 2,
      paramLabel = "DURATION",
      description = "How long to keep trying each call. Default: 8s.")
  Duration timeout = Duration.ofSeconds(8);

  @Option(
      names = "--ca",
      scope = ScopeType.INHERIT,
      order = AFTER_A_COMMANDS_OWN + 3,
      paramLabel = "FILE",
      description = "Use TLS, and trust this authority. Default: BELFRY_CA.")
  @Nullable Path ca;

  @Option(
      names = "--tls",
      scope = ScopeType.INHERIT,
      order = AFTER_A_COMMANDS_OWN + 4,
      description = "Use TLS, and trust the authorities that Java does.")
  boolean tls;

  @Option(
      names = "--token-file",
      scope = ScopeType.INHERIT,
      order = AFTER_A_COMMANDS_OWN + 5,
      paramLabel = "FILE",
      description = "Send the token in this file. Default: the token in BELFRY_TOKEN.")
  @Nullable Path tokenFile;

  @Option(
      names = {"-h", "--help"},
      scope = ScopeType.INHERIT,
      order = AFTER_A_COMMANDS_OWN + 6,
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Option(
      names = "--version",
      order = AFTER_A_COMMANDS_OWN + 7,
      versionHelp = true,
      description = "Show the version.")
  boolean version;

  Session(Shell shell) {
    this.shell = shell;
  }

  Belfry client() {
    if (client == null) {
      client = login().applyTo(Belfry.builder(servers())).timeout(timeout).build();
    }
    return client;
  }

  /** Opens a channel to one node, for what the client does not offer. The caller shuts it down. */
  ManagedChannel channel(String address) {
    return login().channel(address);
  }

  private synchronized Login login() {
    if (login == null) {
      login = Login.of(tls, ca, tokenFile, shell.environment());
    }
    return login;
  }

  JobQueue<byte[]> queue(String name) {
    return client().queue(name, Codec.bytes());
  }

  /** Returns a queue whose emptiness is about to be reported, so a mistyped name is not. */
  JobQueue<byte[]> existingQueue(String name) {
    JobQueue<byte[]> queue = queue(name);
    if (queue.status().isEmpty()) {
      throw Failure.noQueue(name);
    }
    return queue;
  }

  /**
   * A queue's status for a command that can do without, as a token may lack the role to read it.
   */
  static Optional<QueueStatus> statusIfAllowed(JobQueue<?> queue) {
    try {
      return queue.status();
    } catch (RefusedException e) {
      if (e.reason() != RefusedException.Reason.DENIED) {
        throw e;
      }
      return Optional.empty();
    }
  }

  private String servers() {
    String fromEnvironment = shell.environment().getOrDefault("BELFRY_SERVERS", "");
    return Objects.requireNonNullElse(
        servers, fromEnvironment.isBlank() ? LOCAL_CLUSTER : fromEnvironment);
  }

  boolean usesLocalCluster() {
    return servers().equals(LOCAL_CLUSTER);
  }

  /** Prints the result of a command in the form that was asked for. */
  void report(Json object, String sentence) {
    shell.say(json ? object.toString() : sentence);
  }

  String time(Instant time) {
    return Times.format(time, shell.zone());
  }

  /** A time, and how far off it is by this machine's clock. */
  static String timeFromNow(Instant time, ZoneId zone) {
    long seconds = Math.round(Duration.between(Instant.now(), time).toMillis() / 1000.0);
    long rounded = Math.abs(seconds) < 600 ? seconds : Math.round(seconds / 60.0) * 60;
    String distance = Durations.format(Duration.ofSeconds(Math.abs(rounded)));
    String words = seconds == 0 ? "now" : seconds > 0 ? "in " + distance : distance + " ago";
    return Times.format(time, zone) + " (" + words + ")";
  }

  @Override
  public void close() {
    if (client != null) {
      client.close();
    }
  }
}
