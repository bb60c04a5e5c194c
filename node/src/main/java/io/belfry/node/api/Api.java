package io.belfry.node.api;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.belfry.node.clock.TimeSource;
import io.belfry.node.dispatch.Queues;
import io.belfry.node.metrics.NodeMetrics;
import io.belfry.node.net.EventLoops;
import io.belfry.node.raft.Cluster;
import io.belfry.node.raft.Consensus;
import io.belfry.node.security.Tokens;
import io.belfry.v1.AdminGrpc;
import io.belfry.v1.MembershipGrpc;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.Server;
import io.grpc.ServerCredentials;
import io.grpc.ServerInterceptors;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.protobuf.services.HealthStatusManager;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A node's side of the wire contract: the port for clients, and the services through which
 * followers reach it when it leads. Any thread may call it.
 */
public final class Api implements AutoCloseable {
  private static final long GRACE_MS = 2_000;

  /**
   * How much load a node holds before it answers {@code RESOURCE_EXHAUSTED}.
   *
   * @param maxBytesInFlight applies, each by itself, to requests that are still arriving, to calls
   *     being worked on, and to the unread replies beyond which large ones are held back
   */
  public record Budget(int maxConnections, int maxWaitingPolls, long maxBytesInFlight) {
    public static final Budget DEFAULT = new Budget(4_000, 10_000, 32 << 20);

    public Budget {
      checkArgument(
          maxConnections > 0 && maxWaitingPolls > 0 && maxBytesInFlight > 0,
          "a budget must be positive");
    }
  }

  private final Cluster cluster;
  private final TimeSource time;
  private final NodeMetrics metrics;
  private final Budget budget;
  private final Tokens tokens;
  private final List<Operation<?, ?>> operations;
  private final EventLoopGroup loops;
  private final Admission admission;
  private final Leadership leadership;
  private final Gateway gateway;
  private final Lane statusLane;
  private final Future<?> statusTimer;
  private final HealthStatusManager health = new HealthStatusManager();
  private @Nullable Server server;

  /**
   * The cluster need not have started yet.
   *
   * @param diskLow whether free disk is below the reserve; it is asked on every new job
   */
  public Api(
      Consensus consensus,
      Cluster cluster,
      Queues queues,
      TimeSource time,
      BooleanSupplier diskLow,
      Budget budget,
      Tokens tokens,
      NodeMetrics metrics) {
    this.cluster = cluster;
    this.time = time;
    this.metrics = metrics;
    this.budget = budget;
    this.tokens = tokens;
    this.operations = Operation.all(consensus, cluster, queues, time, diskLow, metrics);
    this.loops = EventLoops.forThisMachine("belfry-api");
    this.admission = new Admission(budget, System::nanoTime, metrics);
    queues.holdLargeRepliesUnless(admission::clientsKeepUp);
    this.leadership = new Leadership(cluster, metrics);
    this.gateway = new Gateway(loops, leadership, admission, Operation.nack(consensus, queues));
    this.statusLane = gateway.lane();
    cluster.onChange(
        () -> {
          statusLane.execute(this::refreshStatus);
          gateway.reconsider();
        });
    // Nobody announces a member's new address, or a problem that comes and goes between two of
    // the cluster's looks at it.
    this.statusTimer = statusLane.repeat(this::refreshStatus, TimeUnit.SECONDS.toNanos(1));
  }

  /** The services to mount on the peer port. They never forward a call and never block. */
  public List<ServerServiceDefinition> peerServices() {
    return allServices(/* forPeers= */ true);
  }

  /** Opens a way in for another transport. The caller closes it. */
  public LocalCalls openLocally() throws IOException {
    return new LocalCalls(operations, allServices(/* forPeers= */ false), tokens);
  }

  /**
   * Starts serving clients, and returns the port, which the system picks if the address has 0.
   *
   * @param adminServices more services, for administrators of the whole cluster
   */
  public synchronized int listen(
      InetSocketAddress address,
      ServerCredentials credentials,
      List<ServerServiceDefinition> adminServices)
      throws IOException {
    checkState(server == null, "already listening");
    // A lane runs its tasks in order, but other lanes may take calls before this one has run.
    setHealth(ServingStatus.NOT_SERVING);
    leadership.refresh();
    statusLane.execute(this::refreshStatus);
    List<ServerServiceDefinition> others = new ArrayList<>(adminServices);
    others.add(health.getHealthService().bindService());
    ClientPort.reflection().forEach(service -> others.add(service.bindService()));
    // A client may watch the node's health on each of its connections.
    SideServices guard = new SideServices(tokens, budget.maxConnections(), metrics);
    List<ServerServiceDefinition> services = new ArrayList<>(publicServices(/* forPeers= */ false));
    others.forEach(service -> services.add(ServerInterceptors.intercept(service, guard)));
    ConnectionCap connections = new ConnectionCap("client", budget.maxConnections(), metrics);
    server = ClientPort.start(address, credentials, loops, services, admission, connections);
    return server.getPort();
  }

  /**
   * Turns new calls away, ends waiting polls, gives other calls two seconds, and stops its threads.
   */
  @Override
  public synchronized void close() {
    statusTimer.cancel(false);
    health.enterTerminalState();
    gateway.drain();
    boolean interrupted = false;
    if (server != null) {
      try {
        server.shutdown().awaitTermination(GRACE_MS, MILLISECONDS);
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    gateway.stop();
    if (server != null) {
      server.shutdownNow();
    }
    loops.shutdownGracefully(0, GRACE_MS, MILLISECONDS).awaitUninterruptibly(2 * GRACE_MS);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void refreshStatus() {
    leadership.refresh();
    setHealth(cluster.problem().isEmpty() ? ServingStatus.SERVING : ServingStatus.NOT_SERVING);
  }

  private void setHealth(ServingStatus status) {
    health.setStatus(HealthStatusManager.SERVICE_NAME_ALL_SERVICES, status);
    health.setStatus(SchedulerGrpc.SERVICE_NAME, status);
    health.setStatus(AdminGrpc.SERVICE_NAME, status);
  }

  private List<ServerServiceDefinition> allServices(boolean forPeers) {
    List<ServerServiceDefinition> services = new ArrayList<>(publicServices(forPeers));
    services.add(service(OverviewsGrpc.getServiceDescriptor(), forPeers));
    return services;
  }

  private List<ServerServiceDefinition> publicServices(boolean forPeers) {
    return List.of(
        service(SchedulerGrpc.getServiceDescriptor(), forPeers),
        service(AdminGrpc.getServiceDescriptor(), forPeers),
        service(MembershipGrpc.getServiceDescriptor(), forPeers));
  }

  private ServerServiceDefinition service(ServiceDescriptor contract, boolean forPeers) {
    // The schema is what reflection shows.
    ServiceDescriptor.Builder descriptor =
        ServiceDescriptor.newBuilder(contract.getName())
            .setSchemaDescriptor(contract.getSchemaDescriptor());
    List<ServerMethodDefinition<?, ?>> methods = new ArrayList<>();
    for (Operation<?, ?> operation : operations) {
      if (contract.getName().equals(operation.method().getServiceName())) {
        ServerMethodDefinition<?, ?> method =
            new GrpcEndpoint<>(operation, forPeers, gateway, admission, tokens, time, metrics)
                .definition();
        descriptor.addMethod(method.getMethodDescriptor());
        methods.add(method);
      }
    }
    checkState(methods.size() == contract.getMethods().size(), "a call has no operation");
    ServerServiceDefinition.Builder service = ServerServiceDefinition.builder(descriptor.build());
    methods.forEach(service::addMethod);
    return service.build();
  }
}
