package io.belfry.node.clock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * Gives out the time only while a majority of the members, this one included, is known to agree
 * with it. The caller asks the others for their time and passes on the answers. Any thread may call
 * it.
 */
public final class ClockGuard {
  /** A member that has been silent this long vouches for nobody. */
  private static final long READING_LIFE_NANOS = SECONDS.toNanos(5);

  private final TimeSource time;
  private final long maxSkewNanos;
  private final Map<String, PeerClock> peers = new TreeMap<>();
  private Predicate<String> votes = member -> true;
  private int majority;
  private Now last;
  private long steppedNanos;

  /** One reading of both clocks. */
  private record Now(long wallNanos, long monotonicNanos) {
    long offsetNanos() {
      return wallNanos - monotonicNanos;
    }
  }

  public ClockGuard(TimeSource time, int majority, Duration maxSkew) {
    this.time = time;
    this.majority = majority;
    this.maxSkewNanos = maxSkew.toNanos();
    this.last = read(time);
    this.steppedNanos = last.monotonicNanos();
  }

  /** Follows a change of members. From now on, only these vouch for this node's clock. */
  public synchronized void reconfigure(Set<String> voters, int majority) {
    this.votes = Set.copyOf(voters)::contains;
    this.majority = majority;
  }

  /**
   * Notes an answer that has just arrived.
   *
   * @param askedNanos this node's monotonic time just before it asked
   */
  public synchronized void heard(String member, long askedNanos, long memberWallNanos) {
    Now now = now();
    if (askedNanos - steppedNanos >= 0) {
      PeerClock reading = PeerClock.of(askedNanos, memberWallNanos, now.monotonicNanos());
      peers.merge(member, reading, PeerClock::refinedBy);
    }
  }

  /** The wall time in nanoseconds since the epoch, or nothing if it cannot be trusted. */
  public synchronized OptionalLong stamp() {
    Now now = now();
    return trusted(now) ? OptionalLong.of(now.wallNanos()) : OptionalLong.empty();
  }

  /** Why the clock cannot be trusted, in words for an operator. */
  public synchronized Optional<String> problem() {
    Now now = now();
    if (trusted(now)) {
      return Optional.empty();
    }
    StringJoiner skews = new StringJoiner(", ", "it is ", "");
    skews.setEmptyValue("no other member has confirmed it lately");
    peers.forEach(
        (member, clock) -> {
          long skewMs = NANOSECONDS.toMillis(clock.likelySkewNanos(now.offsetNanos()));
          long errorMs = NANOSECONDS.toMillis(clock.highNanos() - clock.lowNanos()) / 2;
          String side = skewMs < 0 ? " behind " : " ahead of ";
          skews.add(Math.abs(skewMs) + " ms (give or take " + errorMs + ")" + side + member);
        });
    return Optional.of(
        "no majority agrees with this node's clock to within max-clock-skew ("
            + NANOSECONDS.toMillis(maxSkewNanos)
            + " ms): "
            + skews);
  }

  /** The best guess at how far this node's clock is ahead of a member's, if it was heard lately. */
  public synchronized OptionalLong skewNanos(String member) {
    Now now = now();
    PeerClock clock = peers.get(member);
    return clock == null
        ? OptionalLong.empty()
        : OptionalLong.of(clock.likelySkewNanos(now.offsetNanos()));
  }

  private boolean trusted(Now now) {
    int agreeing = 1;
    for (Map.Entry<String, PeerClock> peer : peers.entrySet()) {
      PeerClock clock = peer.getValue().at(now.monotonicNanos());
      if (votes.test(peer.getKey()) && clock.greatestSkewNanos(now.offsetNanos()) <= maxSkewNanos) {
        agreeing++;
      }
    }
    return agreeing >= majority;
  }

  /** Reads the clocks, and forgets the answers that are too old to count. */
  private Now now() {
    Now now = read(time);
    if (Math.abs(now.offsetNanos() - last.offsetNanos()) > maxSkewNanos / 2) {
      // Whatever moved this clock may have moved the others, so only new answers count.
      peers.clear();
      steppedNanos = now.monotonicNanos();
    }
    last = now;
    peers.values().removeIf(it -> now.monotonicNanos() - it.heardNanos() > READING_LIFE_NANOS);
    return now;
  }

  /** A pause between reading the two clocks would look like a step, so it reads again after one. */
  private static Now read(TimeSource time) {
    for (int attempt = 1; ; attempt++) {
      long beforeNanos = time.monotonicNanos();
      long wallNanos = time.wallNanos();
      long afterNanos = time.monotonicNanos();
      if (afterNanos - beforeNanos < MILLISECONDS.toNanos(1) || attempt == 5) {
        return new Now(wallNanos, afterNanos);
      }
    }
  }
}
