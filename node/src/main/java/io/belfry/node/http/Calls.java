package io.belfry.node.http;

import com.google.protobuf.Message;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Deadline;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.netty.shaded.io.netty.handler.codec.http.FullHttpResponse;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Makes calls to the API in the name of an HTTP client, and answers on the port's thread. */
record Calls(Channel channel, Executor portThread) {
  private static final Metadata.Key<String> AUTHORIZATION =
      Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

  private static final MethodDescriptor.Marshaller<byte[]> UNPARSED =
      new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] request) {
          return new ByteArrayInputStream(request);
        }

        @Override
        public byte[] parse(InputStream stream) {
          throw new UnsupportedOperationException("requests only go out");
        }
      };

  /**
   * Cancelling the future cancels the call.
   *
   * @param render is given the reply, or null if the status is not OK
   */
  <R> CompletableFuture<FullHttpResponse> make(
      MethodDescriptor<?, R> method,
      byte[] request,
      @Nullable String authorization,
      @Nullable Deadline deadline,
      BiFunction<Status, @Nullable Message, FullHttpResponse> render) {
    ClientCall<byte[], R> call =
        channel.newCall(
            method.toBuilder(UNPARSED, method.getResponseMarshaller()).build(),
            CallOptions.DEFAULT.withDeadline(deadline).withExecutor(portThread));
    CompletableFuture<FullHttpResponse> response =
        new CompletableFuture<>() {
          @Override
          public boolean cancel(boolean mayInterruptIfRunning) {
            call.cancel("the HTTP client hung up", null);
            return super.cancel(mayInterruptIfRunning);
          }
        };
    Metadata headers = new Metadata();
    if (authorization != null) {
      headers.put(AUTHORIZATION, authorization);
    }
    call.start(
        new ClientCall.Listener<>() {
          private @Nullable Message reply;

          @Override
          public void onMessage(R message) {
            reply = (Message) message;
          }

          @Override
          public void onClose(Status status, Metadata trailers) {
            try {
              response.complete(render.apply(status, status.isOk() ? reply : null));
            } catch (RuntimeException e) {
              response.completeExceptionally(e);
            }
          }
        },
        headers);
    call.request(1);
    call.sendMessage(request);
    call.halfClose();
    return response;
  }
}
