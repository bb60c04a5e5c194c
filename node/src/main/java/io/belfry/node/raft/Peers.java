package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.protobuf.Message;
import io.belfry.node.raft.PeerProto.Greeting;
import io.belfry.node.raft.PeerProto.Report;
import io.belfry.node.raft.PeerProto.Standing;
import io.grpc.Channel;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.LongSupplier;

/**
 * The links to the other members, and what each last said of itself. One thread at a time calls
 * {@link #follow} and {@link #tick}, and any may call the rest.
 */
final class Peers {
  private static final long ASK_TIMEOUT_MS = 2_000;
  private static final long RECENT_NANOS = MILLISECONDS.toNanos(ASK_TIMEOUT_MS);

  /** How often reports are asked for. A tick comes only so often, which rounds these up. */
  enum Pace {
    URGENT(0),
    USUAL(450),
    RESTING(850);

    private final long intervalNanos;

    Pace(long intervalMs) {
      this.intervalNanos = MILLISECONDS.toNanos(intervalMs);
    }
  }

  /** Hears each report on a network thread. */
  interface Listener {
    void heard(String memberId, long askedNanos, Report report);
  }

  /** An answer, with the time and the end of this node's log when the question was put. */
  private record Heard(String memberId, Report report, long askedSystemNanos, long ownLastIndex) {}

  private final Map<String, PeerLinks> links = new ConcurrentSkipListMap<>();
  private final Map<String, Heard> latest = new ConcurrentHashMap<>();
  private final PeerSecurity security;
  private final PeerIdentity identity;
  private final Storage storage;
  private final LongSupplier monotonicNanos;
  private final Listener listener;
  private final Runnable onLinkDown;
  private long askedNanos = System.nanoTime();

  /**
   * Connects nothing yet.
   *
   * @param monotonicNanos the clock of the times that the listener is given
   * @param onLinkDown runs, perhaps on a network thread, when a link needs a tick to come back
   */
  Peers(
      PeerSecurity security,
      PeerIdentity identity,
      Storage storage,
      LongSupplier monotonicNanos,
      Listener listener,
      Runnable onLinkDown) {
    this.security = security;
    this.identity = identity;
    this.storage = storage;
    this.monotonicNanos = monotonicNanos;
    this.listener = listener;
    this.onLinkDown = onLinkDown;
  }

  /** Keeps a link to each of the other members, and to nobody else. */
  void follow(Members members) {
    links.forEach(
        (id, link) -> {
          if (members.find(id).filter(it -> it.peerAddress().equals(link.address())).isEmpty()) {
            links.remove(id);
            link.close();
            latest.remove(id);
          }
        });
    for (Member member : members.others()) {
      if (!has(member.id())) {
        links.put(
            member.id(),
            new PeerLinks(member, identity, security, () -> ask(member.id()), onLinkDown));
      }
    }
  }

  boolean has(String memberId) {
    return links.containsKey(memberId);
  }

  CompletableFuture<Message> send(String memberId, Message request, long timeoutMs) {
    PeerLinks link = links.get(memberId);
    return link == null
        ? CompletableFuture.failedFuture(new IOException(noAddress(memberId)))
        : link.send(request, timeoutMs);
  }

  Channel channel(String memberId) {
    PeerLinks link = links.get(memberId);
    if (link == null) {
      throw new ConsensusException(ConsensusException.Reason.NOT_LEADER, noAddress(memberId));
    }
    return link.channel();
  }

  private static String noAddress(String memberId) {
    return "the address of " + memberId + " is not known";
  }

  /** Tends the links, and asks for reports if they are due. */
  void tick(Pace pace) {
    links.values().forEach(PeerLinks::tick);
    if (System.nanoTime() - askedNanos >= pace.intervalNanos) {
      askedNanos = System.nanoTime();
      links.keySet().forEach(this::ask);
    }
  }

  /**
   * Asks for reports, and waits a while for those of the members that can be reached. Returns the
   * {@code nanoTime} at which it asked.
   */
  long askAndWait(Duration limit) {
    long sinceNanos = System.nanoTime();
    links.keySet().forEach(this::ask);
    Threads.await(
        limit,
        () -> links.keySet().stream().allMatch(id -> !isUp(id) || heardSince(id, sinceNanos)));
    return sinceNanos;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // An unanswered question is soon asked again.
  private void ask(String memberId) {
    long askedSystemNanos = System.nanoTime();
    long askedGuardNanos = monotonicNanos.getAsLong();
    long ownLastIndex = storage.lastId().getIndex();
    Greeting greeting =
        Greeting.newBuilder().setRoster(storage.roster().members().roster()).build();
    send(memberId, greeting, ASK_TIMEOUT_MS)
        .thenAccept(
            answer -> {
              if (answer instanceof Report report) {
                latest.put(memberId, new Heard(memberId, report, askedSystemNanos, ownLastIndex));
                listener.heard(memberId, askedGuardNanos, report);
              }
            });
  }

  /** Whether a member can be reached, and has answered a question put since the given time. */
  boolean heardSince(String memberId, long sinceNanos) {
    Heard heard = latest.get(memberId);
    return heard != null && heard.askedSystemNanos() - sinceNanos >= 0 && isUp(memberId);
  }

  /** What a member said in the last two seconds, if it can still be reached. */
  Optional<Report> recentReport(String memberId) {
    return Optional.ofNullable(latest.get(memberId))
        .filter(unused -> heardSince(memberId, System.nanoTime() - RECENT_NANOS))
        .map(Heard::report);
  }

  /** Why a member has no recent report. */
  String whySilent(String memberId) {
    PeerLinks link = links.get(memberId);
    if (link == null) {
      return "not connected yet";
    }
    return link.isUp() ? "it does not answer" : link.cause();
  }

  /** How far a member's log is behind this node's. A silent one falls further behind. */
  long entriesBehind(String memberId) {
    Heard heard = latest.get(memberId);
    long ownLastIndex =
        heard != null && recentReport(memberId).isPresent()
            ? heard.ownLastIndex()
            : storage.lastId().getIndex();
    return Math.max(0, ownLastIndex - (heard == null ? 0 : heard.report().getLastIndex()));
  }

  /**
   * The fittest voter to take over, among those asked since the given {@code nanoTime}. It fires
   * nothing until it has applied its whole log, so what counts is how far it has applied.
   */
  Optional<String> successor(long sinceNanos) {
    List<String> voters = storage.roster().members().voters();
    return latest.values().stream()
        .filter(it -> voters.contains(it.memberId()) && heardSince(it.memberId(), sinceNanos))
        .filter(it -> it.report().getStanding() == Standing.STANDING_VOTING)
        .filter(it -> it.report().getClockTrusted())
        .max(Comparator.comparingLong(it -> it.report().getAppliedIndex()))
        .map(Heard::memberId);
  }

  /** For each member that cannot be reached, why not. */
  List<String> troubles() {
    return links.values().stream().filter(link -> !link.isUp()).map(PeerLinks::trouble).toList();
  }

  boolean allUp() {
    return links.values().stream().allMatch(PeerLinks::isUp);
  }

  /** Whether this is another member, and a link to it is down. */
  boolean isDown(String memberId) {
    return has(memberId) && !isUp(memberId);
  }

  private boolean isUp(String memberId) {
    PeerLinks link = links.get(memberId);
    return link != null && link.isUp();
  }

  void close() {
    links.values().forEach(PeerLinks::close);
  }
}
