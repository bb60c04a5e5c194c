package io.belfry.node.api;

import io.belfry.node.security.Grant;
import io.belfry.node.security.Role;
import io.belfry.node.security.Tokens;
import io.grpc.Metadata;
import io.grpc.Status;
import org.jspecify.annotations.Nullable;

/** One caller's token, and the rules on which calls and queues it is good for. */
final class Access {
  private static final Metadata.Key<String> AUTHORIZATION =
      Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

  private final Grant grant;
  private final @Nullable String authorization;

  private Access(Grant grant, @Nullable String authorization) {
    this.grant = grant;
    this.authorization = authorization;
  }

  /** Checks the token in a call's headers, and its right to the method, or throws. */
  static Access to(String fullMethodName, Metadata headers, Tokens tokens) {
    String authorization = headers.get(AUTHORIZATION);
    Access access = new Access(authenticate(tokens, authorization), authorization);
    access.requireRoleFor(fullMethodName);
    return access;
  }

  static Grant authenticate(Tokens tokens, @Nullable String authorization) {
    return tokens
        .authenticate(authorization)
        .orElseThrow(
            () ->
                new Failure(
                    Status.Code.UNAUTHENTICATED,
                    Failure.Outcome.REFUSED,
                    authorization == null
                        ? "this node needs a token, in the header \"authorization: Bearer TOKEN\""
                        : "the token is not one of those in this node's settings"));
  }

  Grant grant() {
    return grant;
  }

  /** With these a follower passes the call on, so that the leader checks the token too. */
  Metadata headers() {
    Metadata headers = new Metadata();
    if (authorization != null) {
      headers.put(AUTHORIZATION, authorization);
    }
    return headers;
  }

  /** A call that names no queue either touches none, or keeps to the token's by itself. */
  void requireQueue(String queue) {
    if (!queue.isEmpty() && !grant.covers(queue)) {
      throw denied(
          "is for the queues that begin with \"%s\", and not for \"%s\""
              .formatted(grant.queuePrefix(), queue));
    }
  }

  private void requireRoleFor(String method) {
    switch (method) {
      case "belfry.v1.Scheduler/Schedule",
          "belfry.v1.Scheduler/ScheduleBatch",
          "belfry.v1.Scheduler/Reschedule",
          "belfry.v1.Scheduler/Cancel",
          "belfry.v1.Scheduler/Gather" ->
          require(Role.PRODUCE, method);
      case "belfry.v1.Scheduler/Receive",
          "belfry.v1.Scheduler/Ack",
          "belfry.v1.Scheduler/Nack",
          "belfry.v1.Scheduler/Extend" ->
          require(Role.CONSUME, method);
      case "belfry.v1.Scheduler/GetJob",
          "belfry.v1.Scheduler/ListJobs",
          "belfry.v1.Admin/ListQueues",
          "belfry.v1.Membership/ListMembers",
          "belfry.node.Overviews/GetOverview" ->
          require(Role.READ, method);
      case "belfry.v1.Admin/UpdateQueue", "belfry.v1.Admin/DeleteQueue" ->
          require(Role.ADMIN, method);
      case "belfry.v1.Admin/GetCluster",
          "grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
          "grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo" -> {
        // Every client has to find the leader, and the contract is no secret.
      }
      default -> {
        require(Role.ADMIN, method);
        if (!grant.coversAllQueues()) {
          throw denied("has a queue prefix, and " + method + " concerns the whole cluster");
        }
      }
    }
  }

  private void require(Role role, String method) {
    if (!grant.has(role)) {
      throw denied("lacks the role " + role + ", which " + method + " needs");
    }
  }

  private Failure denied(String why) {
    return new Failure(
        Status.Code.PERMISSION_DENIED,
        Failure.Outcome.REFUSED,
        "the token " + grant.name() + " " + why);
  }
}
