package io.belfry.node.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import io.grpc.Deadline;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.netty.shaded.io.netty.handler.codec.http.FullHttpResponse;
import io.grpc.netty.shaded.io.netty.handler.codec.http.HttpHeaders;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One unary call in the Connect protocol, in JSON or in protobuf's binary form. */
record ConnectRoute(
    Calls calls,
    MethodDescriptor<?, ?> method,
    boolean json,
    @Nullable String authorization,
    @Nullable Deadline deadline)
    implements Route {
  private static final String BINARY = "application/proto";
  private static final int MAX_REQUEST_BYTES = 4 << 20;
  private static final JsonFormat.Printer PRINTER =
      JsonFormat.printer().omittingInsignificantWhitespace();

  static Route of(Calls calls, MethodDescriptor<?, ?> method, HttpHeaders headers)
      throws StatusException {
    // No form and no simple request from a page can have either type.
    String type =
        headers.get("Content-Type", "").replaceFirst("\\s*;.*", "").toLowerCase(Locale.ROOT);
    if (!type.equals(Response.JSON) && !type.equals(BINARY)) {
      Status status =
          Status.INVALID_ARGUMENT.withDescription(
              "Content-Type must be application/json or " + BINARY);
      FullHttpResponse refusal = Response.error(415, status);
      refusal.headers().set("Accept-Post", Response.JSON + ", " + BINARY);
      return Route.fixed(refusal);
    }
    if (!headers.get("Content-Encoding", "identity").equals("identity")) {
      throw Status.UNIMPLEMENTED.withDescription("the body must not be compressed").asException();
    }
    return new ConnectRoute(
        calls, method, type.equals(Response.JSON), headers.get("Authorization"), deadline(headers));
  }

  private static @Nullable Deadline deadline(HttpHeaders headers) throws StatusException {
    String timeoutMs = headers.get("Connect-Timeout-Ms");
    if (timeoutMs != null && !timeoutMs.matches("\\d{1,10}")) {
      throw Status.INVALID_ARGUMENT
          .withDescription("Connect-Timeout-Ms must be a number of up to 10 digits")
          .asException();
    }
    return timeoutMs == null ? null : Deadline.after(Long.parseLong(timeoutMs), MILLISECONDS);
  }

  @Override
  public CompletableFuture<FullHttpResponse> serve(byte[] body) throws StatusException {
    var marshaller = (MethodDescriptor.PrototypeMarshaller<?>) method.getRequestMarshaller();
    Message prototype = (Message) requireNonNull(marshaller.getMessagePrototype());
    byte[] request = json ? JsonRequests.toBinary(body, prototype) : body;
    if (request.length > MAX_REQUEST_BYTES) {
      throw Status.RESOURCE_EXHAUSTED
          .withDescription("the request is " + request.length + " bytes; the most is 4 MiB")
          .asException();
    }
    return calls.make(method, request, authorization, deadline, this::render);
  }

  private FullHttpResponse render(Status status, @Nullable Message reply) {
    if (reply == null) {
      return Response.error(status);
    }
    if (!json) {
      return Response.of(200, BINARY, reply.toByteArray());
    }
    try {
      return Response.of(200, Response.JSON, (PRINTER.print(reply) + "\n").getBytes(UTF_8));
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException("a reply has no JSON form", e);
    }
  }
}
