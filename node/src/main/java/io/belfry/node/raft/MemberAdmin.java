package io.belfry.node.raft;

import io.belfry.v1.MemberStatus;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The leader's side of {@code membership.proto}. Any thread may call it and no call blocks. Futures
 * fail with a {@link ChangeRefusedException}, or with a {@link ConsensusException} if the call may
 * be made again.
 */
public interface MemberAdmin {
  CompletableFuture<List<MemberStatus>> list();

  /** Completes once the node is recorded as joining, or is a member already. */
  CompletableFuture<List<MemberStatus>> add(Member member);

  /** Completes once the node is no member. A leader hands over instead, and fails the call. */
  CompletableFuture<List<MemberStatus>> remove(String id);

  /** Completes once the member leads. */
  CompletableFuture<List<MemberStatus>> transferLeader(String id);
}
