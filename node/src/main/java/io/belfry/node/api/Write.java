package io.belfry.node.api;

import com.google.common.hash.Hashing;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.Message;
import io.belfry.node.model.Command;
import io.belfry.node.model.Refusal;
import io.belfry.node.model.Refuse;
import io.belfry.node.model.Reply;
import io.belfry.node.raft.Consensus;
import io.grpc.Status;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** What all writes share: a queue, a request_id, and the way through the log and back. */
final class Write {
  private final Consensus consensus;
  private final String queue;
  private final String requestId;
  private final Message request;

  /** Checks the request_id, which is a field of {@code request}. */
  Write(Consensus consensus, String queue, String requestId, Message request) {
    this.consensus = consensus;
    this.queue = queue;
    this.requestId = Fields.requestId(requestId);
    this.request = request;
  }

  /** A command that lacks only its operation. */
  Command.Builder command() {
    Command.Builder command = Command.newBuilder().setQueue(queue);
    if (!requestId.isEmpty()) {
      command.setRequestId(requestId).setFingerprint(fingerprint(request));
    }
    return command;
  }

  /**
   * The command as {@code fill} completes it, or one that refuses the write if that throws. This is
   * for checks of the clock or the disk, which a repeat may fail though the first call passed: only
   * the engine knows whether the request_id is owed an earlier answer.
   */
  Command.Builder commandOrRefusal(
      Command.OperationCase operation, Consumer<Command.Builder> fill) {
    Command.Builder command = command();
    try {
      fill.accept(command);
    } catch (Failure reason) {
      command.setRefuse(
          Refuse.newBuilder().setOperation(operation.getNumber()).setRefusal(refusal(reason)));
    }
    return command;
  }

  private Refusal refusal(Failure reason) {
    boolean exhausted = reason.code() == Status.Code.RESOURCE_EXHAUSTED;
    // With no request_id nothing is owed. Still, what rests on the clock must pass the clock guard.
    if (exhausted && requestId.isEmpty()) {
      throw reason;
    }
    return Refusal.newBuilder()
        .setCode(
            exhausted ? Refusal.Code.CODE_RESOURCE_EXHAUSTED : Refusal.Code.CODE_INVALID_ARGUMENT)
        .setMessage(reason.description())
        .build();
  }

  /** The plan that proposes a fresh command on each attempt. */
  <R> Plan<R> plan(Supplier<Command.Builder> command, Function<Reply, R> answer) {
    return plan(() -> propose(command.get(), answer));
  }

  <R> Plan<R> plan(Supplier<CompletableFuture<R>> attempt) {
    return new Plan<>(Plan.Kind.WRITE, queue, !requestId.isEmpty(), 0, w -> attempt.get());
  }

  <R> CompletableFuture<R> propose(Command.Builder command, Function<Reply, R> answer) {
    return consensus
        .propose(command.build())
        .thenApply(
            reply -> {
              if (reply.hasRefusal()) {
                throw Failure.of(reply.getRefusal());
              }
              return answer.apply(reply);
            });
  }

  /**
   * A hash of a request without its request_id. It is the same on any node and in any release,
   * whatever the order of the request's maps.
   */
  static long fingerprint(Message request) {
    Message content =
        request.toBuilder()
            .clearField(request.getDescriptorForType().findFieldByName("request_id"))
            .build();
    byte[] bytes = new byte[content.getSerializedSize()];
    CodedOutputStream out = CodedOutputStream.newInstance(bytes);
    out.useDeterministicSerialization();
    try {
      content.writeTo(out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Hashing.farmHashFingerprint64().hashBytes(bytes).asLong();
  }
}
