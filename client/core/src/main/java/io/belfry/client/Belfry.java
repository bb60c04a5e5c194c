package io.belfry.client;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * A connection to a Belfry cluster. It is safe for any number of threads: make one and share it.
 *
 * <pre>{@code
 * try (Belfry belfry = Belfry.connect("localhost:7401,localhost:7402,localhost:7403")) {
 *   JobQueue<Order> unpaid = belfry.queue("unpaid-orders", Codec.json(Order.class));
 *   unpaid.schedule(order.id(), order, Duration.ofMinutes(30));
 *   Worker worker = unpaid.consume(job -> shop.close(job.payload()));
 * }
 * }</pre>
 *
 * <p>The client finds the leader and repeats a call through a failover until its {@linkplain
 * Builder#timeout time-out}, without ever making it take effect twice. A call that fails ends in a
 * {@link RefusedException} if nothing changed, and in an {@link OutcomeUnknownException} if it may
 * have taken effect.
 */
public interface Belfry extends AutoCloseable {
  /**
   * Makes a client with the default settings. It returns at once and connects in the background, so
   * an application can start while the cluster is down.
   *
   * @param servers {@code host:port} of one or more nodes, separated by commas
   * @throws IllegalArgumentException if an address is malformed
   */
  static Belfry connect(String servers) {
    return builder(servers).build();
  }

  /** Starts on a client with other settings than those of {@link #connect}. */
  static Builder builder(String servers) {
    return new Builder(servers);
  }

  /**
   * Returns a view of a queue. This is cheap and makes no call: the cluster creates a queue on its
   * first use.
   *
   * @throws RefusedException unless the name is 1 to 255 bytes without control characters
   */
  <T> JobQueue<T> queue(String name, Codec<T> codec);

  /** Lists the queues with their settings and counts, fetching pages as the stream is read. */
  Stream<QueueStatus> queues();

  /** Returns one node's view of the cluster. It works without a leader. */
  ClusterStatus cluster();

  /** See {@link #cluster}. A health check can give up on the future early. */
  CompletableFuture<ClusterStatus> clusterAsync();

  /**
   * Closes this client's workers, lets the writes already made finish or time out, and ends the
   * client's threads. Later calls are refused.
   */
  @Override
  void close();

  /** The settings of a client. Not safe for several threads. */
  final class Builder {
    private final List<String> servers;
    private Duration timeout = Duration.ofSeconds(30);
    private int maxPendingCalls = 50_000;
    private long maxPendingBytes = 64L << 20;
    private Credentials credentials = Credentials.NONE;

    private Builder(String servers) {
      this.servers = Addresses.parse(servers);
    }

    /**
     * Sets how long a call may take, retries included: 30 seconds by default. The wait of a receive
     * comes on top. The most is four minutes, as the cluster recognises a retry for five.
     */
    public Builder timeout(Duration timeout) {
      if (timeout.compareTo(Duration.ofMillis(1)) < 0
          || timeout.compareTo(Duration.ofMinutes(4)) > 0) {
        throw new IllegalArgumentException(
            "timeout is " + timeout + "; it must be 1 ms to 4 minutes");
      }
      this.timeout = timeout;
      return this;
    }

    /**
     * Bounds the calls that have been made but not answered: 50,000 by default. At the bound a
     * further call, even an asynchronous one, first waits for room, and is refused if none comes
     * within the time-out. Calls on leases have as much room of their own.
     */
    public Builder maxPendingCalls(int calls) {
      if (calls < 1) {
        throw new IllegalArgumentException(
            "maxPendingCalls is " + calls + "; it must be at least 1");
      }
      this.maxPendingCalls = calls;
      return this;
    }

    /** Bounds the size of the same calls as {@link #maxPendingCalls}: 64 MiB by default. */
    public Builder maxPendingBytes(long bytes) {
      if (bytes < 1) {
        throw new IllegalArgumentException(
            "maxPendingBytes is " + bytes + "; it must be at least 1");
      }
      this.maxPendingBytes = bytes;
      return this;
    }

    /** Connects with TLS, and trusts the authorities that the JVM trusts. */
    public Builder tls() {
      credentials = credentials.withTls(null);
      return this;
    }

    /**
     * Connects with TLS, and trusts only the authorities in a PEM file, such as the {@code ca.pem}
     * of {@code belfry certs}.
     *
     * @throws IllegalArgumentException if the file cannot be read or holds no certificate
     */
    public Builder tls(Path caFile) {
      credentials = credentials.withTls(caFile);
      return this;
    }

    /**
     * Sends a bearer token with every call. Beyond loopback, use it with {@link #tls}.
     *
     * @throws IllegalArgumentException if it is empty, or is not printable ASCII
     */
    public Builder token(String token) {
      credentials = credentials.withToken(token);
      return this;
    }

    /** Makes the client, which connects in the background. */
    public Belfry build() {
      return new Client(
          new Connection(servers, credentials, timeout, maxPendingCalls, maxPendingBytes));
    }
  }
}
