package io.belfry.node.http;

import io.grpc.StatusException;
import io.grpc.netty.shaded.io.netty.handler.codec.http.FullHttpResponse;
import java.util.concurrent.CompletableFuture;

/** What is to be done for a request whose head has been accepted, once its body has come. */
interface Route {
  /** The future completes on the port's thread, and is cancelled if the client hangs up. */
  CompletableFuture<FullHttpResponse> serve(byte[] body) throws StatusException;

  static Route fixed(FullHttpResponse response) {
    return body -> CompletableFuture.completedFuture(response);
  }
}
