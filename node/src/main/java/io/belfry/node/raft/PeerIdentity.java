package io.belfry.node.raft;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Longs;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.stub.MetadataUtils;
import java.util.Optional;
import java.util.Set;

/**
 * Turns away calls on the peer port that were meant for another cluster or another member. It
 * guards against a wrong address in someone's settings, and is not authentication.
 *
 * <p>A caller that is not known as a member may only exchange frames. It may be a leader that was
 * added while this node was away, or a removed node that has yet to learn of it.
 */
final class PeerIdentity implements ServerInterceptor {
  private static final Metadata.Key<byte[]> CLUSTER = key("belfry-cluster-bin");
  private static final Metadata.Key<byte[]> ORIGIN = key("belfry-origin-bin");
  private static final Metadata.Key<byte[]> FROM = key("belfry-from-bin");
  private static final Metadata.Key<byte[]> TO = key("belfry-to-bin");
  private static final Set<String> OPEN_TO_STRANGERS =
      Set.of(
          PeerGrpc.getExchangeMethod().getFullMethodName(),
          PeerGrpc.getGreetMethod().getFullMethodName());

  private final RaftSettings settings;
  private final RosterFile roster;

  PeerIdentity(RaftSettings settings, RosterFile roster) {
    this.settings = settings;
    this.roster = roster;
  }

  /** Names the cluster and both ends on each call to a member. */
  ClientInterceptor addressedTo(String memberId) {
    Metadata headers = new Metadata();
    headers.put(CLUSTER, settings.clusterId().getBytes(UTF_8));
    headers.put(FROM, settings.nodeId().getBytes(UTF_8));
    headers.put(TO, memberId.getBytes(UTF_8));
    return new ClientInterceptor() {
      @Override
      public <Q, A> ClientCall<Q, A> interceptCall(
          MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
        Metadata all = new Metadata();
        all.merge(headers);
        all.put(ORIGIN, Longs.toByteArray(roster.members().roster().getOrigin()));
        return MetadataUtils.newAttachHeadersInterceptor(all).interceptCall(method, options, next);
      }
    };
  }

  @Override
  public <Q, A> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
    Optional<String> objection = objection(headers, call.getMethodDescriptor().getFullMethodName());
    if (objection.isEmpty()) {
      return next.startCall(call, headers);
    }
    call.close(Status.UNAVAILABLE.withDescription(objection.get()), new Metadata());
    return new ServerCall.Listener<>() {};
  }

  private Optional<String> objection(Metadata headers, String method) {
    String self = settings.nodeId();
    String from = text(headers, FROM);
    if (from.isEmpty()) {
      return Optional.of("this is the peer port of " + self + "; clients use its client port");
    }
    if (!text(headers, CLUSTER).equals(settings.clusterId())) {
      return Optional.of("the node at this address belongs to another cluster");
    }
    if (!text(headers, TO).equals(self)) {
      return Optional.of("the node at this address is " + self);
    }
    byte[] origin = headers.get(ORIGIN);
    if (origin != null
        && origin.length == Long.BYTES
        && roster.isForeign(Longs.fromByteArray(origin))) {
      return Optional.of(self + " holds the data of another cluster with the same cluster-id");
    }
    if (!roster.members().includes(from) && !OPEN_TO_STRANGERS.contains(method)) {
      return Optional.of(from + " is not a member, as far as " + self + " knows");
    }
    return Optional.empty();
  }

  private static String text(Metadata headers, Metadata.Key<byte[]> key) {
    byte[] value = headers.get(key);
    return value == null ? "" : new String(value, UTF_8);
  }

  private static Metadata.Key<byte[]> key(String name) {
    return Metadata.Key.of(name, Metadata.BINARY_BYTE_MARSHALLER);
  }
}
