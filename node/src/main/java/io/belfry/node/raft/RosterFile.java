package io.belfry.node.raft;

import io.belfry.node.model.Roster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The newest committed roster that this node has heard of, from its log, a snapshot or another
 * node. It has a file of its own because a node needs the addresses to elect a leader, and applies
 * no entry until there is one. Any thread may call it.
 */
final class RosterFile {
  private static final Logger log = LoggerFactory.getLogger(RosterFile.class);

  private final RaftSettings settings;
  private final Path path;
  private final Failure failure;
  private final boolean damaged;
  private volatile Members members;
  private volatile Runnable listener = () -> {};

  RosterFile(RaftSettings settings, Path path, Failure failure) throws IOException {
    this.settings = settings;
    this.path = path;
    this.failure = failure;
    Roster roster = Roster.getDefaultInstance();
    boolean unreadable = false;
    try {
      if (Files.exists(path)) {
        roster = Disk.unseal(Files.readAllBytes(path), Roster.parser(), path);
      }
    } catch (DamageException e) {
      log.warn("{}. This node will learn the members again.", e.getMessage());
      unreadable = true;
    }
    this.damaged = unreadable;
    this.members = Members.of(settings, roster);
  }

  Members members() {
    return members;
  }

  /** Whether nothing shows that the cluster has other members than those in the settings. */
  boolean settingsSuffice() {
    return !members.recorded() && !damaged && !settings.join();
  }

  /** Whether this node is known to be the only member. */
  boolean alone() {
    Members known = members;
    return (known.recorded() || settingsSuffice()) && known.others().isEmpty();
  }

  /** Runs the listener, which must be brief, after each change. */
  void onChange(Runnable listener) {
    this.listener = listener;
  }

  /** Whether a roster with this origin, or zero for none, is of another cluster. */
  boolean isForeign(long origin) {
    long own = members.roster().getOrigin();
    return own != 0 && origin != 0 && origin != own;
  }

  /** Keeps a committed roster if it is newer. */
  void learn(Roster roster) {
    if (isNews(roster) && save(roster)) {
      listener.run();
    }
  }

  private boolean isNews(Roster roster) {
    return roster.getIndex() > members.roster().getIndex() && !isForeign(roster.getOrigin());
  }

  private synchronized boolean save(Roster roster) {
    if (!isNews(roster)) {
      return false;
    }
    try {
      Disk.replace(path, Disk.seal(roster.toByteArray()));
    } catch (IOException e) {
      failure.raise("cannot write " + path, e);
      return false;
    }
    members = Members.of(settings, roster);
    return true;
  }
}
