package io.belfry.node.raft;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.ClientInterceptor;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.stub.MetadataUtils;
import java.util.Optional;

/**
 * Turns away calls on the peer port that were meant for another cluster or another member. It
 * guards against a wrong address in someone's settings, and is not authentication.
 */
final class PeerIdentity implements ServerInterceptor {
  private static final Metadata.Key<byte[]> CLUSTER = key("belfry-cluster-bin");
  private static final Metadata.Key<byte[]> FROM = key("belfry-from-bin");
  private static final Metadata.Key<byte[]> TO = key("belfry-to-bin");

  private final RaftSettings settings;

  PeerIdentity(RaftSettings settings) {
    this.settings = settings;
  }

  /** Names the cluster and both ends on each call to a member. */
  ClientInterceptor addressedTo(String memberId) {
    Metadata headers = new Metadata();
    headers.put(CLUSTER, settings.clusterId().getBytes(UTF_8));
    headers.put(FROM, settings.nodeId().getBytes(UTF_8));
    headers.put(TO, memberId.getBytes(UTF_8));
    return MetadataUtils.newAttachHeadersInterceptor(headers);
  }

  @Override
  public <Q, A> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
    Optional<String> objection = objection(headers);
    if (objection.isEmpty()) {
      return next.startCall(call, headers);
    }
    call.close(Status.UNAVAILABLE.withDescription(objection.get()), new Metadata());
    return new ServerCall.Listener<>() {};
  }

  private Optional<String> objection(Metadata headers) {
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
    if (settings.peers().stream().noneMatch(member -> member.id().equals(from))) {
      return Optional.of("the caller is not among the other members in the settings of " + self);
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
