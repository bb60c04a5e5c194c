package io.belfry.system.contract;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.HostAndPort;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.belfry.testkit.NodeProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;

/** An HTTP response, got over a bare socket so that a test can send any header. */
record Http(int status, String head, String body) {
  static Http get(NodeProcess node, String path, String... headers) {
    return send(node, "GET " + path, "", headers);
  }

  static Http call(NodeProcess node, String method, String json, String... headers) {
    String line = "POST /belfry.v1." + method;
    return send(node, line, json, String.join("\r\n", headers), "Content-Type: application/json");
  }

  static Http send(NodeProcess node, String line, String body, String... headers) {
    try (Socket socket = open(node, line, body, headers)) {
      return read(socket);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Sends a request, with its Host and Content-Length unless they are given. */
  static Socket open(NodeProcess node, String line, String body, String... headers)
      throws IOException {
    String given = String.join("\r\n", headers).strip();
    String request =
        (line + " HTTP/1.1\r\nConnection: close\r\n")
            + (given.contains("Host:") ? "" : "Host: " + node.httpAddress() + "\r\n")
            + (given.contains("Length:")
                ? ""
                : "Content-Length: " + body.getBytes(UTF_8).length + "\r\n")
            + (given.isEmpty() ? "" : given + "\r\n")
            + ("\r\n" + body);
    Socket socket = connect(node.httpAddress());
    socket.getOutputStream().write(request.getBytes(UTF_8));
    return socket;
  }

  static Socket connect(String address) throws IOException {
    HostAndPort place = HostAndPort.fromString(address);
    Socket socket = new Socket(place.getHost(), place.getPort());
    socket.setSoTimeout(30_000);
    return socket;
  }

  static Http read(Socket socket) throws IOException {
    String[] parts = new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
    return new Http(Integer.parseInt(parts[0].substring(9, 12)), parts[0], parts[1]);
  }

  JsonObject json() {
    return JsonParser.parseString(body).getAsJsonObject();
  }

  /** The value of a series in a page of metrics. */
  double metric(String series) {
    return body.lines()
        .filter(line -> line.startsWith(series + " "))
        .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
        .findAny()
        .orElseThrow(() -> new AssertionError("no " + series + " in\n" + body));
  }
}
