package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.protobuf.Empty;
import io.belfry.node.raft.PeerProto.Report;
import io.belfry.node.raft.PeerProto.Standing;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;

/**
 * The links to the other members, and what each last said of itself. One thread calls {@link
 * #tick}, and any may call the rest.
 */
final class Peers {
  private static final long ASK_INTERVAL_NANOS = MILLISECONDS.toNanos(450);
  private static final long ASK_TIMEOUT_MS = 2_000;

  /** Hears each report on a network thread. */
  interface Listener {
    void heard(String memberId, long askedNanos, Report report);
  }

  private record Heard(String memberId, Report report, long askedSystemNanos) {}

  private final Map<String, PeerLinks> links = new LinkedHashMap<>();
  private final Map<String, Heard> latest = new ConcurrentHashMap<>();
  private final LongSupplier monotonicNanos;
  private final Listener listener;
  private long askedNanos = System.nanoTime();

  /**
   * Connects nothing yet.
   *
   * @param monotonicNanos the clock of the times that the listener is given
   */
  Peers(RaftSettings settings, LongSupplier monotonicNanos, Listener listener) {
    this.monotonicNanos = monotonicNanos;
    this.listener = listener;
    PeerIdentity identity = new PeerIdentity(settings);
    for (Member member : settings.peers()) {
      links.put(
          member.id(),
          new PeerLinks(member, identity, settings.security(), () -> ask(member.id())));
    }
  }

  PeerLinks link(String memberId) {
    PeerLinks link = links.get(memberId);
    if (link == null) {
      throw new IllegalArgumentException(memberId + " is not one of the other members");
    }
    return link;
  }

  /** Tends the links, and asks for reports if they are due or are needed at once. */
  void tick(boolean urgent) {
    links.values().forEach(PeerLinks::tick);
    if (urgent || System.nanoTime() - askedNanos >= ASK_INTERVAL_NANOS) {
      askedNanos = System.nanoTime();
      askAll();
    }
  }

  void askAll() {
    links.keySet().forEach(this::ask);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // An unanswered question is soon asked again.
  private void ask(String memberId) {
    long askedSystemNanos = System.nanoTime();
    long askedGuardNanos = monotonicNanos.getAsLong();
    link(memberId)
        .send(Empty.getDefaultInstance(), ASK_TIMEOUT_MS)
        .thenAccept(
            answer -> {
              if (answer instanceof Report report) {
                latest.put(memberId, new Heard(memberId, report, askedSystemNanos));
                listener.heard(memberId, askedGuardNanos, report);
              }
            });
  }

  /** The fittest member to take over, among those asked since the given {@code nanoTime}. */
  Optional<String> successor(long sinceNanos) {
    return latest.values().stream()
        .filter(it -> it.askedSystemNanos() - sinceNanos >= 0 && link(it.memberId()).isUp())
        .filter(it -> it.report().getStanding() == Standing.STANDING_VOTING)
        .filter(it -> it.report().getClockTrusted())
        .max(Comparator.comparingLong(it -> it.report().getLastIndex()))
        .map(Heard::memberId);
  }

  /** Whether every member that can be reached has answered a question put since the given time. */
  boolean allHeardSince(long sinceNanos) {
    return links.keySet().stream()
        .filter(id -> link(id).isUp())
        .map(latest::get)
        .allMatch(it -> it != null && it.askedSystemNanos() - sinceNanos >= 0);
  }

  /** For each member that cannot be reached, why not. */
  List<String> troubles() {
    return links.values().stream().filter(link -> !link.isUp()).map(PeerLinks::trouble).toList();
  }

  void close() {
    links.values().forEach(PeerLinks::close);
  }
}
