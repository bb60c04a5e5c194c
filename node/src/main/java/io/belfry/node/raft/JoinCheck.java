package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import io.belfry.node.raft.PeerProto.Greeting;
import io.belfry.node.raft.PeerProto.Report;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.shaded.io.netty.handler.ssl.NotSslRecordException;
import java.util.List;
import javax.net.ssl.SSLException;

/** Finds out, before anything is recorded, whether a node can be added. It blocks. */
final class JoinCheck {
  private static final int MAX_MEMBERS = 9;
  private static final long ANSWER_SECONDS = 5;

  private JoinCheck() {}

  /** Throws a {@link ChangeRefusedException} that says what stands in the way. */
  static void require(Member node, Members members, RaftSettings settings, PeerIdentity identity) {
    if (settings.peerBind().getPort() == 0) {
      throw new ChangeRefusedException("an embedded node has no peer port, so it stays alone");
    }
    if (members.all().size() >= MAX_MEMBERS) {
      throw new ChangeRefusedException("a cluster has at most " + MAX_MEMBERS + " members");
    }
    for (Member member : members.all()) {
      requireUsable(member);
      if (member.peerAddress().equals(node.peerAddress())
          || member.clientAddress().equals(node.clientAddress())) {
        throw new ChangeRefusedException(
            "%s has one of those addresses (%s for peers, %s for clients); remove it first"
                .formatted(member.id(), member.peerAddress(), member.clientAddress()));
      }
    }
    requireUsable(node);
    Report report = greet(node, settings, identity);
    long origin = report.getRoster().getOrigin();
    if (origin == 0 ? report.getLastIndex() > 0 : origin != members.roster().getOrigin()) {
      throw new ChangeRefusedException(
          node.id() + " holds another cluster's data; start it with an empty data directory");
    }
    if (origin == 0 && !report.getJoin()) {
      throw new ChangeRefusedException(node.id() + " must be started with join = true");
    }
  }

  private static void requireUsable(Member member) {
    for (String address : new String[] {member.peerAddress(), member.clientAddress()}) {
      String host = HostAndPort.fromString(address).getHost();
      if (host.matches("[0.:]+")
          && InetAddresses.isInetAddress(host)
          && InetAddresses.forString(host).isAnyLocalAddress()) {
        throw new ChangeRefusedException(
            "%s is known as %s, which no other machine can reach; it needs a real address"
                .formatted(member.id(), address));
      }
    }
  }

  private static Report greet(Member node, RaftSettings settings, PeerIdentity identity) {
    Member reached = settings.override(node);
    ManagedChannel channel = PeerLink.openChannel(reached, identity, settings.security());
    try {
      return PeerGrpc.newBlockingStub(channel)
          .withDeadlineAfter(ANSWER_SECONDS, SECONDS)
          .greet(Greeting.getDefaultInstance());
    } catch (StatusRuntimeException e) {
      String source =
          reached.peerAddress().equals(node.peerAddress())
              ? ""
              : ", the address in the settings of " + settings.nodeId();
      throw new ChangeRefusedException(
          "cannot reach %s at %s%s: %s"
              .formatted(
                  node.id(),
                  reached.peerAddress(),
                  source,
                  why(e.getStatus(), settings.security())));
    } finally {
      channel.shutdownNow();
    }
  }

  private static String why(Status status, PeerSecurity security) {
    if (status.getCode() == Status.Code.DEADLINE_EXCEEDED) {
      return "no answer within " + ANSWER_SECONDS + " s";
    }
    if (status.getCode() == Status.Code.UNIMPLEMENTED) {
      return "that is not a peer port";
    }
    Throwable cause = status.getCause();
    String problem =
        String.valueOf(
            cause == null ? status.getDescription() : Throwables.getRootCause(cause).getMessage());
    // A port that wants TLS just hangs up on a caller without it.
    boolean hungUp = problem.startsWith("Network closed") || problem.contains("Connection reset");
    if (hungUp && security.outgoing() instanceof InsecureChannelCredentials) {
      return "it hung up; is it running, and without tls settings, as this cluster is?";
    }
    if (cause == null) {
      return problem;
    }
    List<Throwable> causes = Throwables.getCausalChain(cause);
    if (causes.stream().anyMatch(NotSslRecordException.class::isInstance)) {
      return "it does not speak TLS, and this cluster does";
    }
    String advice =
        causes.stream().anyMatch(SSLException.class::isInstance)
            ? "it needs this cluster's tls.ca, and a certificate from it for that host"
            : "is it running, with join = true?";
    return problem + "; " + advice;
  }
}
