package io.belfry.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.belfry.v1.AdminGrpc;
import io.belfry.v1.GetClusterRequest;
import io.belfry.v1.GetClusterResponse;
import io.belfry.v1.GetClusterResponse.Member;
import io.grpc.ConnectivityState;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides which node gets the calls, and takes them away from a node that has failed. Loop only.
 *
 * <p>All it knows comes from probes, which are GetCluster calls. A node that has calls and has been
 * quiet for 0.2 s is probed, since a long poll looks just like a frozen node. Until its next call,
 * further probes are half a second apart, which is about what an election takes. If a probe goes
 * unanswered, the other nodes are asked, and their answer tells frozen from busy:
 *
 * <ul>
 *   <li>They have a newer leader: the calls move at once.
 *   <li>They do not follow the silent node: the calls move once the probe has waited 0.7 s.
 *   <li>They still follow it, so it is busy or only our link is cut: the calls move a little later,
 *       and later again each time that the node turns out to have been busy.
 *   <li>None answers: the calls stay, until the connection is replaced after five seconds.
 * </ul>
 *
 * <p>A client without calls sends nothing and has no timer.
 */
final class Router {
  private static final Logger logger = LoggerFactory.getLogger(Router.class);
  private static final Pattern LOOPBACK = Pattern.compile("(localhost|127[.0-9]+|\\[::1]):\\d+");

  private static final long TICK_NANOS = MILLISECONDS.toNanos(100);
  private static final int PROBE_AFTER_TICKS = 3;
  private static final int RESTING_PROBE_AFTER_TICKS = 5;
  private static final int SUSPECT_TICKS = 2;
  private static final int SILENT_TICKS = 7;
  private static final int LEADER_PATIENCE_TICKS = 10;
  private static final int MAX_LEADER_PATIENCE_TICKS = 40;
  private static final long PATIENCE_MEMORY_NANOS = SECONDS.toNanos(60);
  private static final long PROBE_TIMEOUT_NANOS = SECONDS.toNanos(5);
  private static final long FRESH_VIEW_NANOS = MILLISECONDS.toNanos(500);
  private static final long URGENT_SURVEY_NANOS = MILLISECONDS.toNanos(90);
  private static final long RECONNECT_NANOS = MILLISECONDS.toNanos(190);
  private static final long CALM_SURVEY_NANOS = SECONDS.toNanos(2);

  private final Credentials credentials;
  private final Loop loop;
  private final Executor blockingWork;

  /** The given addresses come first, so that they win over advertised ones for the same node. */
  private final List<Endpoint> endpoints = new ArrayList<>();

  private final Set<Runnable> waiting = new LinkedHashSet<>();
  private boolean ticking;
  private boolean closed;
  private int leaderPatienceTicks = LEADER_PATIENCE_TICKS;
  private long leftLeaderNanos = System.nanoTime();

  Router(List<String> servers, Credentials credentials, Loop loop, Executor blockingWork) {
    this.credentials = credentials;
    this.loop = loop;
    this.blockingWork = blockingWork;
    servers.forEach(address -> endpoints.add(new Endpoint(address, null)));
  }

  void start() {
    survey(0);
  }

  /** Returns the best node that is connected now, so a call that gets none is certainly unsent. */
  @Nullable Endpoint pick() {
    keepTicking();
    Endpoint best;
    while ((best = best(null)) != null) {
      if (best.channel != null && best.channel.getState(false) == ConnectivityState.READY) {
        return best;
      }
      failed(best, "the connection was lost");
    }
    return null;
  }

  /** Runs the task once, when {@link #pick} may have something to offer. */
  void whenReachable(Runnable task) {
    waiting.add(task);
  }

  void stopWaiting(Runnable task) {
    waiting.remove(task);
  }

  /** Takes a node out of use until it answers a probe. */
  void failed(Endpoint endpoint, String why) {
    endpoint.problem = why;
    endpoint.failedNanos = System.nanoTime();
    if (endpoint.up) {
      endpoint.up = false;
      probe(endpoint);
      survey(URGENT_SURVEY_NANOS);
    }
  }

  /** Notes that a node passed a call on to the leader at this address. */
  void forwarded(Endpoint endpoint, String leaderAddress) {
    if (endpoint.leads() || !endpoint.leaderHint.equals(leaderAddress)) {
      endpoint.leaderHint = leaderAddress;
      probe(endpoint);
    }
  }

  /** Says why calls get no answer, as far as the probes show; empty if they show nothing wrong. */
  String trouble() {
    Endpoint best = best(null);
    if (best != null) {
      return best.knowsLeader() ? "" : "the cluster has no leader";
    }
    return endpoints.stream()
        .map(endpoint -> endpoint.address + ": " + endpoint.problem)
        .collect(Collectors.joining("; ", "no node is reachable (", ")"));
  }

  /** Says why, if a node has just turned this client away and no other is still to be heard. */
  Optional<String> denial() {
    long now = System.nanoTime();
    if (endpoints.stream().anyMatch(it -> it.probing && it.denial == null)) {
      return Optional.empty();
    }
    return endpoints.stream()
        .filter(it -> it.denial != null && now - it.probedNanos < FRESH_VIEW_NANOS)
        .map(it -> it.address + ": " + it.denial)
        .findFirst();
  }

  void close() {
    closed = true;
    endpoints.forEach(endpoint -> endpoint.disconnect("the client is closed"));
  }

  private @Nullable Endpoint best(@Nullable Endpoint except) {
    Endpoint best = null;
    for (Endpoint endpoint : endpoints) {
      if (endpoint.up && endpoint != except && (best == null || endpoint.isBetterThan(best))) {
        best = endpoint;
      }
    }
    return best;
  }

  private void keepTicking() {
    if (!ticking && !closed) {
      ticking = true;
      loop.after(TICK_NANOS, this::tick);
    }
  }

  private void tick() {
    ticking = false;
    boolean inUse = !waiting.isEmpty();
    boolean urgent = false;
    for (Endpoint endpoint : endpoints) {
      endpoint.quietTicks++;
      if (endpoint.probing) {
        endpoint.silentTicks++;
      }
      if (!endpoint.calls.isEmpty()) {
        inUse = true;
        urgent |= endpoint.silentTicks >= SUSPECT_TICKS || !endpoint.knowsLeader();
        if (endpoint.quietTicks
            >= (endpoint.resting ? RESTING_PROBE_AFTER_TICKS : PROBE_AFTER_TICKS)) {
          probe(endpoint);
        }
      }
    }
    Endpoint best = best(null);
    if (urgent || best == null || !best.knowsLeader()) {
      survey(URGENT_SURVEY_NANOS);
    } else if (!best.leads()) {
      survey(CALM_SURVEY_NANOS);
    }
    endpoints.forEach(this::judge);
    if (inUse) {
      keepTicking();
    }
  }

  /** Moves calls off a node if another, which has just answered, shows that they would be stuck. */
  private void judge(Endpoint endpoint) {
    Endpoint other = best(endpoint);
    long now = System.nanoTime();
    if (other == null || now - other.viewNanos > FRESH_VIEW_NANOS) {
      return;
    }
    boolean followed = other.follows(endpoint);
    if (now - leftLeaderNanos > PATIENCE_MEMORY_NANOS) {
      leaderPatienceTicks = LEADER_PATIENCE_TICKS;
    }
    if (endpoint.silentTicks >= (followed ? leaderPatienceTicks : SILENT_TICKS)) {
      if (endpoint.up && followed) {
        leaderPatienceTicks = Math.min(2 * leaderPatienceTicks, MAX_LEADER_PATIENCE_TICKS);
        leftLeaderNanos = now;
      }
      failed(endpoint, "no answer");
      endpoint.moveCalls("no answer");
    } else if (!followed
        && other.knowsLeader()
        && (!endpoint.knowsLeader() || other.view.getTerm() > endpoint.view.getTerm())) {
      endpoint.moveCalls("it does not know the leader");
    }
  }

  /** Probes the nodes that have not been probed for this long. */
  private void survey(long intervalNanos) {
    long now = System.nanoTime();
    for (Endpoint endpoint : endpoints) {
      long dueNanos = endpoint.up ? intervalNanos : Math.max(intervalNanos, RECONNECT_NANOS);
      if (now - endpoint.probedNanos >= dueNanos && !isSpare(endpoint)) {
        probe(endpoint);
      }
    }
  }

  /** Whether this is an unused advertised address of a node that a given address reaches. */
  private boolean isSpare(Endpoint endpoint) {
    return endpoint.advertisedId != null
        && !endpoint.up
        && endpoints.stream()
            .anyMatch(other -> other.up && other.nodeId().equals(endpoint.advertisedId));
  }

  private void probe(Endpoint endpoint) {
    if (endpoint.probing || closed) {
      return;
    }
    if (endpoint.channel == null) {
      endpoint.channel = loop.openChannel(endpoint.address, credentials, blockingWork);
    }
    endpoint.probing = true;
    endpoint.resting = true;
    endpoint.probedNanos = System.nanoTime();
    Exchange.start(
        endpoint.channel,
        AdminGrpc.getGetClusterMethod(),
        GetClusterRequest.getDefaultInstance(),
        PROBE_TIMEOUT_NANOS,
        exchange -> {
          endpoint.probing = false;
          GetClusterResponse view = exchange.response();
          if (view != null) {
            learn(endpoint, view);
          } else {
            probeFailed(endpoint, exchange);
          }
        });
  }

  private void probeFailed(Endpoint endpoint, Exchange<?> exchange) {
    Status.Code code = exchange.status().getCode();
    endpoint.denial = Credentials.denial(exchange.status());
    if (endpoint.denial != null) {
      endpoint.disconnect(endpoint.denial);
    } else if (code == Status.Code.RESOURCE_EXHAUSTED) {
      endpoint.heard();
      endpoint.problem = exchange.problem();
    } else if (code != Status.Code.DEADLINE_EXCEEDED) {
      logger.debug("Cannot reach {}: {}", endpoint.address, exchange.problem());
      endpoint.disconnect(credentials.explain(exchange.problem()));
    } else if (!endpoint.up || endpoint.silentTicks >= SILENT_TICKS) {
      endpoint.disconnect("no answer");
    }
    if (denial().isPresent()) {
      wakeWaiting();
    }
  }

  private void learn(Endpoint endpoint, GetClusterResponse view) {
    if (closed || !endpoints.contains(endpoint)) {
      return;
    }
    if (endpoint.advertisedId != null && !isAsAdvertised(endpoint, view)) {
      endpoint.disconnect("another node than the advertised one answers there");
      return;
    }
    GetClusterResponse before = endpoint.view;
    endpoint.view = view;
    endpoint.viewNanos = System.nanoTime();
    endpoint.up = true;
    endpoint.denial = null;
    endpoint.heard();
    boolean newLeader =
        view.getTerm() != before.getTerm() || !view.getLeaderId().equals(before.getLeaderId());
    if (newLeader && !endpoint.leads()) {
      for (Endpoint other : endpoints) {
        if (endpoint.follows(other) && !isSpare(other)) {
          probe(other);
        }
      }
    }
    if (endpoint == best(null)) {
      adoptMembers(endpoint);
    }
    endpoints.forEach(this::judge);
    wakeWaiting();
  }

  private void wakeWaiting() {
    List<Runnable> tasks = List.copyOf(waiting);
    waiting.clear();
    tasks.forEach(Runnable::run);
  }

  /** Behind address translation, an advertised address can lead to some other cluster. */
  private static boolean isAsAdvertised(Endpoint endpoint, GetClusterResponse view) {
    return view.getNodeId().equals(endpoint.advertisedId) && isListed(endpoint, view);
  }

  private static boolean isListed(Endpoint endpoint, GetClusterResponse view) {
    return view.getMembersList().stream()
        .anyMatch(
            member ->
                member.getId().equals(endpoint.advertisedId)
                    && member.getAddress().equals(endpoint.address));
  }

  private void adoptMembers(Endpoint source) {
    for (Endpoint endpoint : List.copyOf(endpoints)) {
      if (endpoint.advertisedId != null
          && source.knowsLeader()
          && !isListed(endpoint, source.view)) {
        endpoints.remove(endpoint);
        endpoint.disconnect("it has left the cluster");
      }
    }
    for (Member member : source.view.getMembersList()) {
      String address = member.getAddress();
      // A remote node's loopback address would name a node on this machine.
      boolean meansTheSameHere = isLoopback(source.address) || !isLoopback(address);
      if (Addresses.isValid(address)
          && meansTheSameHere
          && endpoints.stream().noneMatch(known -> known.address.equals(address))) {
        endpoints.add(new Endpoint(address, member.getId()));
      }
    }
  }

  private static boolean isLoopback(String address) {
    return LOOPBACK.matcher(address).matches();
  }
}
