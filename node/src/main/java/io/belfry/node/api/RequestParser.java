package io.belfry.node.api;

import com.google.common.io.ByteStreams;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DiscardUnknownFieldsParser;
import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import com.google.protobuf.WireFormat;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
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

  private final String typeName;
  private final Parser<Q> parser;
  private final List<FieldDescriptor> lists;

  @SuppressWarnings("unchecked") // A generated method's prototype parses into its own type.
  RequestParser(MethodDescriptor<Q, ?> method) {
    Q prototype =
        Objects.requireNonNull(
            ((MethodDescriptor.PrototypeMarshaller<Q>) method.getRequestMarshaller())
                .getMessagePrototype());
    this.typeName = prototype.getDescriptorForType().getName();
    this.parser = DiscardUnknownFieldsParser.wrap((Parser<Q>) prototype.getParserForType());
    this.lists =
        prototype.getDescriptorForType().getFields().stream()
            .filter(field -> field.isRepeated() && !field.isMapField())
            .toList();
  }

  Q parse(byte[] bytes) {
    try {
      for (FieldDescriptor list : lists) {
        Fields.entries(list.getName(), count(bytes, list.getNumber()));
      }
      return parser.parseFrom(bytes);
    } catch (IOException e) {
      throw Failure.invalid("the request is not a well-formed " + typeName + ": " + e.getMessage());
    }
  }

  private static int count(byte[] bytes, int fieldNumber) throws IOException {
    CodedInputStream in = CodedInputStream.newInstance(bytes);
    int count = 0;
    for (int tag = in.readTag(); tag != 0 && in.skipField(tag); tag = in.readTag()) {
      if (WireFormat.getTagFieldNumber(tag) == fieldNumber) {
        count++;
      }
    }
    return count;
  }
}
