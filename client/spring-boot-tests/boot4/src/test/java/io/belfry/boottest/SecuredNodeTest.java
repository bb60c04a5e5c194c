package io.belfry.boottest;

import static com.typesafe.config.ConfigUtil.quoteString;
import static io.belfry.boottest.Apps.app;
import static io.belfry.boottest.Apps.await;
import static io.belfry.boottest.Apps.health;
import static io.belfry.boottest.Apps.next;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.node.security.Tokens;
import io.belfry.spring.BelfryListener;
import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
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
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The starter's properties for TLS and a token, against a node that demands both. */
class SecuredNodeTest {
  private static final String TOKEN = Tokens.generate();
  private static final BlockingQueue<String> calls = new LinkedBlockingQueue<>();

  @TempDir static Path files;

  static class Listener {
    @BelfryListener(queue = "secured")
    void run(String payload) {
      calls.add(payload);
    }
  }

  @Test
  void theCaAndTheTokenLetAnApplicationInAndEachIsNeeded() throws Exception {
    makeSelfSignedCertificate();
    try (LocalCluster cluster = LocalCluster.create(1)) {
      NodeProcess node = cluster.node(1);
      node.settings(
              "tls.certificate = " + quoteString(files.resolve("node.pem").toString()),
              "tls.key = " + quoteString(files.resolve("node.key").toString()),
              "tls.ca = " + quoteString(files.resolve("node.pem").toString()),
              "tokens = [{ name = app, roles = [produce, consume], sha256 = %s }]"
                  .formatted(quoteString(Tokens.digest(TOKEN))))
          .launch();
      await().untilAsserted(() -> assertThat(node.log()).contains("Started node-1"));
      String ca = "belfry.ca=" + files.resolve("node.pem");
      String token = "belfry.token=" + TOKEN;

      try (var app = app(node.address(), Listener.class).properties(ca, token).run()) {
        await().untilAsserted(() -> assertThat(health(app)).startsWith("UP"));
        app.getBean(Belfry.class).queue("secured", Codec.text()).schedule("a", "x", Duration.ZERO);
        assertThat(next(calls)).isEqualTo("x");
      }
      try (var app = app(node.address()).properties(ca).run()) {
        await().untilAsserted(() -> assertThat(health(app)).contains("DOWN", "needs a token"));
      }
      try (var app = app(node.address()).properties("belfry.tls=true", token).run()) {
        await().untilAsserted(() -> assertThat(health(app)).contains("DOWN", "not trusted"));
      }
    }
  }

  private static void makeSelfSignedCertificate() throws Exception {
    String options =
        "-genkeypair -keystore node.p12 -storepass password -alias node -keyalg EC -dname CN=node"
            + " -ext san=ip:127.0.0.1";
    List<String> command = new ArrayList<>(List.of(options.split(" ", -1)));
    command.add(0, Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    Process keytool =
        new ProcessBuilder(command).directory(files.toFile()).redirectErrorStream(true).start();
    String output = new String(keytool.getInputStream().readAllBytes(), UTF_8);
    assertThat(keytool.waitFor()).as(output).isZero();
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
}
