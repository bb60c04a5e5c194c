package io.belfry.node.raft;

import static com.google.common.base.Preconditions.checkArgument;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * What a {@link RaftNode} needs to know.
 *
 * @param members the founders of a new cluster, this node included; later, only how this node
 *     reaches those that are members
 * @param join whether, if it has no data, it waits to be added to a cluster that exists
 * @param peerBind where to listen for peers; a lone member opens the port only when another is
 *     added, and never if the port is 0
 * @param directory holds the log, the vote and the snapshots; on the file system of the replica's
 *     own files, since snapshots are hard links
 */
public record RaftSettings(
    String nodeId,
    String clusterId,
    List<Member> members,
    boolean join,
    InetSocketAddress peerBind,
    PeerSecurity security,
    Path directory,
    Tuning tuning) {

  /**
   * The settings that have defaults.
   *
   * @param snapshotBytes a snapshot is taken after one to four times this much log
   * @param snapshotInterval a snapshot is also taken this often, if anything has changed
   * @param inboxCommands how many commands may wait for the log
   * @param inboxBytes how many bytes of commands may wait for the log
   */
  public record Tuning(
      Duration electionTimeout,
      Duration maxClockSkew,
      long snapshotBytes,
      Duration snapshotInterval,
      int inboxCommands,
      long inboxBytes) {
    public static final Tuning DEFAULT =
        new Tuning(
            Duration.ofMillis(500),
            Duration.ofMillis(500),
            64L << 20,
            Duration.ofMinutes(10),
            20_000,
            32L << 20);
  }

  public RaftSettings {
    members = List.copyOf(members);
    List<String> ids = members.stream().map(Member::id).toList();
    checkArgument(ids.contains(nodeId), "node %s is not among the members %s", nodeId, ids);
    checkArgument(ids.stream().distinct().count() == ids.size(), "a member repeats in %s", ids);
    for (String id : ids) {
      checkArgument(
          id.matches("[A-Za-z0-9._-]+"),
          "member id '%s' may hold only ASCII letters, digits, dots, dashes and underscores",
          id);
    }
  }

  /** The member with the addresses that these settings give it, if they name it. */
  Member override(Member member) {
    return members.stream().filter(own -> own.id().equals(member.id())).findAny().orElse(member);
  }
}
