package io.belfry.node.raft;

import com.google.protobuf.Message;
import io.grpc.Channel;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The two links to one member. Entries, snapshots and forwarded calls have one to themselves. If
 * heartbeats queued behind them, a large entry on a slow link would set off an election each time
 * it was sent. One thread calls {@link #tick}, and any may call the rest.
 */
final class PeerLinks {
  private static final Logger log = LoggerFactory.getLogger(PeerLinks.class);

  private final String address;
  private final PeerLink control;
  private final PeerLink bulk;
  private volatile String loggedTrouble = "";

  PeerLinks(
      Member member, PeerIdentity identity, PeerSecurity security, Runnable onUp, Runnable onDown) {
    PeerLink.Listener reporter =
        new PeerLink.Listener() {
          @Override
          public void up() {
            loggedTrouble = "";
            log.info("Connected to {} at {}.", member.id(), member.peerAddress());
            onUp.run();
          }

          @Override
          public void down(String trouble) {
            onDown.run();
            if (!trouble.equals(loggedTrouble)) {
              loggedTrouble = trouble;
              log.warn("No link to {}.", trouble);
            }
          }
        };
    address = member.peerAddress();
    control = new PeerLink(member, identity, security, reporter);
    bulk = new PeerLink(member, identity, security, trouble -> onDown.run());
  }

  CompletableFuture<Message> send(Message request, long timeoutMs) {
    // A heartbeat names only entries that the member has acknowledged, so it may overtake others.
    return (Frames.carriesEntries(request) ? bulk : control).send(request, timeoutMs);
  }

  String address() {
    return address;
  }

  Channel channel() {
    return bulk.channel();
  }

  boolean isUp() {
    return control.isUp() && bulk.isUp();
  }

  String trouble() {
    return control.isUp() ? bulk.trouble() : control.trouble();
  }

  String cause() {
    return control.isUp() ? bulk.cause() : control.cause();
  }

  void tick() {
    control.tick();
    bulk.tick();
  }

  void close() {
    control.close();
    bulk.close();
  }
}
