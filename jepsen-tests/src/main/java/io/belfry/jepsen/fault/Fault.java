package io.belfry.jepsen.fault;

import static io.belfry.jepsen.fault.Fault.Reach.ALONE;
import static io.belfry.jepsen.fault.Fault.Reach.CRASH;
import static io.belfry.jepsen.fault.Fault.Reach.MILD;
import static io.belfry.jepsen.fault.Fault.Reach.MINORITY;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Every fault. */
public enum Fault {
  KILL_LEADER("process", CRASH),
  KILL_FOLLOWER("process", CRASH),
  KILL_MAJORITY("process", CRASH),
  KILL_ALL("process", CRASH),
  PAUSE_LEADER("process", MINORITY),
  PAUSE_FOLLOWER("process", MINORITY),
  ROLLING_RESTART("process", ALONE),
  KILL_IN_SAVE("process", ALONE),
  KILL_IN_INSTALL("process", ALONE),
  LEAD_AFTER_INSTALL("process", ALONE),
  ISOLATE_LEADER("network", MINORITY),
  ONE_WAY_OUT("network", MINORITY),
  ONE_WAY_IN("network", MINORITY),
  BRIDGE("network", MINORITY),
  FLAP("network", MINORITY),
  LATENCY("network", MILD),
  SLOW_LINK("network", MINORITY),
  RESETS("network", MILD),
  LOST_REPLIES("network", MINORITY),
  CLOCK_LEADER("clock", MINORITY),
  CLOCK_FOLLOWER("clock", MINORITY),
  CLOCK_PAUSED_LEADER("clock", MINORITY),
  CLOCK_ALL("clock", MILD),
  POWER_CUT("power", CRASH),
  WIPE("disk", MINORITY),
  WIPE_WITNESS("disk", ALONE),
  DAMAGE_LOG("disk", MINORITY),
  DAMAGE_WITNESS_LOG("disk", ALONE),
  DAMAGE_STATE("disk", MINORITY),
  DAMAGE_SNAPSHOT("disk", MINORITY),
  DAMAGE_SENT_SNAPSHOT("disk", ALONE),
  DISK_FULL("disk", MINORITY),
  DISK_LOW("disk", MINORITY),
  GROW("members", MINORITY),
  REPLACE_DEAD("members", MINORITY),
  REMOVE_LEADER("members", MINORITY),
  KILL_IN_CHANGE("members", ALONE);

  /** What a fault leaves of the cluster, which decides what can be put on top of it. */
  enum Reach {
    /** Every node still works. Anything can follow. */
    MILD,
    /** A majority still has a leader. A crash can follow. */
    MINORITY,
    /** Nothing follows it. */
    CRASH,
    /** A script of several steps, which no other fault may upset. */
    ALONE
  }

  private final String kind;
  private final Reach reach;

  Fault(String kind, Reach reach) {
    this.kind = kind;
    this.reach = reach;
  }

  public static List<String> kinds() {
    return Arrays.stream(values()).map(Fault::kind).distinct().toList();
  }

  /** The faults that a list of names and kinds stands for. */
  public static List<Fault> parse(String list) {
    return Arrays.stream(list.split(",", -1))
        .flatMap(name -> named(name.strip()).stream())
        .distinct()
        .toList();
  }

  private static List<Fault> named(String name) {
    List<Fault> found =
        Arrays.stream(values()).filter(f -> f.kind.equals(name) || f.label().equals(name)).toList();
    if (found.isEmpty()) {
      throw new IllegalArgumentException(
          "there is no fault '%s'; the kinds are %s and the faults are %s"
              .formatted(name, kinds(), Arrays.stream(values()).map(Fault::label).toList()));
    }
    return found;
  }

  /** Its name on the command line and in histories. */
  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public String kind() {
    return kind;
  }

  public boolean needsDiskShim() {
    return this == POWER_CUT || this == DISK_FULL || this == DISK_LOW;
  }

  Reach reach() {
    return reach;
  }

  /** Applies the fault, and returns what showed that it bit. */
  String apply(Scene scene) throws IOException, InterruptedException, Scene.NoBite {
    return switch (this) {
      case KILL_LEADER -> ProcessFaults.killLeader(scene);
      case KILL_FOLLOWER -> ProcessFaults.killFollower(scene);
      case KILL_MAJORITY -> ProcessFaults.killMajority(scene);
      case KILL_ALL -> ProcessFaults.killAll(scene);
      case PAUSE_LEADER -> ProcessFaults.pauseLeader(scene);
      case PAUSE_FOLLOWER -> ProcessFaults.pauseFollower(scene);
      case ROLLING_RESTART -> ProcessFaults.restartEach(scene);
      case KILL_IN_SAVE -> ProcessFaults.killInSave(scene);
      case KILL_IN_INSTALL -> ProcessFaults.killInInstall(scene);
      case LEAD_AFTER_INSTALL -> ProcessFaults.leadAfterInstall(scene);
      case ISOLATE_LEADER -> NetworkFaults.isolateLeader(scene);
      case ONE_WAY_OUT -> NetworkFaults.muteLeader(scene);
      case ONE_WAY_IN -> NetworkFaults.deafenNode(scene);
      case BRIDGE -> NetworkFaults.bridge(scene);
      case FLAP -> NetworkFaults.flap(scene);
      case LATENCY -> NetworkFaults.delay(scene);
      case SLOW_LINK -> NetworkFaults.throttle(scene);
      case RESETS -> NetworkFaults.reset(scene);
      case LOST_REPLIES -> NetworkFaults.loseReplies(scene);
      case CLOCK_LEADER -> ClockFaults.stepLeader(scene);
      case CLOCK_FOLLOWER -> ClockFaults.stepFollower(scene);
      case CLOCK_PAUSED_LEADER -> ClockFaults.stepPausedLeader(scene);
      case DAMAGE_SENT_SNAPSHOT -> DiskFaults.damageSentSnapshot(scene);
      case CLOCK_ALL -> ClockFaults.stepAll(scene);
      case POWER_CUT -> ProcessFaults.cutPower(scene);
      case WIPE -> DiskFaults.wipe(scene);
      case WIPE_WITNESS -> DiskFaults.wipeWitness(scene);
      case DAMAGE_LOG -> DiskFaults.damageLog(scene);
      case DAMAGE_WITNESS_LOG -> DiskFaults.damageWitnessLog(scene);
      case DAMAGE_STATE -> DiskFaults.damageState(scene);
      case DAMAGE_SNAPSHOT -> DiskFaults.damageSnapshot(scene);
      case DISK_FULL -> DiskFaults.fill(scene);
      case DISK_LOW -> DiskFaults.runLow(scene);
      case GROW -> MemberFaults.grow(scene);
      case REPLACE_DEAD -> MemberFaults.replaceDead(scene);
      case REMOVE_LEADER -> MemberFaults.removeLeader(scene);
      case KILL_IN_CHANGE -> MemberFaults.killInChange(scene);
    };
  }
}
