package io.belfry.node.raft;

import static com.google.protobuf.WireFormat.WIRETYPE_LENGTH_DELIMITED;

import com.alipay.sofa.jraft.rpc.RpcRequests;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import io.belfry.node.raft.PeerProto.Frame;
import io.belfry.node.raft.PeerProto.Frame.Kind;
import io.belfry.node.raft.PeerProto.Greeting;
import io.belfry.node.raft.PeerProto.Report;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32C;

/** Puts messages into checksummed frames, and takes them out. */
final class Frames {
  /** An entry of the largest size, with room for those that JRaft sends along with it. */
  static final int MAX_BYTES = 2 * Inbox.MAX_COMMAND_BYTES;

  private record Type(Kind kind, Message request, Message answer) {}

  private static final List<Type> TYPES =
      List.of(
          new Type(
              Kind.KIND_APPEND_ENTRIES,
              RpcRequests.AppendEntriesRequest.getDefaultInstance(),
              RpcRequests.AppendEntriesResponse.getDefaultInstance()),
          new Type(Kind.KIND_REPORT, Greeting.getDefaultInstance(), Report.getDefaultInstance()),
          new Type(
              Kind.KIND_REQUEST_VOTE,
              RpcRequests.RequestVoteRequest.getDefaultInstance(),
              RpcRequests.RequestVoteResponse.getDefaultInstance()),
          new Type(
              Kind.KIND_TIMEOUT_NOW,
              RpcRequests.TimeoutNowRequest.getDefaultInstance(),
              RpcRequests.TimeoutNowResponse.getDefaultInstance()),
          new Type(
              Kind.KIND_INSTALL_SNAPSHOT,
              RpcRequests.InstallSnapshotRequest.getDefaultInstance(),
              RpcRequests.InstallSnapshotResponse.getDefaultInstance()),
          new Type(
              Kind.KIND_ERROR,
              RpcRequests.ErrorResponse.getDefaultInstance(),
              RpcRequests.ErrorResponse.getDefaultInstance()));

  private Frames() {}

  /** The kind of frame that carries a message, if members exchange such messages. */
  static Optional<Kind> kindOf(Message message) {
    for (Type type : TYPES) {
      if (type.request().getClass() == message.getClass()
          || type.answer().getClass() == message.getClass()) {
        return Optional.of(type.kind());
      }
    }
    return Optional.empty();
  }

  static boolean carriesEntries(Message request) {
    return request instanceof RpcRequests.AppendEntriesRequest append
        && (append.hasData() || append.getEntriesCount() > 0);
  }

  static Frame pack(long id, Message message) {
    ByteString body = encode(message);
    return Frame.newBuilder()
        .setId(id)
        .setKind(kindOf(message).orElseThrow())
        .setBody(body)
        .setBodyCrc32C(crc32c(body))
        .build();
  }

  /**
   * Leaves entries where they lie, as a last field behind the others. JRaft reuses their buffer
   * once the request has ended. By then gRPC has copied it, or else the checksum gives it away.
   */
  private static ByteString encode(Message message) {
    if (!(message instanceof RpcRequests.AppendEntriesRequest append) || !append.hasData()) {
      return message.toByteString();
    }
    ByteString.Output head = ByteString.newOutput();
    CodedOutputStream out = CodedOutputStream.newInstance(head, /* bufferSize= */ 128);
    try {
      append.toBuilder().clearData().build().writeTo(out);
      out.writeTag(RpcRequests.AppendEntriesRequest.DATA_FIELD_NUMBER, WIRETYPE_LENGTH_DELIMITED);
      out.writeUInt32NoTag(append.getData().size());
      out.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return head.toByteString().concat(append.getData());
  }

  static Message request(Frame frame) throws InvalidProtocolBufferException {
    return unpack(frame, typeOf(frame).request());
  }

  static Message answer(Frame frame) throws InvalidProtocolBufferException {
    return unpack(frame, typeOf(frame).answer());
  }

  private static Type typeOf(Frame frame) throws InvalidProtocolBufferException {
    for (Type type : TYPES) {
      if (type.kind() == frame.getKind()) {
        return type;
      }
    }
    throw new InvalidProtocolBufferException("unknown kind of frame " + frame.getKindValue());
  }

  private static Message unpack(Frame frame, Message prototype)
      throws InvalidProtocolBufferException {
    if (crc32c(frame.getBody()) != frame.getBodyCrc32C()) {
      throw new InvalidProtocolBufferException("a frame arrived with a wrong checksum");
    }
    // JRaft copies each entry out of the request, so nothing keeps the frame alive.
    CodedInputStream in = frame.getBody().newCodedInput();
    in.enableAliasing(true);
    return prototype.getParserForType().parseFrom(in);
  }

  private static int crc32c(ByteString bytes) {
    CRC32C crc = new CRC32C();
    for (ByteBuffer buffer : bytes.asReadOnlyByteBufferList()) {
      crc.update(buffer);
    }
    return (int) crc.getValue();
  }
}
