package io.belfry.jepsen.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.net.ProxySelector;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Provides the Toxiproxy server: one that is installed, else one built with Go, else a release. */
record ToxiproxyBinary(Tools tools, URI release) {
  static final String VERSION = "v2.11.0";
  private static final String GO_PACKAGE = "github.com/Shopify/toxiproxy/v2/cmd/server@" + VERSION;
  private static final Duration DOWNLOAD_TIMEOUT = Duration.ofMinutes(2);

  static ToxiproxyBinary standard() {
    return new ToxiproxyBinary(
        Tools.ofThisProcess(),
        URI.create("https://github.com/Shopify/toxiproxy/releases/download/" + VERSION + "/"));
  }

  /** The name of the release's file for this platform. */
  static String assetName() {
    String os = System.getProperty("os.name").toLowerCase(Locale.ROOT);
    String arch =
        System.getProperty("os.arch").replace("x86_64", "amd64").replace("aarch64", "arm64");
    return "toxiproxy-server-" + (os.startsWith("mac") ? "darwin" : os) + "-" + arch;
  }

  Path provide() throws IOException, InterruptedException {
    String named = tools.environment().getOrDefault("TOXIPROXY_SERVER", "");
    if (!named.isEmpty()) {
      if (!Files.isRegularFile(Path.of(named)) || !Files.isExecutable(Path.of(named))) {
        throw new IOException("TOXIPROXY_SERVER is " + named + ", which is not an executable file");
      }
      return Path.of(named);
    }
    Optional<Path> installed = tools.find("toxiproxy-server");
    if (installed.isPresent()) {
      return installed.get();
    }
    Path cached = tools.cache().resolve("toxiproxy-server-" + VERSION);
    if (!Files.isExecutable(cached)) {
      Path scratch = Files.createTempDirectory(tools.cache(), "toxiproxy");
      try {
        Files.move(obtain(scratch), cached, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        MoreFiles.deleteRecursively(scratch, RecursiveDeleteOption.ALLOW_INSECURE);
      }
    }
    return cached;
  }

  private Path obtain(Path scratch) throws IOException, InterruptedException {
    List<String> failures = new ArrayList<>();
    try {
      return build(scratch);
    } catch (IOException e) {
      failures.add(String.valueOf(e.getMessage()));
    }
    try {
      return download(scratch);
    } catch (IOException e) {
      failures.add("the download failed: " + e);
    }
    throw new IOException(
        "The fault tests need a Toxiproxy server. Put toxiproxy-server on the PATH, name it in"
            + " TOXIPROXY_SERVER, or install Go so that it can be built. Releases are at "
            + release
            + "\n  "
            + String.join("\n  ", failures));
  }

  private Path build(Path scratch) throws IOException, InterruptedException {
    Path go = tools.find("go").orElseThrow(() -> new IOException("go is not on the PATH"));
    ProcessBuilder install = new ProcessBuilder(go.toString(), "install", GO_PACKAGE);
    install.environment().put("GOBIN", scratch.toAbsolutePath().toString());
    tools.run(install);
    // Go names a program after the last part of its package.
    return scratch.resolve("server");
  }

  private Path download(Path scratch) throws IOException, InterruptedException {
    String checksums = new String(get("checksums.txt"), UTF_8);
    byte[] program = get(assetName());
    String expectedLine = Hashing.sha256().hashBytes(program) + "  " + assetName();
    if (checksums.lines().noneMatch(expectedLine::equals)) {
      throw new IOException(assetName() + " does not have its published checksum");
    }
    Path file = Files.write(scratch.resolve(assetName()), program);
    return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
  }

  private byte[] get(String name) throws IOException, InterruptedException {
    HttpResponse<byte[]> response =
        HttpClient.newBuilder()
            .followRedirects(HttpClient.Redirect.NORMAL)
            .proxy(ProxySelector.getDefault())
            .build()
            .send(
                HttpRequest.newBuilder(release.resolve(name)).timeout(DOWNLOAD_TIMEOUT).build(),
                HttpResponse.BodyHandlers.ofByteArray());
    if (response.statusCode() != 200) {
      throw new IOException(name + " gave HTTP status " + response.statusCode());
    }
    return response.body();
  }
}
