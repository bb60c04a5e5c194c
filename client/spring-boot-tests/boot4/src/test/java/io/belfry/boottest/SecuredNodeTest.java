package io.belfry.boottest;

import static io.belfry.boottest.Apps.app;
import static io.belfry.boottest.Apps.await;
import static io.belfry.boottest.Apps.freePort;
import static io.belfry.boottest.Apps.health;
import static io.belfry.boottest.Apps.next;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.node.Main;
import io.belfry.node.security.Tokens;
import io.belfry.spring.BelfryListener;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The starter's properties for TLS and a token, against a node that demands both. */
class SecuredNodeTest {
  private static final String TOKEN = Tokens.generate();
  private static final BlockingQueue<String> calls = new LinkedBlockingQueue<>();

  @TempDir static Path files;
  private static Process node;
  private static String address;

  static class Listener {
    @BelfryListener(queue = "secured")
    void run(String payload) {
      calls.add(payload);
    }
  }

  @BeforeAll
  static void startNode() throws Exception {
    makeSelfSignedCertificate();
    address = "127.0.0.1:" + freePort();
    Files.writeString(
        files.resolve("node.conf"),
        """
        node-id = secured
        data-dir = data
        listen { client = "%s", peer = "127.0.0.1:%d", http = "127.0.0.1:%d" }
        tls { certificate = node.pem, key = node.key, ca = node.pem }
        tokens = [{ name = app, roles = [produce, consume], sha256 = "%s" }]
        """
            .formatted(address, freePort(), freePort(), Tokens.digest(TOKEN)));
    node =
        start(
            "java",
            "-cp",
            System.getProperty("java.class.path"),
            Main.class.getName(),
            "--config",
            "node.conf");
  }

  @AfterAll
  static void stopNode() throws InterruptedException {
    node.destroyForcibly().waitFor();
  }

  @Test
  void theCaAndTheTokenLetAnApplicationInAndEachIsNeeded() throws InterruptedException {
    String ca = "belfry.ca=" + files.resolve("node.pem");
    String token = "belfry.token=" + TOKEN;
    try (var app = app(address, Listener.class).properties(ca, token).run()) {
      await()
          .untilAsserted(
              () ->
                  assertThat(health(app))
                      .as(Files.readString(files.resolve("java.log")))
                      .startsWith("UP"));
      app.getBean(Belfry.class).queue("secured", Codec.text()).schedule("a", "x", Duration.ZERO);
      assertThat(next(calls)).isEqualTo("x");
    }

    try (var app = app(address).properties(ca).run()) {
      await().untilAsserted(() -> assertThat(health(app)).contains("DOWN", "needs a token"));
    }
    try (var app = app(address).properties("belfry.tls=true", token).run()) {
      await().untilAsserted(() -> assertThat(health(app)).contains("DOWN", "not trusted"));
    }
  }

  private static void makeSelfSignedCertificate() throws Exception {
    String options =
        "-genkeypair -keystore node.p12 -storepass password -alias node -keyalg EC -dname CN=node"
            + " -ext san=ip:127.0.0.1";
    assertThat(start("keytool", options.split(" ", -1)).waitFor()).isZero();
    char[] password = "password".toCharArray();
    KeyStore store = KeyStore.getInstance(files.resolve("node.p12").toFile(), password);
    writePem("node.pem", "CERTIFICATE", store.getCertificate("node").getEncoded());
    writePem("node.key", "PRIVATE KEY", store.getKey("node", password).getEncoded());
  }

  private static void writePem(String name, String kind, byte[] content) throws IOException {
    Files.writeString(
        files.resolve(name),
        "-----BEGIN %s-----\n%s\n-----END %s-----\n"
            .formatted(kind, Base64.getMimeEncoder().encodeToString(content), kind));
  }

  private static Process start(String tool, String... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of(arguments));
    command.add(0, Path.of(System.getProperty("java.home"), "bin", tool).toString());
    return new ProcessBuilder(command)
        .directory(files.toFile())
        .redirectErrorStream(true)
        .redirectOutput(files.resolve(tool + ".log").toFile())
        .start();
  }
}
