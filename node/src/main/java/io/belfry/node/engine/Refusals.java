package io.belfry.node.engine;

import io.belfry.node.model.Limits;
import io.belfry.node.model.Refusal;
import io.belfry.node.model.Reply;

/** Replies that say that nothing changed. */
final class Refusals {
  private Refusals() {}

  static Reply invalid(String message) {
    return of(Refusal.Code.CODE_INVALID_ARGUMENT, message);
  }

  static Reply notFound(String message) {
    return of(Refusal.Code.CODE_NOT_FOUND, message);
  }

  static Reply wrongState(String message) {
    return of(Refusal.Code.CODE_FAILED_PRECONDITION, message);
  }

  static Reply tooManyQueues() {
    return of(
        Refusal.Code.CODE_RESOURCE_EXHAUSTED,
        "queue does not exist, and the limit of " + Limits.MAX_QUEUES + " queues is reached");
  }

  private static Reply of(Refusal.Code code, String message) {
    return Reply.newBuilder()
        .setRefusal(Refusal.newBuilder().setCode(code).setMessage(message))
        .build();
  }
}
