package io.belfry.node.api;

import com.google.common.net.HostAndPort;
import io.belfry.node.raft.ChangeRefusedException;
import io.belfry.node.raft.Cluster;
import io.belfry.node.raft.Member;
import io.belfry.v1.AddMemberRequest;
import io.belfry.v1.AddMemberResponse;
import io.belfry.v1.ListMembersResponse;
import io.belfry.v1.MemberStatus;
import io.belfry.v1.MembershipGrpc;
import io.belfry.v1.RemoveMemberRequest;
import io.belfry.v1.RemoveMemberResponse;
import io.belfry.v1.TransferLeaderRequest;
import io.belfry.v1.TransferLeaderResponse;
import io.grpc.Status;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** Checks and translates the calls that change the members. Any thread may call it. */
final class MemberCalls {
  private static final int MAX_ID_BYTES = 64;
  private static final int MAX_ADDRESS_BYTES = 261;

  private final Cluster cluster;

  private MemberCalls(Cluster cluster) {
    this.cluster = cluster;
  }

  static List<Operation<?, ?>> operations(Cluster cluster) {
    MemberCalls calls = new MemberCalls(cluster);
    return List.of(
        new Operation<>(MembershipGrpc.getListMembersMethod(), request -> calls.list()),
        new Operation<>(MembershipGrpc.getAddMemberMethod(), calls::add),
        new Operation<>(MembershipGrpc.getRemoveMemberMethod(), calls::remove),
        new Operation<>(MembershipGrpc.getTransferLeaderMethod(), calls::transferLeader));
  }

  private Plan<ListMembersResponse> list() {
    return Plan.read(
        "",
        () ->
            cluster
                .memberAdmin()
                .list()
                .thenApply(all -> ListMembersResponse.newBuilder().addAllMembers(all).build()));
  }

  private Plan<AddMemberResponse> add(AddMemberRequest request) {
    Member member =
        new Member(
            id(request.getId()),
            address("client_address", request.getClientAddress()),
            address("peer_address", request.getPeerAddress()));
    if (member.peerAddress().equals(member.clientAddress())) {
      throw Failure.invalid("peer_address and client_address must differ");
    }
    return change(
        () -> cluster.memberAdmin().add(member),
        all -> AddMemberResponse.newBuilder().addAllMembers(all).build());
  }

  private Plan<RemoveMemberResponse> remove(RemoveMemberRequest request) {
    String id = id(request.getId());
    return change(
        () -> cluster.memberAdmin().remove(id),
        all -> RemoveMemberResponse.newBuilder().addAllMembers(all).build());
  }

  private Plan<TransferLeaderResponse> transferLeader(TransferLeaderRequest request) {
    String id = id(request.getId());
    return change(
        () -> cluster.memberAdmin().transferLeader(id),
        all -> TransferLeaderResponse.getDefaultInstance());
  }

  private static <R> Plan<R> change(
      Supplier<CompletableFuture<List<MemberStatus>>> start,
      Function<List<MemberStatus>, R> reply) {
    return Plan.read("", () -> translate(start.get(), reply)).as(Plan.Kind.WRITE);
  }

  /** Cancelling the result cancels a change that has not had its turn yet. */
  @SuppressWarnings("FutureReturnValueIgnored") // The callback only passes a cancellation on.
  private static <R> CompletableFuture<R> translate(
      CompletableFuture<List<MemberStatus>> change, Function<List<MemberStatus>, R> reply) {
    CompletableFuture<R> result =
        change.handle(
            (members, error) -> {
              if (error instanceof ChangeRefusedException) {
                throw new Failure(
                    Status.Code.FAILED_PRECONDITION,
                    Failure.Outcome.REFUSED,
                    String.valueOf(error.getMessage()));
              }
              if (error != null) {
                throw Failure.of(error);
              }
              return reply.apply(members);
            });
    result.whenComplete((unused, error) -> change.cancel(false));
    return result;
  }

  private static String id(String value) {
    Fields.text("id", value, MAX_ID_BYTES);
    if (!value.matches("[A-Za-z0-9._-]+")) {
      throw Failure.invalid(
          "id is '" + value + "'; it must be 1 to 64 letters, digits, '.', '_' or '-'");
    }
    return value;
  }

  private static String address(String field, String value) {
    Fields.text(field, value, MAX_ADDRESS_BYTES);
    if (!isAddress(value)) {
      throw Failure.invalid(
          field + " is '" + value + "'; it must be host:port, with a port from 1 to 65535");
    }
    return HostAndPort.fromString(value).toString();
  }

  private static boolean isAddress(String value) {
    try {
      HostAndPort address = HostAndPort.fromString(value).requireBracketsForIPv6();
      return address.getHost().matches("[A-Za-z0-9._:%-]+") && address.getPortOrDefault(0) > 0;
    } catch (IllegalArgumentException e) {
      return false;
    }
  }
}
