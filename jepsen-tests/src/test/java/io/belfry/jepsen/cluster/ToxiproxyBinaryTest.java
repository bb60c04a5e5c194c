package io.belfry.jepsen.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.google.common.hash.Hashing;
import com.google.common.net.InetAddresses;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each source of the server, with a local stand-in for the release site. */
class ToxiproxyBinaryTest {
  private static final String RELEASED = "the released program";

  @TempDir Path bin;
  @TempDir Path cache;
  private final Map<String, String> environment = new HashMap<>();
  private final Map<String, String> site = new ConcurrentHashMap<>();
  private HttpServer server;

  @BeforeEach
  void serveARelease() throws IOException {
    environment.put("PATH", bin.toString());
    environment.put("XDG_CACHE_HOME", cache.toString());
    String asset = ToxiproxyBinary.assetName();
    site.put("/" + asset, RELEASED);
    site.put(
        "/checksums.txt",
        "0000  other-file\n" + Hashing.sha256().hashString(RELEASED, UTF_8) + "  " + asset + "\n");
    server = HttpServer.create(new InetSocketAddress(InetAddresses.forString("127.0.0.1"), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          String body = site.get(exchange.getRequestURI().getPath());
          exchange.sendResponseHeaders(body == null ? 404 : 200, 0);
          exchange.getResponseBody().write(String.valueOf(body).getBytes(UTF_8));
          exchange.close();
        });
    server.start();
  }

  @AfterEach
  void stopServing() {
    server.stop(0);
  }

  private Path provide() throws IOException, InterruptedException {
    URI release = URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/");
    return new ToxiproxyBinary(new Tools(environment), release).provide();
  }

  private Path program(String name, String script) throws IOException {
    Path file = Files.writeString(bin.resolve(name), "#!/bin/sh\n" + script + "\n");
    return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }

  @Test
  void theVariableComesBeforeThePath() throws Exception {
    Path onPath = program("toxiproxy-server", "");
    assertThat(provide()).isEqualTo(onPath);
    Path named = program("other", "");
    environment.put("TOXIPROXY_SERVER", named.toString());
    assertThat(provide()).isEqualTo(named);
  }

  @Test
  void aWrongVariableIsAnError() {
    environment.put("TOXIPROXY_SERVER", bin.resolve("missing").toString());
    assertThatIOException().isThrownBy(this::provide).withMessageContaining("not an executable");
  }

  @Test
  void goComesBeforeTheRelease() throws Exception {
    program("go", "echo \"$*\" > \"$GOBIN/server\"");
    assertThat(provide()).hasContent("install github.com/Shopify/toxiproxy/v2/cmd/server@v2.11.0");
  }

  @Test
  void theReleaseFollowsAFailedBuildAndIsCached() throws Exception {
    program("go", "exit 1");
    assertThat(provide()).startsWith(cache).isExecutable().hasContent(RELEASED);
    site.clear();
    assertThat(provide()).hasContent(RELEASED);
  }

  @Test
  void aReleaseWithAnotherChecksumIsNotKept() {
    site.put("/" + ToxiproxyBinary.assetName(), "something else");
    assertThatIOException().isThrownBy(this::provide).withMessageContaining("published checksum");
    assertThat(cache.resolve("belfry")).isEmptyDirectory();
  }

  @Test
  void withNoSourceItSaysHowToInstallOne() {
    site.clear();
    assertThatIOException()
        .isThrownBy(this::provide)
        .withMessageContainingAll("TOXIPROXY_SERVER", "go is not on the PATH", "status 404");
  }
}
