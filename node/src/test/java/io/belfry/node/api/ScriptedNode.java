package io.belfry.node.api;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.InetAddresses;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.dispatch.Poll;
import io.belfry.node.dispatch.Queues;
import io.belfry.node.metrics.NodeMetrics;
import io.belfry.node.model.Command;
import io.belfry.node.model.EncodedDeliveries;
import io.belfry.node.model.JobPage;
import io.belfry.node.model.JobQuery;
import io.belfry.node.model.Reply;
import io.belfry.node.raft.Cluster;
import io.belfry.node.raft.Consensus;
import io.belfry.node.raft.ConsensusException;
import io.belfry.node.security.Tokens;
import io.belfry.v1.GetClusterResponse;
import io.belfry.v1.Job;
import io.belfry.v1.Queue;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.Channel;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;

/**
 * The real API on real ports, over layers that a test answers by hand, so that it can bring about
 * each order of events that a real cluster gives only by chance.
 */
final class ScriptedNode implements Consensus, Cluster, Queues, AutoCloseable {
  /** Something that the API asked of the layers below. */
  record Asked<Q, R>(Q question, CompletableFuture<R> answer) {
    void fail(ConsensusException.Reason reason) {
      answer.completeExceptionally(new ConsensusException(reason, "scripted " + reason));
    }
  }

  final BlockingQueue<Asked<Command, Reply>> proposals = new LinkedBlockingQueue<>();
  final BlockingQueue<Asked<Poll, EncodedDeliveries>> polls = new LinkedBlockingQueue<>();
  final BlockingQueue<Asked<String, Optional<Job>>> reads = new LinkedBlockingQueue<>();
  final NodeMetrics metrics = new NodeMetrics();
  final Api api;
  final Server peerPort;
  final int port;
  final ManagedChannel channel;
  volatile boolean diskLow;
  volatile boolean catchingUp;
  volatile BooleanSupplier consumersKeepUp;

  private final String id;
  private final Map<String, ManagedChannel> peers = new ConcurrentHashMap<>();
  private volatile Optional<String> leader = Optional.empty();
  private volatile Runnable listener;

  ScriptedNode(String id, Api.Budget budget) throws IOException {
    this.id = id;
    InetSocketAddress anyPort = new InetSocketAddress(InetAddresses.forString("127.0.0.1"), 0);
    api = new Api(this, this, this, TimeSource.SYSTEM, () -> diskLow, budget, Tokens.NONE, metrics);
    peerPort =
        NettyServerBuilder.forAddress(anyPort)
            .directExecutor()
            .addServices(api.peerServices())
            .build()
            .start();
    port = api.listen(anyPort, InsecureServerCredentials.create(), List.of());
    channel = connect(port);
  }

  static <T> T next(BlockingQueue<T> asked) throws InterruptedException {
    T next = asked.poll(20, SECONDS);
    assertThat(next).as("what the API should have asked").isNotNull();
    return next;
  }

  /** How a call ended. */
  static Status status(Future<?> call) throws InterruptedException, TimeoutException {
    try {
      call.get(30, SECONDS);
      return Status.OK;
    } catch (ExecutionException e) {
      return Status.fromThrowable(e);
    }
  }

  static ManagedChannel connect(int port) {
    return Grpc.newChannelBuilder("127.0.0.1:" + port, InsecureChannelCredentials.create()).build();
  }

  SchedulerGrpc.SchedulerFutureStub stub() {
    return SchedulerGrpc.newFutureStub(channel);
  }

  long gauge(String name) {
    return ((Number) metrics.getGauges().get(name).getValue()).longValue();
  }

  void follow(ScriptedNode other) {
    peers.computeIfAbsent(other.id, unused -> connect(other.peerPort.getPort()));
    leader = Optional.of(other.id);
    listener.run();
  }

  void lead() {
    leader = Optional.of(id);
    listener.run();
  }

  void loseLeader() {
    leader = Optional.empty();
    listener.run();
  }

  @Override
  public void close() {
    channel.shutdownNow();
    api.close();
    peerPort.shutdownNow();
    peers.values().forEach(ManagedChannel::shutdownNow);
  }

  @Override
  public CompletableFuture<Reply> propose(Command command) {
    return ask(proposals, command);
  }

  @Override
  public CompletableFuture<EncodedDeliveries> receive(Poll poll) {
    return ask(polls, poll);
  }

  @Override
  public CompletableFuture<Optional<Job>> getJob(String queue, String id) {
    return ask(reads, id);
  }

  @Override
  public void holdLargeRepliesUnless(BooleanSupplier condition) {
    consumersKeepUp = condition;
  }

  @Override
  public String nodeId() {
    return id;
  }

  @Override
  public Optional<String> leaderId() {
    return leader;
  }

  @Override
  public GetClusterResponse describe() {
    GetClusterResponse.Builder view = GetClusterResponse.newBuilder().setNodeId(id);
    peers.keySet().forEach(peer -> view.addMembersBuilder().setId(peer).setAddress(peer + ":1"));
    return view.build();
  }

  @Override
  public Optional<String> problem() {
    if (catchingUp) {
      return Optional.of("scripted catching up");
    }
    return leader.isPresent() ? Optional.empty() : Optional.of("scripted lack of a leader");
  }

  @Override
  public Channel channelTo(String memberId) {
    return peers.get(memberId);
  }

  @Override
  public void onChange(Runnable listener) {
    this.listener = listener;
  }

  @Override
  public CompletableFuture<Void> readBarrier() {
    throw new UnsupportedOperationException();
  }

  @Override
  public CompletableFuture<JobPage> listJobs(JobQuery query) {
    throw new UnsupportedOperationException();
  }

  @Override
  public CompletableFuture<Optional<Queue>> getQueue(String name) {
    throw new UnsupportedOperationException();
  }

  @Override
  public CompletableFuture<List<Queue>> listQueues(String after, int limit) {
    throw new UnsupportedOperationException();
  }

  private static <Q, R> CompletableFuture<R> ask(BlockingQueue<Asked<Q, R>> asked, Q question) {
    CompletableFuture<R> answer = new CompletableFuture<>();
    asked.add(new Asked<>(question, answer));
    return answer;
  }
}
