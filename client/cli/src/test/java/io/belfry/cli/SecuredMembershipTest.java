package io.belfry.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.typesafe.config.ConfigUtil;
import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Changes of members, where every port takes only TLS. */
class SecuredMembershipTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  @TempDir Path files;

  @Test
  void onlyANodeWithACertificateOfTheClustersAuthorityCanJoinAndTakeOver() {
    Path ours = files.resolve("ours");
    Path theirs = files.resolve("theirs");
    new Run("", "certs", ours.toString(), "node-1", "node-2").ok();
    new Run("", "certs", theirs.toString(), "node-3").ok();
    String token = new Run("", "token ops --role admin --out", file("ops")).ok().out();
    try (LocalCluster cluster = LocalCluster.create(1)) {
      NodeProcess founder = secure(cluster.node(1), ours, token);
      NodeProcess heir = secure(cluster.addJoiner(), ours, token);
      NodeProcess stranger = secure(cluster.addJoiner(), theirs, token);
      NodeProcess plain = cluster.addJoiner();
      cluster.nodes().forEach(NodeProcess::launch);
      for (NodeProcess node : cluster.nodes()) {
        await().atMost(PATIENCE).until(() -> node.log().contains("Started " + node.id()));
      }
      at(founder, "schedule orders kept --in 1h --id a").ok();

      assertThat(add(founder, stranger).exits(1).err()).contains("needs this cluster's tls.ca");
      assertThat(add(founder, plain).exits(1).err()).contains("does not speak TLS");
      assertThat(add(founder, heir).ok().out()).startsWith("node-2 votes");
      assertThat(at(founder, "cluster transfer-leader node-2").ok().out()).contains("node-2 leads");
      at(heir, "cluster remove node-1").ok();
      founder.kill();

      assertThat(at(heir, "cluster list --json").ok().json().findValuesAsText("id"))
          .containsExactly("node-2");
      assertThat(at(heir, "get orders a").ok().out()).contains("kept");
    }
  }

  @Test
  void aClusterWithoutTlsSaysWhyANodeWithItCannotJoin() {
    Path ours = files.resolve("ours");
    new Run("", "certs", ours.toString(), "node-2").ok();
    try (LocalCluster cluster = LocalCluster.start(1)) {
      NodeProcess joiner = secure(cluster.addJoiner(), ours, "");
      joiner.launch();
      await().atMost(PATIENCE).until(() -> joiner.log().contains("Started " + joiner.id()));

      assertThat(new Run(cluster.node(1).address(), adding(joiner)).exits(1).err())
          .contains("without tls settings, as this cluster is");
    }
  }

  private static NodeProcess secure(NodeProcess node, Path certificates, String token) {
    return node.settings(
        token,
        "raft.election-timeout = 2s",
        "tls { certificate = %s, key = %s, ca = %s }"
            .formatted(
                quote(certificates.resolve(node.id() + ".pem")),
                quote(certificates.resolve(node.id() + ".key")),
                quote(certificates.resolve("ca.pem"))));
  }

  private Run add(NodeProcess leader, NodeProcess joiner) {
    return at(leader, adding(joiner));
  }

  private static String adding(NodeProcess joiner) {
    return "cluster add %s --peer-address %s --client-address %s --wait 2m"
        .formatted(joiner.id(), joiner.peerAddress(), joiner.address());
  }

  private Run at(NodeProcess node, String line) {
    return new Run(
        node.address(),
        line + " --timeout 60s",
        "--ca",
        file("ours/ca.pem"),
        "--token-file",
        file("ops"));
  }

  private String file(String name) {
    return files.resolve(name).toString();
  }

  private static String quote(Path path) {
    return ConfigUtil.quoteString(path.toString());
  }
}
