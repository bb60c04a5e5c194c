package io.belfry.client;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.belfry.v1.GetClusterResponse;
import io.grpc.ManagedChannel;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One address of a node: its connection, and what it last said of the cluster. Loop only. */
final class Endpoint {
  private static final long LONG_AGO_NANOS = SECONDS.toNanos(3_600);

  final String address;

  /** The id under which the cluster advertised this address; null if the application gave it. */
  final @Nullable String advertisedId;

  /** The calls that wait for this node's answer. */
  final Set<Rpc<?, ?>> calls = new LinkedHashSet<>();

  @Nullable ManagedChannel channel;
  GetClusterResponse view = GetClusterResponse.getDefaultInstance();

  /** It answered a probe, and has neither failed a call nor fallen silent since. */
  boolean up;

  boolean probing;

  /** It has been sent no call since its last probe. */
  boolean resting;

  long probedNanos = System.nanoTime() - LONG_AGO_NANOS;
  long viewNanos = probedNanos;
  long failedNanos = probedNanos;
  String problem = "no answer";

  /** Set if its last probe failed over this client's token, or over the node's certificate. */
  @Nullable String denial;

  String leaderHint = "";

  /** Ticks since anything came. Unlike time, ticks do not pass while this process is paused. */
  int quietTicks;

  /** Those of the quiet ticks during which a probe was waiting. */
  int silentTicks;

  Endpoint(String address, @Nullable String advertisedId) {
    this.address = address;
    this.advertisedId = advertisedId;
  }

  void heard() {
    quietTicks = 0;
    silentTicks = 0;
  }

  String nodeId() {
    return advertisedId != null ? advertisedId : view.getNodeId();
  }

  boolean knowsLeader() {
    return !view.getLeaderId().isEmpty();
  }

  boolean leads() {
    return follows(this);
  }

  boolean follows(Endpoint other) {
    return knowsLeader() && view.getLeaderId().equals(other.nodeId());
  }

  /** Whether calls are better sent here: the latest leader, then its followers, then the rest. */
  boolean isBetterThan(Endpoint other) {
    if (knowsLeader() != other.knowsLeader()) {
      return knowsLeader();
    }
    if (knowsLeader() && view.getTerm() != other.view.getTerm()) {
      return view.getTerm() > other.view.getTerm();
    }
    if (leads() != other.leads()) {
      return leads();
    }
    return failedNanos - other.failedNanos < 0;
  }

  /** Sends this node's calls again, wherever is best now. */
  void moveCalls(String why) {
    for (Rpc<?, ?> call : List.copyOf(calls)) {
      call.abandonAttempt(address + ": " + why);
    }
  }

  /** Drops the connection. A new channel, unlike a failed one, connects without a backoff. */
  void disconnect(String why) {
    up = false;
    problem = why;
    moveCalls(why);
    if (channel != null) {
      channel.shutdownNow();
      channel = null;
    }
  }
}
