package io.belfry.node.raft;

import static java.util.Objects.requireNonNull;

import com.alipay.sofa.jraft.ReplicatorGroup;
import com.alipay.sofa.jraft.error.InvokeTimeoutException;
import com.alipay.sofa.jraft.error.RemotingException;
import com.alipay.sofa.jraft.option.NodeOptions;
import com.alipay.sofa.jraft.option.RpcOptions;
import com.alipay.sofa.jraft.rpc.InvokeCallback;
import com.alipay.sofa.jraft.rpc.InvokeContext;
import com.alipay.sofa.jraft.rpc.RaftRpcFactory;
import com.alipay.sofa.jraft.rpc.RpcClient;
import com.alipay.sofa.jraft.rpc.RpcRequests.AppendEntriesRequest;
import com.alipay.sofa.jraft.rpc.RpcRequests.AppendEntriesResponse;
import com.alipay.sofa.jraft.rpc.RpcServer;
import com.alipay.sofa.jraft.util.Endpoint;
import com.alipay.sofa.jraft.util.SPI;
import com.google.protobuf.Message;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** Has JRaft send through a node's own links. It is public only so that JRaft can load it. */
@SPI(priority = 1)
public final class JraftRpcFactory implements RaftRpcFactory {
  /** What is appended in this time is usually still among the {@link RecentEntries}. */
  private static final long PROMPT_NANOS = 20_000_000;

  /** Sends without blocking. */
  interface Sender {
    CompletableFuture<Message> send(String memberId, Message request, long timeoutMs);
  }

  /** JRaft has one factory for the JVM, so each node's sender travels in its options. */
  static final class Options extends NodeOptions {
    private final Sender sender;
    private final IntSupplier catchUpMargin;

    Options(Sender sender, IntSupplier catchUpMargin) {
      this.sender = sender;
      this.catchUpMargin = catchUpMargin;
    }

    @Override
    public int getCatchupMargin() {
      return catchUpMargin.getAsInt();
    }

    /**
     * A leader steps down when no majority has answered what it sent within this time. No read
     * relies on that, so it can be long enough to ride out a busy follower.
     */
    @Override
    public int getLeaderLeaseTimeoutMs() {
      return 2 * getElectionTimeoutMs();
    }
  }

  @Override
  public void registerProtobufSerializer(String className, Object... args) {}

  @Override
  public RpcClient createRpcClient(ConfigHelper<RpcClient> helper) {
    return new Client();
  }

  @Override
  public RpcServer createRpcServer(Endpoint endpoint, ConfigHelper<RpcServer> helper) {
    throw new UnsupportedOperationException("the peer server calls its node directly");
  }

  /**
   * Whether a member that was level has promptly stored new entries. JRaft then only counts them
   * and sends the newest, from memory, so the network thread can do it and the commit is quicker.
   */
  static boolean isRoutine(Object request, @Nullable Message answer, long tookNanos) {
    return tookNanos < PROMPT_NANOS
        && request instanceof AppendEntriesRequest append
        && append.getEntriesCount() > 0
        && append.getPrevLogIndex() + append.getEntriesCount() >= append.getCommittedIndex()
        && answer instanceof AppendEntriesResponse stored
        && stored.getSuccess();
  }

  private static final class Client implements RpcClient {
    private volatile @Nullable Options options;

    @Override
    public boolean init(RpcOptions options) {
      this.options = (Options) options;
      return true;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // It fails only once JRaft has shut down.
    public void invokeAsync(
        Endpoint endpoint,
        Object request,
        InvokeContext context,
        InvokeCallback callback,
        long timeoutMs) {
      Options node = requireNonNull(options);
      // JRaft gives a heartbeat only half an election time-out, and a later answer would not count.
      long patienceMs = Math.max(timeoutMs, node.getLeaderLeaseTimeoutMs());
      long sentNanos = System.nanoTime();
      AtomicBoolean sending = new AtomicBoolean(true);
      node.sender
          .send(Jraft.memberId(endpoint), (Message) request, patienceMs)
          .whenComplete(
              (answer, error) -> {
                Throwable failure =
                    error instanceof TimeoutException ? new InvokeTimeoutException(error) : error;
                // The sender holds the replicator's re-entrant lock, and has yet to note the
                // request as on its way.
                if (!sending.get() && isRoutine(request, answer, System.nanoTime() - sentNanos)) {
                  callback.complete(answer, null);
                } else {
                  callback.executor().execute(() -> callback.complete(answer, failure));
                }
              });
      sending.set(false);
    }

    @Override
    public Object invokeSync(
        Endpoint endpoint, Object request, InvokeContext context, long timeoutMs)
        throws RemotingException {
      throw new RemotingException("no call to a member may block");
    }

    /**
     * Every member counts as connected. Otherwise JRaft would ping it while holding the node's
     * lock, and start no replicator for it. A request on a link that is down fails at once instead,
     * and the replicator tries again on the next beat.
     */
    @Override
    public boolean checkConnection(Endpoint endpoint) {
      return true;
    }

    @Override
    public boolean checkConnection(Endpoint endpoint, boolean createIfAbsent) {
      return true;
    }

    @Override
    public void closeConnection(Endpoint endpoint) {}

    @Override
    public void registerConnectEventListener(ReplicatorGroup replicators) {}

    @Override
    public void shutdown() {}
  }
}
