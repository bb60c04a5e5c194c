package io.belfry.node.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import io.grpc.Status;
import io.grpc.netty.shaded.io.netty.buffer.Unpooled;
import io.grpc.netty.shaded.io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.grpc.netty.shaded.io.netty.handler.codec.http.FullHttpResponse;
import io.grpc.netty.shaded.io.netty.handler.codec.http.HttpResponseStatus;
import io.grpc.netty.shaded.io.netty.handler.codec.http.HttpVersion;
import java.util.Locale;

/** Makes responses, each with the headers that keep other sites from framing or reading it. */
final class Response {
  static final String JSON = "application/json";

  private static final String POLICY =
      "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
          + " require-trusted-types-for 'script'";

  private Response() {}

  static FullHttpResponse of(int status, String type, byte[] body) {
    FullHttpResponse response =
        new DefaultFullHttpResponse(
            HttpVersion.HTTP_1_1, HttpResponseStatus.valueOf(status), Unpooled.wrappedBuffer(body));
    response
        .headers()
        .set("Content-Type", type)
        .setInt("Content-Length", body.length)
        .set("Cache-Control", "no-store")
        .set("Content-Security-Policy", POLICY)
        .set("Cross-Origin-Resource-Policy", "same-origin")
        .set("X-Content-Type-Options", "nosniff");
    return response;
  }

  static FullHttpResponse json(int status, JsonObject body) {
    return of(status, JSON, (body + "\n").getBytes(UTF_8));
  }

  /** An error as the Connect protocol has it. */
  static FullHttpResponse error(Status status) {
    FullHttpResponse response = error(httpStatus(status.getCode()), status);
    if (status.getCode() == Status.Code.UNAUTHENTICATED) {
      response.headers().set("WWW-Authenticate", "Bearer");
    }
    return response;
  }

  static FullHttpResponse error(int httpStatus, Status status) {
    String code = status.getCode().name().toLowerCase(Locale.ROOT);
    JsonObject body = new JsonObject();
    body.addProperty("code", code.equals("cancelled") ? "canceled" : code);
    body.addProperty("message", status.getDescription());
    return json(httpStatus, body);
  }

  private static int httpStatus(Status.Code code) {
    return switch (code) {
      case INVALID_ARGUMENT, FAILED_PRECONDITION, OUT_OF_RANGE -> 400;
      case UNAUTHENTICATED -> 401;
      case PERMISSION_DENIED -> 403;
      case NOT_FOUND -> 404;
      case ALREADY_EXISTS, ABORTED -> 409;
      case RESOURCE_EXHAUSTED -> 429;
      case CANCELLED -> 499;
      case UNIMPLEMENTED -> 501;
      case UNAVAILABLE -> 503;
      case DEADLINE_EXCEEDED -> 504;
      case OK, UNKNOWN, INTERNAL, DATA_LOSS -> 500;
    };
  }
}
