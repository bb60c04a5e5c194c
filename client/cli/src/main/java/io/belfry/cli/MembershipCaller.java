package io.belfry.cli;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.belfry.client.ClusterStatus;
import io.belfry.v1.ListMembersRequest;
import io.belfry.v1.MemberStatus;
import io.belfry.v1.MembershipGrpc;
import io.belfry.v1.MembershipGrpc.MembershipBlockingStub;
import io.grpc.Deadline;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Makes the calls of {@code membership.proto}, which the client library does not offer. All are
 * safe to repeat, so it tries again, wherever the leader then is, until the session's time-out.
 */
final class MembershipCaller implements AutoCloseable {
  private static final Duration RETRY_PAUSE = Duration.ofMillis(100);

  private final Session session;
  private @Nullable ManagedChannel channel;

  MembershipCaller(Session session) {
    this.session = session;
  }

  List<MemberStatus> list() {
    return call(it -> it.listMembers(ListMembersRequest.getDefaultInstance()), Exit.UNAVAILABLE)
        .getMembersList();
  }

  <R> R change(Function<MembershipBlockingStub, R> call) {
    return call(call, Exit.UNKNOWN);
  }

  private <R> R call(Function<MembershipBlockingStub, R> call, Exit unanswered) {
    Deadline deadline = Deadline.after(session.timeout.toNanos(), NANOSECONDS);
    String why = "no answer within the time-out";
    while (!deadline.isExpired()) {
      try {
        return call.apply(MembershipGrpc.newBlockingStub(channel()).withDeadline(deadline));
      } catch (StatusRuntimeException e) {
        Status status = e.getStatus();
        if (status.getCode() == Status.Code.UNAVAILABLE) {
          why = String.valueOf(status.getDescription());
        } else if (status.getCode() != Status.Code.DEADLINE_EXCEEDED) {
          throw e;
        }
        close();
        pause(RETRY_PAUSE);
      }
    }
    throw new Failure(unanswered, why);
  }

  private ManagedChannel channel() {
    if (channel == null) {
      ClusterStatus cluster = session.client().cluster();
      String id = cluster.leaderId().orElse(cluster.nodeId());
      List<ClusterStatus.Member> members = cluster.members();
      ClusterStatus.Member chosen =
          members.stream().filter(it -> it.id().equals(id)).findAny().orElse(members.get(0));
      channel = session.channel(chosen.address());
    }
    return channel;
  }

  static void pause(Duration duration) {
    try {
      Thread.sleep(duration.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Failure(Exit.UNKNOWN, "interrupted");
    }
  }

  @Override
  public void close() {
    if (channel != null) {
      channel.shutdownNow();
      channel = null;
    }
  }
}
