package io.belfry.node.http;

import com.google.common.io.Resources;
import io.grpc.netty.shaded.io.netty.handler.codec.http.FullHttpResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The dashboard's files, from the node's jar. They hold no data, so they need no token. */
final class DashboardFiles {
  private static final Pattern PATH = Pattern.compile("/[a-z-]+\\.(html|css|js|svg)");
  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");

  private DashboardFiles() {}

  static Optional<FullHttpResponse> find(String path) {
    Matcher name = PATH.matcher(path.equals("/") ? "/index.html" : path);
    URL file = name.matches() ? DashboardFiles.class.getResource("dashboard" + name.group()) : null;
    if (file == null) {
      return Optional.empty();
    }
    try {
      String type = TYPES.get(name.group(1)) + "; charset=utf-8";
      return Optional.of(Response.of(200, type, Resources.toByteArray(file)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
