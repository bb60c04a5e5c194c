package io.belfry.node.api;

import com.google.common.io.ByteStreams;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DiscardUnknownFieldsParser;
import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;

/**
 * Parses one type of request, in place of gRPC's own marshaller, which reports a malformed message
 * as the server's fault and builds whatever it is sent. Four MiB can hold two million empty jobs or
 * unknown fields, and as objects those would fill the heap.
 */
final class RequestParser<Q extends Message> {
  /** Hands a request over unparsed. */
  static final MethodDescriptor.Marshaller<byte[]> BYTES =
      new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] value) {
          return new ByteArrayInputStream(value);
        }

        @Override
        public byte[] parse(InputStream stream) {
          try {
            if (!(stream instanceof KnownLength)) {
              return stream.readAllBytes();
            }
            byte[] bytes = new byte[stream.available()];
            ByteStreams.readFully(stream, bytes);
            return bytes;
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        }
      };

  /** The objects behind a job, a header or a receipt, which can be a few bytes on the wire. */
  private static final int ENTRY_OVERHEAD_BYTES = 200;

  private final Descriptor type;
  private final Parser<Q> parser;

  @SuppressWarnings("unchecked") // A generated method's prototype parses into its own type.
  RequestParser(MethodDescriptor<Q, ?> method) {
    Q prototype =
        Objects.requireNonNull(
            ((MethodDescriptor.PrototypeMarshaller<Q>) method.getRequestMarshaller())
                .getMessagePrototype());
    this.type = prototype.getDescriptorForType();
    this.parser = DiscardUnknownFieldsParser.wrap((Parser<Q>) prototype.getParserForType());
  }

  /** About how much heap the request will take. It refuses a list that is too long. */
  long heapBytes(byte[] bytes) {
    try {
      long entries = countEntries(CodedInputStream.newInstance(bytes), type);
      // A request is held twice: as it came, and as a log entry.
      return 2L * bytes.length + entries * ENTRY_OVERHEAD_BYTES;
    } catch (IOException e) {
      throw malformed(e);
    }
  }

  Q parse(byte[] bytes) {
    try {
      // Payloads stay in the request's bytes, which are held no longer than they are.
      CodedInputStream in = UnsafeByteOperations.unsafeWrap(bytes).newCodedInput();
      in.enableAliasing(true);
      Q request = parser.parseFrom(in);
      in.checkLastTagWas(0);
      return request;
    } catch (IOException e) {
      throw malformed(e);
    }
  }

  private Failure malformed(IOException e) {
    return Failure.invalid(
        "the request is not a well-formed " + type.getName() + ": " + e.getMessage());
  }

  /** The entries of a message's lists and maps, at any depth. No message has two lists. */
  private static long countEntries(CodedInputStream in, Descriptor message) throws IOException {
    long entries = 0;
    int listLength = 0;
    String listName = "";
    for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
      FieldDescriptor field = message.findFieldByNumber(WireFormat.getTagFieldNumber(tag));
      boolean repeated = field != null && field.isRepeated();
      entries += repeated ? 1 : 0;
      if (field != null && repeated && !field.isMapField()) {
        listName = field.getName();
        listLength++;
        if (field.getType() == FieldDescriptor.Type.MESSAGE
            && WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED) {
          int outerLimit = in.pushLimit(in.readRawVarint32());
          entries += countEntries(in, field.getMessageType());
          in.popLimit(outerLimit);
          continue;
        }
      }
      if (!in.skipField(tag)) {
        throw new IOException("a group ends that never began");
      }
    }
    Fields.entries(listName, listLength);
    return entries;
  }
}
