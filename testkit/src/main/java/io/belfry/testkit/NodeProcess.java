package io.belfry.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.typesafe.config.ConfigUtil;
import io.belfry.v1.AdminGrpc;
import io.belfry.v1.GetClusterRequest;
import io.belfry.v1.GetClusterResponse;
import io.belfry.v1.MembershipGrpc;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One member of a {@link LocalCluster}, through all its restarts. Changes to its set-up take effect
 * when it next starts. Any thread may ask it questions; one at a time may change or signal it.
 */
public final class NodeProcess {
  private static final List<String> JVM_OPTIONS =
      List.of(
          // These JVMs are short-lived and share a few cores.
          "-XX:+UseSerialGC",
          "-XX:-UsePerfData",
          "-Xmx256m",
          "-XX:+ExitOnOutOfMemoryError",
          "-Dlogback.configurationFile=io/belfry/testkit/logback.xml");
  private static final int PROBE_TIMEOUT_SECONDS = 2;
  private static final int LOG_TAIL_LINES = 30;

  private final LocalCluster cluster;
  private final int number;
  private final int clientPort = FreePorts.take();
  private final int peerPort = FreePorts.take();
  private final int httpPort = FreePorts.take();
  private final ManagedChannel channel;

  private final List<String> jvmOptions = new ArrayList<>(JVM_OPTIONS);
  private final Map<String, String> environment = new HashMap<>();
  private final List<String> settings = new ArrayList<>();
  private final Map<NodeProcess, String> links = new HashMap<>();
  private String mainClass = "io.belfry.node.Main";
  private String advertisedAddress;
  private Path dataDirectory;

  private volatile @Nullable Process process;
  private volatile boolean paused;

  NodeProcess(LocalCluster cluster, int number) {
    this.cluster = cluster;
    this.number = number;
    advertisedAddress = address();
    dataDirectory = cluster.directory().resolve(id());
    channel = Grpc.newChannelBuilder(address(), InsecureChannelCredentials.create()).build();
  }

  /** From 1. */
  public int number() {
    return number;
  }

  /** The member id, such as {@code node-1}. */
  public String id() {
    return "node-" + number;
  }

  /** Where it listens for clients. */
  public String address() {
    return "127.0.0.1:" + clientPort;
  }

  /** Where it listens for peers. */
  public String peerAddress() {
    return "127.0.0.1:" + peerPort;
  }

  /** Where it listens for HTTP. */
  public String httpAddress() {
    return "127.0.0.1:" + httpPort;
  }

  /** Where the cluster tells clients to reach it. */
  public String advertisedAddress() {
    return advertisedAddress;
  }

  public Path dataDirectory() {
    return dataDirectory;
  }

  /** Everything that its processes have logged or printed. */
  public Path logFile() {
    return cluster.directory().resolve(id() + ".log");
  }

  /** The text of {@link #logFile()}. */
  public String log() {
    try {
      return Files.exists(logFile()) ? new String(Files.readAllBytes(logFile()), UTF_8) : "";
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs another main class, which is given {@code --config FILE} as the node's own is. */
  @CanIgnoreReturnValue
  public NodeProcess mainClass(Class<?> mainClass) {
    this.mainClass = mainClass.getName();
    return this;
  }

  /** Adds JVM options. They follow the default ones, and so override them. */
  @CanIgnoreReturnValue
  public NodeProcess jvmOptions(String... options) {
    jvmOptions.addAll(List.of(options));
    return this;
  }

  /** Sets an environment variable. */
  @CanIgnoreReturnValue
  public NodeProcess environment(String name, String value) {
    environment.put(name, value);
    return this;
  }

  /**
   * Adds lines such as {@code raft.snapshot-log-size = 1MiB}. Later lines override earlier ones.
   */
  @CanIgnoreReturnValue
  public NodeProcess settings(String... lines) {
    settings.addAll(List.of(lines));
    return this;
  }

  /** Makes this founder reach another through another address, such as a proxy's. */
  @CanIgnoreReturnValue
  public NodeProcess reachPeerAt(NodeProcess peer, String address) {
    links.put(peer, address);
    return this;
  }

  /** Has the cluster send clients to another address for this node, such as a proxy's. */
  @CanIgnoreReturnValue
  public NodeProcess advertise(String address) {
    advertisedAddress = address;
    return this;
  }

  /** Keeps the data somewhere else, which the cluster does not clean up. */
  @CanIgnoreReturnValue
  public NodeProcess dataDirectory(Path directory) {
    dataDirectory = directory.toAbsolutePath();
    return this;
  }

  /** Starts the process and waits until it answers calls, which it can do without a leader. */
  public void start() {
    launch();
    awaitAnswering();
  }

  /** Starts the process and does not wait for it. The first call makes the archive of classes. */
  public void launch() {
    launch(ClassArchive.shared());
  }

  void launch(ClassArchive classes) {
    if (isRunning()) {
      throw new IllegalStateException(id() + " is running already");
    }
    List<String> command = ChildProcesses.java();
    command.addAll(classes.jvmOptions());
    command.addAll(jvmOptions);
    command.addAll(List.of(mainClass, "--config", writeConfig().toString()));
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(Redirect.appendTo(logFile().toFile()));
    builder.environment().put("CLASSPATH", classes.classPath());
    builder.environment().remove("BELFRY_LOG_DIR");
    builder.environment().putAll(environment);
    paused = false;
    process = ChildProcesses.start(builder);
  }

  /** Waits until it answers calls. If it exits instead, fails with the end of its log. */
  public void awaitAnswering() {
    Polling.await(id() + " to answer", () -> requireRunning().view(), this::logTail);
  }

  /** Waits until {@link #isReady()}. If it exits instead, fails with the end of its log. */
  public void awaitReady() {
    Polling.await(
        id() + " to be ready",
        () -> Optional.of(requireRunning()).filter(NodeProcess::isReady),
        cluster::logTails);
  }

  /** Sends SIGKILL, if it runs, and waits for it to be gone. */
  public void kill() {
    sendKill();
    if (process != null) {
      awaitExit();
    }
  }

  /** Sends SIGTERM, and waits for the exit code. */
  @CanIgnoreReturnValue
  public int stop() {
    started().destroy();
    if (isPaused()) {
      resume();
    }
    return awaitExit();
  }

  /** Stops it in good order if it runs, and starts it again. */
  public void restart() {
    if (isRunning()) {
      stop();
    }
    start();
  }

  /** Freezes it with SIGSTOP. */
  public void pause() {
    ChildProcesses.signal(started().toHandle(), "STOP");
    paused = true;
  }

  /** Thaws it with SIGCONT. */
  public void resume() {
    ChildProcesses.signal(started().toHandle(), "CONT");
    paused = false;
  }

  /** Waits for the latest process to end, and returns its exit code. */
  @CanIgnoreReturnValue
  public int awaitExit() {
    return ChildProcesses.awaitExit(started());
  }

  /** Deletes the data directory. The node must be down. */
  public void wipe() {
    if (isRunning()) {
      throw new IllegalStateException(id() + " is running");
    }
    LocalCluster.deleteTree(dataDirectory);
  }

  /** Whether its process exists, paused or not. */
  public boolean isRunning() {
    Process current = process;
    return current != null && current.isAlive();
  }

  public boolean isPaused() {
    return paused && isRunning();
  }

  /** The id of the latest process. */
  public long pid() {
    return started().pid();
  }

  /** A channel with gRPC's default settings, straight to {@link #address()}. */
  public ManagedChannel channel() {
    return channel;
  }

  /** A bare stub on {@link #channel()}, with no deadline. */
  public SchedulerGrpc.SchedulerBlockingStub scheduler() {
    return SchedulerGrpc.newBlockingStub(channel);
  }

  /** A bare stub on {@link #channel()}, with no deadline. */
  public AdminGrpc.AdminBlockingStub admin() {
    return AdminGrpc.newBlockingStub(channel);
  }

  /** A bare stub on {@link #channel()}, with no deadline. */
  public MembershipGrpc.MembershipBlockingStub membership() {
    return MembershipGrpc.newBlockingStub(channel);
  }

  /** Its answer to {@code GetCluster}, or empty if it is down, paused or silent. */
  public Optional<GetClusterResponse> view() {
    if (!isRunning() || paused) {
      return Optional.empty();
    }
    try {
      return Optional.of(
          admin()
              .withDeadlineAfter(PROBE_TIMEOUT_SECONDS, SECONDS)
              .getCluster(GetClusterRequest.getDefaultInstance()));
    } catch (StatusRuntimeException e) {
      channel.resetConnectBackoff();
      return Optional.empty();
    }
  }

  /** Whether its health service says that it serves: it votes, and knows a leader. */
  public boolean isReady() {
    return serves(channel);
  }

  static boolean serves(ManagedChannel channel) {
    try {
      return HealthGrpc.newBlockingStub(channel)
              .withDeadlineAfter(PROBE_TIMEOUT_SECONDS, SECONDS)
              .check(HealthCheckRequest.getDefaultInstance())
              .getStatus()
          == ServingStatus.SERVING;
    } catch (StatusRuntimeException e) {
      channel.resetConnectBackoff();
      return false;
    }
  }

  @Override
  public String toString() {
    return id();
  }

  void sendKill() {
    Process current = process;
    if (current != null) {
      current.destroyForcibly();
    }
  }

  String logTail() {
    List<String> lines = log().lines().toList();
    return "--- "
        + logFile()
        + "\n"
        + String.join(
            "\n", lines.subList(Math.max(0, lines.size() - LOG_TAIL_LINES), lines.size()));
  }

  private Process started() {
    Process current = process;
    if (current == null) {
      throw new IllegalStateException(id() + " was never started");
    }
    return current;
  }

  private NodeProcess requireRunning() {
    if (!isRunning()) {
      throw new IllegalStateException(
          id() + " exited with code " + started().exitValue() + "\n" + logTail());
    }
    return this;
  }

  private Path writeConfig() {
    String config =
        """
        node-id = %s
        cluster-id = %s
        data-dir = %s
        listen { client = "%s", peer = "%s", http = "%s" }
        members = [
        %s
        ]
        %s
        """
            .formatted(
                id(),
                ConfigUtil.quoteString(cluster.id()),
                ConfigUtil.quoteString(dataDirectory.toString()),
                address(),
                peerAddress(),
                httpAddress(),
                cluster.knownTo(this).stream().map(this::memberLine).collect(joining("\n")),
                String.join("\n", settings));
    try {
      return Files.writeString(cluster.directory().resolve(id() + ".conf"), config);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String memberLine(NodeProcess member) {
    return "  { id = %s, peer-address = \"%s\", client-address = \"%s\" }"
        .formatted(
            member.id(),
            links.getOrDefault(member, member.peerAddress()),
            member.advertisedAddress);
  }
}
