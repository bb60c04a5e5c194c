package io.belfry.node.http;

import com.google.gson.JsonObject;
import io.belfry.node.api.LocalCalls;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.netty.shaded.io.netty.handler.codec.http.FullHttpResponse;
import io.grpc.netty.shaded.io.netty.handler.codec.http.HttpMethod;
import io.grpc.netty.shaded.io.netty.handler.codec.http.HttpRequest;
import java.util.Optional;

/** Decides from a request's head whether it is served, and by what. */
record Routes(
    SiteGuard sites, LocalCalls api, Calls calls, MetricsPage metrics, HttpPort.Node node) {

  Route find(HttpRequest request) throws StatusException {
    sites.check(request.headers());
    String path = request.uri().replaceFirst("(?s)\\?.*", "");
    String authorization = request.headers().get("Authorization");
    Optional<MethodDescriptor<?, ?>> method =
        path.startsWith("/") ? api.method(path.substring(1)) : Optional.empty();
    if (method.isPresent()) {
      if (!request.method().equals(HttpMethod.POST)) {
        return onlyBy("POST");
      }
      var unused = api.authenticate(authorization);
      return ConnectRoute.of(calls, method.get(), request.headers());
    }
    Route page =
        switch (path) {
          case "/health/live" -> Route.fixed(health(Optional.empty()));
          case "/health/ready" -> Route.fixed(health(node.problem().get()));
          case "/metrics" -> metrics.route(api.authenticate(authorization), authorization);
          default -> Route.fixed(DashboardFiles.find(path).orElseThrow(Routes::notFound));
        };
    boolean reads =
        request.method().equals(HttpMethod.GET) || request.method().equals(HttpMethod.HEAD);
    return reads ? page : onlyBy("GET, HEAD");
  }

  private FullHttpResponse health(Optional<String> problem) {
    JsonObject body = new JsonObject();
    body.addProperty("ok", problem.isEmpty());
    body.addProperty("nodeId", node.id());
    node.leaderId().get().ifPresent(leader -> body.addProperty("leaderId", leader));
    problem.ifPresent(why -> body.addProperty("reason", why));
    return Response.json(problem.isEmpty() ? 200 : 503, body);
  }

  private static Route onlyBy(String methods) {
    FullHttpResponse refusal =
        Response.error(405, Status.UNIMPLEMENTED.withDescription("this path takes " + methods));
    refusal.headers().set("Allow", methods);
    return Route.fixed(refusal);
  }

  private static StatusException notFound() {
    return Status.NOT_FOUND
        .withDescription(
            "there is no such page; calls have paths like /belfry.v1.Scheduler/Schedule")
        .asException();
  }
}
