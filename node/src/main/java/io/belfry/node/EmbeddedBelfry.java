package io.belfry.node;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.typesafe.config.ConfigFactory;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.raft.Cluster;
import io.grpc.netty.shaded.io.netty.util.concurrent.GlobalEventExecutor;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A real Belfry node inside this JVM: a cluster of one, on loopback. Any thread may call it.
 *
 * <pre>{@code
 * try (EmbeddedBelfry node = EmbeddedBelfry.builder().manualClock().start();
 *     Belfry belfry = Belfry.connect(node.address())) {
 *   belfry.queue("orders", Codec.text()).schedule("42", "close", Duration.ofMinutes(30));
 *   node.advance(Duration.ofMinutes(30)); // The job is due now.
 * }
 * }</pre>
 *
 * <p>If the node meets a fatal error, such as a failing disk, it logs the error through SLF4J and
 * stops serving. It never ends the JVM.
 */
public final class EmbeddedBelfry implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(EmbeddedBelfry.class);
  private static final String HOST = "127.0.0.1";
  private static final int PORT_ATTEMPTS = 5;
  private static final Duration START_TIMEOUT = Duration.ofMinutes(2);

  private final TimeSource time;
  private final @Nullable Path temporaryDirectory;
  private final String address;
  private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
  private final Node node;

  private EmbeddedBelfry(Builder builder) {
    time = builder.clockStart == null ? TimeSource.SYSTEM : new ManualClock(builder.clockStart);
    address = HOST + ":" + (builder.port == 0 ? freePort() : builder.port);
    Path directory = builder.directory == null ? createTemporaryDirectory() : builder.directory;
    temporaryDirectory = builder.directory == null ? directory : null;
    try {
      Map<String, String> settings =
          Map.of(
              "data-dir",
              directory.toAbsolutePath().toString(),
              "listen.client",
              address,
              "listen.http",
              "off");
      node =
          new Node(
              Settings.read(new SettingsReader(ConfigFactory.parseMap(settings))).alone(),
              time,
              failure::complete);
    } catch (RuntimeException | Error e) {
      deleteTemporaryDirectory();
      throw e;
    }
  }

  /**
   * Starts a node on a free port and a temporary directory, which {@link #close} deletes.
   *
   * @throws IllegalStateException if it cannot start; the message says why
   */
  public static EmbeddedBelfry start() {
    return builder().start();
  }

  /**
   * Starts a node on a free port. It keeps its jobs in the directory, and finds them there again.
   *
   * @throws IllegalStateException if it cannot start; the message says why
   */
  public static EmbeddedBelfry start(Path directory) {
    return builder().directory(directory).start();
  }

  /** For a node with a fixed port or a manual clock. */
  public static Builder builder() {
    return new Builder();
  }

  /** Where clients connect, as {@code host:port}. */
  public String address() {
    return address;
  }

  /** The time on the node's clock. */
  public Instant now() {
    return Instant.ofEpochMilli(time.wallMs());
  }

  /**
   * Moves a manual clock forwards, by the duration rounded up to a millisecond. Jobs fall due and
   * leases run out as if that much time had passed. It does not wait for consumers to handle them.
   *
   * @throws IllegalStateException if the node runs on the system's clock
   * @throws IllegalArgumentException if the duration is negative, or leads beyond the year 2199
   */
  public void advance(Duration duration) {
    if (!(time instanceof ManualClock clock)) {
      throw new IllegalStateException(
          "this node runs on the system's clock; start it with builder().manualClock()");
    }
    clock.advance(duration);
    node.clockMoved();
  }

  /**
   * Stops the node and waits for its threads, which takes a second. Closing it again is harmless.
   */
  @Override
  public synchronized void close() {
    node.close();
    deleteTemporaryDirectory();
    awaitNettyHelper();
  }

  /**
   * Netty reports an event loop's end on a thread of the whole JVM's, which lingers for a second.
   */
  private static void awaitNettyHelper() {
    try {
      GlobalEventExecutor.INSTANCE.awaitInactivity(3, TimeUnit.SECONDS);
    } catch (IllegalStateException neverStarted) {
      // There is nothing to wait for.
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void awaitLeadership() {
    Cluster cluster = node.cluster();
    CompletableFuture<@Nullable Void> leading = new CompletableFuture<>();
    Runnable check =
        () -> {
          if (cluster.leaderId().isPresent() && cluster.problem().isEmpty()) {
            leading.complete(null);
          }
        };
    cluster.onChange(check);
    check.run();
    var unused =
        failure.thenAccept(
            error -> {
              if (!leading.completeExceptionally(error)) {
                log.error("The embedded Belfry node stops after a fatal error", error);
                new Thread(node::close, "belfry-close").start();
              }
            });
    try {
      leading.get(START_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    } catch (ExecutionException e) {
      throw new StartupException(String.valueOf(requireNonNull(e.getCause()).getMessage()), e);
    } catch (TimeoutException e) {
      throw new StartupException(
          "the node is not ready after %s s: %s"
              .formatted(START_TIMEOUT.toSeconds(), cluster.problem().orElse("it does not lead")),
          e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new StartupException("interrupted while the node started", e);
    }
  }

  private static int freePort() {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    } catch (IOException e) {
      throw StartupException.cannot("find a free port", e);
    }
  }

  private static Path createTemporaryDirectory() {
    try {
      return Files.createTempDirectory("belfry-");
    } catch (IOException e) {
      throw StartupException.cannot("create a temporary directory", e);
    }
  }

  private void deleteTemporaryDirectory() {
    try {
      if (temporaryDirectory != null && Files.exists(temporaryDirectory)) {
        MoreFiles.deleteRecursively(temporaryDirectory, RecursiveDeleteOption.ALLOW_INSECURE);
      }
    } catch (IOException e) {
      log.warn("Could not delete {}", temporaryDirectory, e);
    }
  }

  /** The choices for an embedded node. */
  public static final class Builder {
    private @Nullable Path directory;
    private int port;
    private @Nullable Instant clockStart;

    private Builder() {}

    /** Keeps the jobs in this directory, and not in a temporary one. It is made if need be. */
    @CanIgnoreReturnValue
    public Builder directory(Path directory) {
      this.directory = requireNonNull(directory, "directory");
      return this;
    }

    /** Listens on this port. The default, 0, picks a free one. */
    @CanIgnoreReturnValue
    public Builder port(int port) {
      checkArgument(port >= 0 && port <= 65_535, "port is %s; it must be 0 to 65535", port);
      this.port = port;
      return this;
    }

    /** Runs on a clock that shows the present time until {@link #advance} moves it. */
    @CanIgnoreReturnValue
    public Builder manualClock() {
      return manualClock(Instant.now());
    }

    /** Runs on a clock that shows the given time until {@link #advance} moves it. */
    @CanIgnoreReturnValue
    public Builder manualClock(Instant start) {
      clockStart = requireNonNull(start, "start");
      return this;
    }

    /**
     * Starts the node, and returns once it takes jobs.
     *
     * @throws IllegalStateException if it cannot start; the message says why
     */
    public EmbeddedBelfry start() {
      EmbeddedBelfry embedded = open();
      try {
        embedded.awaitLeadership();
        return embedded;
      } catch (RuntimeException e) {
        embedded.close();
        throw e;
      }
    }

    private EmbeddedBelfry open() {
      for (int attempt = 1; ; attempt++) {
        try {
          return new EmbeddedBelfry(this);
        } catch (StartupException e) {
          // The node must know its port before it binds it, and another socket may get there first.
          boolean lostPort = port == 0 && Throwables.getRootCause(e) instanceof BindException;
          if (!lostPort || attempt == PORT_ATTEMPTS) {
            throw e;
          }
        }
      }
    }
  }
}
