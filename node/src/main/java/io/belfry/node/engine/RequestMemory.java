package io.belfry.node.engine;

import io.belfry.node.model.Command;
import io.belfry.node.model.Leased;
import io.belfry.node.model.Refusal;
import io.belfry.node.model.Remembered;
import io.belfry.node.model.Reply;
import io.belfry.node.model.SweepRequests;
import io.belfry.node.model.Withdraw;
import io.belfry.node.store.RequestTable;
import org.jspecify.annotations.Nullable;

/** Gives a repeated {@code request_id} its first answer. */
final class RequestMemory {
  private final RequestTable requests;

  RequestMemory(RequestTable requests) {
    this.requests = requests;
  }

  /** The first answer to this command's request id, or null if it has not been seen. */
  @Nullable Reply recall(Command command) {
    if (command.getRequestId().isEmpty()) {
      return null;
    }
    Remembered first = requests.find(scope(command), command.getQueue(), command.getRequestId());
    if (first == null) {
      return null;
    }
    if (first.getFingerprint() != command.getFingerprint()) {
      return Refusals.invalid("request_id was already used for a request with other content");
    }
    return first.getReply();
  }

  void remember(Command command, Reply reply) {
    // A poll that leased nothing, and a call turned away for want of room, may be tried afresh.
    if (command.getRequestId().isEmpty()
        || command.hasRefuse()
        || reply.getRefusal().getCode() == Refusal.Code.CODE_RESOURCE_EXHAUSTED
        || (reply.hasLeased() && reply.getLeased().getIds().isEmpty())) {
      return;
    }
    Reply kept =
        reply.hasLeased()
            ? Reply.newBuilder()
                .setLeased(reply.getLeased().toBuilder().clearResponse().clearFirstDueTimesMs())
                .build()
            : reply;
    requests.put(
        scope(command),
        command.getQueue(),
        command.getRequestId(),
        Remembered.newBuilder().setFingerprint(command.getFingerprint()).setReply(kept).build());
  }

  /** Forgets what a reservation leased and returns it, or null if it has nothing to withdraw. */
  @Nullable Leased takeBack(String queue, Withdraw.Item item) {
    Remembered first = requests.find(Command.LEASE_FIELD_NUMBER, queue, item.getRequestId());
    Leased leased = first == null ? null : first.getReply().getLeased();
    if (leased == null
        || leased.getReservation() == 0
        || leased.getReservation() != item.getReservation()) {
      return null;
    }
    requests.forget(Command.LEASE_FIELD_NUMBER, queue, item.getRequestId());
    return leased;
  }

  Reply sweep(SweepRequests command) {
    // The check keeps a proposal that was made twice from forgetting two generations.
    if (command.getGeneration() == requests.generation()) {
      requests.startGeneration();
    }
    return Reply.getDefaultInstance();
  }

  private static int scope(Command command) {
    return command.hasRefuse()
        ? command.getRefuse().getOperation()
        : command.getOperationCase().getNumber();
  }
}
