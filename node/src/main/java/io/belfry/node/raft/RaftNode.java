package io.belfry.node.raft;

import static com.google.common.base.Preconditions.checkState;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import com.google.common.util.concurrent.Uninterruptibles;
import io.belfry.node.clock.ClockGuard;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.model.Command;
import io.belfry.node.model.Reply;
import io.belfry.node.model.Roster;
import io.belfry.v1.GetClusterResponse;
import io.grpc.Channel;
import io.grpc.ServerServiceDefinition;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One member of a Raft cluster, which drives a {@link Replica}. Any thread may call it. Until it is
 * started, it acts as a node that knows of no leader.
 */
public final class RaftNode implements Consensus, Cluster, AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(RaftNode.class);

  private final RaftSettings settings;
  private final Consumer<Throwable> onFatal;
  private final Failure failure = new Failure(this::failed);
  private final ClockGuard clock;
  private final Proposer proposer;
  private final ReplicaDriver driver;
  private final Participant.Parts parts;
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
  private volatile @Nullable Participant participant;
  private volatile boolean closed;

  /** What the listeners were last told of. Only the watcher's thread uses it. */
  private Optional<String> lastProblem = Optional.empty();

  /**
   * Starts nothing.
   *
   * @param onFatal is told, once, of an error after which the node takes no more part. The message
   *     is one line for the operator. It runs on one of the node's threads, so it must leave {@link
   *     #close} to another.
   */
  public RaftNode(
      RaftSettings settings,
      Replica replica,
      TimeSource time,
      MetricRegistry metrics,
      Consumer<Throwable> onFatal) {
    this.settings = settings;
    this.onFatal = onFatal;
    int majority = Members.majorityOf(settings.members().size());
    this.clock = new ClockGuard(time, majority, settings.tuning().maxClockSkew());
    this.proposer = new Proposer(settings, replica::screen, clock, failure, metrics);
    this.driver =
        new ReplicaDriver(settings.nodeId(), replica, proposer, failure, metrics, this::changed);
    this.parts =
        new Participant.Parts(
            settings, time, clock, proposer, driver, failure, metrics, this::checkReady);
    metrics.register("raft.term", (Gauge<Long>) this::term);
    metrics.register("raft.applied-index", (Gauge<Long>) driver::appliedIndex);
    metrics.register("raft.leading", (Gauge<Integer>) () -> proposer.leading() ? 1 : 0);
  }

  /**
   * Checks the storage, loads the latest snapshot and joins the cluster. It does not wait for a
   * leader. After a failure, nothing is left running.
   *
   * @param peerServices more services for the peer port, which a lone member does not open yet
   * @throws IOException with one line for the operator
   */
  public synchronized void start(List<ServerServiceDefinition> peerServices) throws IOException {
    checkState(participant == null && !closed, "a node starts only once");
    try {
      Participant opened = new Participant(parts);
      participant = opened;
      opened.start(peerServices);
    } catch (StartException | RuntimeException e) {
      close();
      throw e;
    } catch (IOException e) {
      close();
      throw new IOException(Failure.describe("cannot open " + settings.directory(), e), e);
    }
  }

  @Override
  public CompletableFuture<Reply> propose(Command command) {
    return proposer.propose(command);
  }

  @Override
  public void expectLease(long inNanos) {
    proposer.expectLease(inNanos);
  }

  @Override
  public void awaitRoom(boolean awaited) {
    proposer.awaitRoom(awaited);
  }

  @Override
  public CompletableFuture<Void> readBarrier() {
    Participant running = participant;
    // A leader is told so only after it has committed in its term, which ReadIndex requires.
    if (running == null || !proposer.leading()) {
      return CompletableFuture.failedFuture(proposer.notLeader());
    }
    return running.reads().await();
  }

  @Override
  public String nodeId() {
    return settings.nodeId();
  }

  @Override
  public Optional<String> leaderId() {
    return failure.raised() || members().outside() ? Optional.empty() : driver.leaderId();
  }

  @Override
  public GetClusterResponse describe() {
    GetClusterResponse.Builder response =
        GetClusterResponse.newBuilder()
            .setNodeId(nodeId())
            .setLeaderId(leaderId().orElse(""))
            .setTerm(term())
            .setAppliedIndex(driver.appliedIndex());
    Members members = members();
    for (Member member : members.all()) {
      if (members.voters().contains(member.id())) {
        response.addMembersBuilder().setId(member.id()).setAddress(member.clientAddress());
      }
    }
    return response.build();
  }

  @Override
  public Optional<String> problem() {
    Participant running = participant;
    if (failure.raised()) {
      return failure.message();
    }
    if (running == null || closed) {
      return Optional.of(closed ? "this node is stopping" : "this node is starting");
    }
    Optional<String> problem = running.problem();
    if (problem.isEmpty() && leaderId().isEmpty()) {
      problem = Optional.of("there is no leader, which needs a majority of the members");
    }
    if (problem.isEmpty() && !running.hasCaughtUp()) {
      problem = Optional.of("this node has just started, and is catching up with the leader");
    }
    if (problem.isEmpty()) {
      return clock.problem();
    }
    List<String> troubles = running.peers().troubles();
    return troubles.isEmpty()
        ? problem
        : problem.map(it -> it + " (" + String.join("; ", troubles) + ")");
  }

  @Override
  public Channel channelTo(String memberId) {
    Participant running = participant;
    if (running == null) {
      throw new IllegalStateException("the node has not started");
    }
    return running.peers().channel(memberId);
  }

  @Override
  public MemberAdmin memberAdmin() {
    Participant running = participant;
    return running == null ? Cluster.super.memberAdmin() : running.memberAdmin();
  }

  @Override
  public void onChange(Runnable listener) {
    listeners.add(listener);
  }

  /**
   * Hands the leadership over for good, as the first step of a stop. Until the node is closed, it
   * follows, so calls that it has taken can still be forwarded.
   */
  public synchronized void retire() {
    Participant running = participant;
    if (running != null && !closed && running.retire()) {
      // The successor commits its first entries sooner with this node's help, and clients learn
      // its address from the answers that are forwarded meanwhile, without a failed attempt.
      Uninterruptibles.sleepUninterruptibly(settings.tuning().electionTimeout());
    }
  }

  /** Hands the leadership over, takes a snapshot, and stops every thread that the node started. */
  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    changed();
    Participant running = participant;
    if (running != null) {
      running.close();
    }
  }

  private Members members() {
    Participant running = participant;
    return running == null ? Members.of(settings, Roster.getDefaultInstance()) : running.members();
  }

  private long term() {
    Participant running = participant;
    return running == null ? 0 : running.term();
  }

  /** Also tells the listeners if the problem has changed. */
  private boolean checkReady() {
    Optional<String> problem = problem();
    if (!problem.equals(lastProblem)) {
      lastProblem = problem;
      changed();
    }
    return problem.isEmpty();
  }

  private void changed() {
    for (Runnable listener : listeners) {
      try {
        listener.run();
      } catch (RuntimeException e) {
        log.error("A listener to the cluster failed.", e);
      }
    }
  }

  private void failed(Throwable error) {
    proposer.abort();
    Participant running = participant;
    if (running != null) {
      running.reads().abort();
    }
    changed();
    onFatal.accept(error);
  }
}
