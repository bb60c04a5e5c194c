package io.belfry.node.raft;

import io.belfry.node.model.Roster;
import java.util.List;
import java.util.Optional;

/**
 * The members as this node sees them: the newest {@link Roster} that it knows, with the addresses
 * from its own settings where those name the member. Without a roster, the settings stand in.
 *
 * <p>Elections and commits go by the configuration in JRaft's log. The roster follows that, at most
 * one change behind, and holds only what is committed.
 *
 * @param all the voters, and the node that is joining
 * @param voters their ids
 */
record Members(String self, Roster roster, List<Member> all, List<String> voters) {
  static Members of(RaftSettings settings, Roster roster) {
    if (roster.getIndex() == 0) {
      List<String> ids = settings.members().stream().map(Member::id).toList();
      return new Members(settings.nodeId(), roster, settings.members(), ids);
    }
    return new Members(
        settings.nodeId(),
        roster,
        roster.getSeatsList().stream().map(seat -> settings.override(memberIn(seat))).toList(),
        roster.getSeatsList().stream()
            .filter(seat -> !seat.getJoining())
            .map(Roster.Seat::getId)
            .toList());
  }

  static Member memberIn(Roster.Seat seat) {
    return new Member(seat.getId(), seat.getClientAddress(), seat.getPeerAddress());
  }

  static Roster.Seat seatOf(Member member, boolean joining) {
    return Roster.Seat.newBuilder()
        .setId(member.id())
        .setPeerAddress(member.peerAddress())
        .setClientAddress(member.clientAddress())
        .setJoining(joining)
        .build();
  }

  static int majorityOf(int voters) {
    return voters / 2 + 1;
  }

  /** Whether they come from the cluster, and not from the settings alone. */
  boolean recorded() {
    return roster.getIndex() > 0;
  }

  Optional<Member> find(String id) {
    return all.stream().filter(member -> member.id().equals(id)).findAny();
  }

  boolean includes(String id) {
    return find(id).isPresent();
  }

  /** Whether this node has been removed, or not added yet. */
  boolean outside() {
    return !includes(self);
  }

  List<Member> others() {
    return all.stream().filter(member -> !member.id().equals(self)).toList();
  }

  List<String> otherVoters() {
    return voters.stream().filter(id -> !id.equals(self)).toList();
  }

  Optional<String> joining() {
    return all.stream().map(Member::id).filter(id -> !voters.contains(id)).findAny();
  }

  @Override
  public String toString() {
    return String.join(", ", voters) + joining().map(id -> ", and " + id + " joining").orElse("");
  }
}
