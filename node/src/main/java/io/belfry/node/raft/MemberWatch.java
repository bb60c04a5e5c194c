package io.belfry.node.raft;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import io.belfry.node.clock.ClockGuard;
import io.belfry.node.raft.PeerProto.Report;
import io.belfry.node.raft.PeerProto.Standing;
import io.belfry.v1.MemberStatus;
import io.belfry.v1.MemberStatus.Role;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/**
 * How the members are doing, for listings, metrics and the checks before a change. One thread at a
 * time calls {@link #follow}, and any may call the rest.
 */
final class MemberWatch {
  private static final String LAG = "raft.replica-lag.";
  private static final String SKEW = "clock.skew-ms.";

  private final RosterFile roster;
  private final Peers peers;
  private final ClockGuard clock;
  private final Proposer proposer;
  private final MetricRegistry metrics;
  private final Set<String> gauged = new HashSet<>();

  MemberWatch(RosterFile roster, Peers peers, Participant.Parts parts) {
    this.roster = roster;
    this.peers = peers;
    this.clock = parts.clock();
    this.proposer = parts.proposer();
    this.metrics = parts.metrics();
    metrics.register("raft.members", (Gauge<Integer>) () -> roster.members().voters().size());
    metrics.register("raft.members-reachable", (Gauge<Integer>) this::reachableVoters);
  }

  /** Keeps a pair of gauges for each other member. */
  void follow(Members members) {
    for (String id : Set.copyOf(gauged)) {
      if (!members.includes(id)) {
        gauged.remove(id);
        metrics.remove(LAG + id);
        metrics.remove(SKEW + id);
      }
    }
    for (Member member : members.others()) {
      String id = member.id();
      if (gauged.add(id)) {
        metrics.register(LAG + id, (Gauge<Double>) () -> lag(id));
        metrics.register(SKEW + id, (Gauge<Double>) () -> skewMs(id));
      }
    }
  }

  /** The listing of a leader. */
  List<MemberStatus> list() {
    Members members = roster.members();
    return members.all().stream().map(member -> status(member, members)).toList();
  }

  private MemberStatus status(Member member, Members members) {
    String id = member.id();
    MemberStatus.Builder status =
        MemberStatus.newBuilder()
            .setId(id)
            .setPeerAddress(member.peerAddress())
            .setClientAddress(member.clientAddress());
    if (id.equals(members.self())) {
      return status.setRole(Role.ROLE_LEADER).setReachable(true).build();
    }
    return status
        .setRole(members.voters().contains(id) ? Role.ROLE_FOLLOWER : Role.ROLE_JOINING)
        .setReachable(peers.recentReport(id).isPresent())
        .setEntriesBehind(peers.entriesBehind(id))
        .setProblem(problem(id).orElse(""))
        .build();
  }

  /** Why another member cannot be counted on to vote and to lead. */
  Optional<String> problem(String id) {
    Optional<Report> report = peers.recentReport(id);
    if (report.isEmpty()) {
      return Optional.of(peers.whySilent(id));
    }
    if (report.get().getStanding() != Standing.STANDING_VOTING) {
      return Optional.of("it is catching up, and does not vote yet");
    }
    return report.get().getClockTrusted()
        ? Optional.empty()
        : Optional.of("it is stopping or stalled, or no majority agrees with its clock");
  }

  private int reachableVoters() {
    Members members = roster.members();
    return (int)
        members.voters().stream()
            .filter(id -> id.equals(members.self()) || peers.recentReport(id).isPresent())
            .count();
  }

  private double lag(String id) {
    return proposer.leading() ? (double) peers.entriesBehind(id) : Double.NaN;
  }

  private double skewMs(String id) {
    OptionalLong nanos = clock.skewNanos(id);
    return nanos.isPresent() ? nanos.getAsLong() / 1e6 : Double.NaN;
  }
}
