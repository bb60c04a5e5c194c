package io.belfry.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.typesafe.config.ConfigUtil;
import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.QueueStatus;
import io.belfry.client.RefusedException;
import io.belfry.client.Worker;
import io.belfry.node.security.Tls;
import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import io.belfry.v1.AckRequest;
import io.belfry.v1.AdminGrpc;
import io.belfry.v1.GetClusterRequest;
import io.belfry.v1.ListQueuesRequest;
import io.belfry.v1.ListQueuesResponse;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two nodes with the certificates and tokens that the command line makes. */
class SecurityTest {
  private static final Map<String, String> TOKENS =
      Map.of(
          "ops", "--role admin",
          "shop", "--role produce,consume --queue-prefix shop-",
          "shop-admin", "--role admin --queue-prefix shop-",
          "producer", "--role produce",
          "consumer", "--role consume",
          "reader", "--role read");

  @TempDir static Path files;
  private static LocalCluster cluster;
  private static NodeProcess follower;
  private static HttpClient https;
  private static final List<ManagedChannel> channels = new ArrayList<>();

  @BeforeAll
  static void start() throws IOException {
    new Run("", "certs", files.toString(), "node-1", "node-2").ok();
    new Run("", "certs", files.resolve("other").toString(), "node-1").ok();
    cluster = LocalCluster.create(2);
    for (NodeProcess node : cluster.nodes()) {
      node.settings(
          "raft.election-timeout = 2s", tls(node.id() + ".pem", node.id() + ".key", "ca.pem"));
    }
    TOKENS.forEach(
        (name, options) -> {
          String line =
              new Run("", "token " + name + " " + options + " --out", file(name)).ok().out();
          cluster.nodes().forEach(node -> node.settings(line));
        });
    cluster.nodes().forEach(NodeProcess::launch);
    https = HttpClient.newBuilder().sslContext(ownTls().context()).build();
    for (NodeProcess node : cluster.nodes()) {
      await()
          .atMost(60, SECONDS)
          .ignoreExceptions()
          .until(() -> http(node, "/health/ready", "", null).statusCode() == 200);
    }
    String leader = as("ops", "status --json").ok().json().get("leader_id").asText();
    follower = cluster.node(leader.equals("node-1") ? 2 : 1);
  }

  @AfterAll
  static void stop() throws IOException {
    channels.forEach(ManagedChannel::shutdownNow);
    cluster.close();
    for (NodeProcess node : cluster.nodes()) {
      assertThat(node.log()).doesNotContain(token("ops"), token("shop"), "secret payload", "\tat ");
    }
  }

  @Test
  void eachRoleMakesItsOwnCallsAndNoOthers() {
    Map<String, String> roleByCommand =
        Map.of(
            "schedule roles x --in 1h", "producer",
            "cancel roles a", "producer",
            "jobs roles", "reader",
            "get roles a", "reader",
            "queue pause roles", "ops");
    as("ops", "schedule roles x --in 1h --id a").ok();
    roleByCommand.forEach(
        (command, allowed) -> {
          for (String token : List.of("producer", "consumer", "reader")) {
            if (!token.equals(allowed)) {
              assertThat(as(token, command).exits(1).err())
                  .as(command)
                  .contains("the token " + token + " lacks the role");
            }
          }
          as(allowed, command).ok();
        });
    as("producer", "schedule roles-due x --in 0s").ok();
    as("consumer", "consume roles-due --count 1").ok();
    as("producer", "import roles-due -").withInput("id,payload,delay\nb,x,1h".getBytes(UTF_8)).ok();
    assertThat(as("producer", "consume roles --count 1").exits(1).err())
        .contains("lacks the role consume");
  }

  @Test
  void aPrefixHoldsForJobsAndReceiptsThroughAFollower() throws Exception {
    CompletableFuture<String> consumed = new CompletableFuture<>();
    try (Belfry shop =
            Belfry.builder(follower.address())
                .tls(files.resolve("ca.pem"))
                .token(token("shop"))
                .build();
        Worker worker =
            shop.queue("shop-orders", Codec.text())
                .consume(job -> consumed.complete(job.payload()))) {
      shop.queue("shop-orders", Codec.text()).schedule("a", "secret payload", Duration.ZERO);
      assertThat(consumed.get(30, SECONDS)).isEqualTo("secret payload");
      assertThatThrownBy(() -> shop.queue("bank", Codec.text()).cancel("a"))
          .isInstanceOfSatisfying(
              RefusedException.class,
              e -> assertThat(e.reason()).isEqualTo(RefusedException.Reason.DENIED));
    }

    as("ops", "schedule bank x --in 0s").ok();
    var consumer = SchedulerGrpc.newBlockingStub(channel("consumer", follower.address()));
    String receipt =
        consumer
            .receive(ReceiveRequest.newBuilder().setQueue("bank").build())
            .getDeliveries(0)
            .getReceipt();
    AckRequest ack = AckRequest.newBuilder().addReceipts(receipt).build();
    assertThatThrownBy(
            () -> SchedulerGrpc.newBlockingStub(channel("shop", follower.address())).ack(ack))
        .hasMessageContainingAll("PERMISSION_DENIED", "not for \"bank\"");
    assertThat(consumer.ack(ack).getOutcomes(0).name()).endsWith("_OK");
  }

  @Test
  void listingsShowOnlyTheTokensQueues() throws Exception {
    List.of("shop", "shop-", "shop-list", "shop.", "zoo")
        .forEach(name -> as("ops", "queue update " + name + " --paused").ok());
    var admin = AdminGrpc.newBlockingStub(channel("shop-admin", follower.address()));
    List<String> names = new ArrayList<>();
    ListQueuesResponse page = ListQueuesResponse.getDefaultInstance();
    do {
      page =
          admin.listQueues(
              ListQueuesRequest.newBuilder()
                  .setPageSize(1)
                  .setPageToken(page.getNextPageToken())
                  .build());
      page.getQueuesList().forEach(queue -> names.add(queue.getName()));
    } while (!page.getNextPageToken().isEmpty());

    assertThat(names).startsWith("shop-", "shop-list").allMatch(name -> name.startsWith("shop-"));
    assertThat(
            http(
                    follower,
                    "/belfry.node.Overviews/GetOverview",
                    "shop-admin",
                    "{\"selected\": \"zoo\"}")
                .body())
        .contains("shop-list")
        .doesNotContain("zoo", "activity");
    try (Belfry reader =
        Belfry.builder(cluster.servers())
            .tls(files.resolve("ca.pem"))
            .token(token("reader"))
            .build()) {
      assertThat(reader.queues().map(QueueStatus::name)).contains("shop", "zoo");
    }
  }

  @Test
  void onlyAnAdminOfAllQueuesActsOnTheCluster() {
    for (String token : List.of("shop-admin", "reader")) {
      assertThat(as(token, "backup", file("backup")).exits(1).err()).contains("the token " + token);
      assertThat(as(token, "cluster transfer-leader " + follower.id()).exits(1).err())
          .contains("the token " + token);
    }
    as("ops", "backup", file("backup")).ok();
  }

  @Test
  void theHttpPortObeysTokensToo() throws Exception {
    String schedule = "/belfry.v1.Scheduler/Schedule";
    assertThat(http(follower, schedule, "", "{\"queue\": \"shop-http\"}").statusCode())
        .isEqualTo(401);
    assertThat(http(follower, schedule, "reader", "{\"queue\": \"shop-http\"}").statusCode())
        .isEqualTo(403);
    assertThat(http(follower, schedule, "shop", "{\"queue\": \"http\"}").statusCode())
        .isEqualTo(403);
    assertThat(http(follower, schedule, "shop", "{\"queue\": \"shop-http\"}").statusCode())
        .isEqualTo(200);
    assertThat(http(follower, "/metrics", "", null).statusCode()).isEqualTo(401);
    assertThat(http(follower, "/metrics", "shop-admin", null).statusCode()).isEqualTo(403);
    assertThat(http(follower, "/metrics", "reader", null).body())
        .contains("belfry_certificate_expiry_timestamp_seconds");
  }

  @Test
  void aClientWithWrongCredentialsIsToldWhatIsWrong() throws IOException {
    Files.writeString(files.resolve("guess"), "belfry_guess");
    assertThat(new Run(cluster.servers(), "queues --ca", file("ca.pem")).exits(1).err())
        .contains("needs a token");
    assertThat(as("guess", "queues").exits(1).err())
        .contains("is not one of those")
        .doesNotContain("belfry_guess");
    assertThat(new Run(cluster.servers(), "queues --ca", file("other/ca.pem")).exits(1).err())
        .contains("certificate is not trusted");
    assertThat(new Run(cluster.servers(), "queues --timeout 2s").exits(4).err())
        .contains("if the node uses TLS");
    assertThat(new Run(cluster.servers(), "queues --ca", file("ops")).exits(2).err())
        .contains("holds no PEM certificate");
  }

  @Test
  void thePeerPortAnswersOnlyToACertificateOfTheCluster() throws IOException {
    GetClusterRequest request = GetClusterRequest.getDefaultInstance();
    String answer = "this is the peer port";
    assertThatThrownBy(
            () -> AdminGrpc.newBlockingStub(channel(ownTls().toPeers())).getCluster(request))
        .hasMessageContaining(answer);

    // The stranger trusts the node, so that it is the node that ends the handshake.
    Path bothCas =
        Files.writeString(
            files.resolve("both.pem"),
            Files.readString(files.resolve("ca.pem"))
                + Files.readString(files.resolve("other/ca.pem")));
    Tls stranger =
        Tls.load(
            new Tls.Pem(
                files.resolve("other/node-1.pem"), files.resolve("other/node-1.key"), bothCas));
    for (ManagedChannel channel :
        List.of(channel("ops", follower.peerAddress()), channel(stranger.toPeers()))) {
      assertThatThrownBy(() -> AdminGrpc.newBlockingStub(channel).getCluster(request))
          .hasMessageStartingWith("UNAVAILABLE")
          .hasMessageNotContaining(answer);
    }
  }

  @Test
  void filesThatDoNotBelongTogetherAreNamed() {
    Map.of(
            "node-1.pem node-2.key ca.pem", "is not the key of",
            "node-1.pem node-1.key other/ca.pem", "is not valid for a member under",
            "node-1.pem node-1.pem ca.pem", "does not hold an unencrypted PKCS #8 key",
            "ops node-1.key ca.pem", "does not hold a PEM certificate",
            "node-1.pem node-1.key absent", "there is no such file")
        .forEach(
            (names, cause) -> {
              List<Path> paths =
                  List.of(names.split(" ", -1)).stream().map(files::resolve).toList();
              assertThatThrownBy(
                      () -> Tls.load(new Tls.Pem(paths.get(0), paths.get(1), paths.get(2))))
                  .hasMessageContaining(cause);
            });
  }

  @Test
  void certsAddsToItsCaKeepsSecretsPrivateAndReplacesNothing() throws IOException {
    new Run("", "certs", files.toString(), "d=d.example.com,10.0.0.4").ok();

    assertThat(
            Tls.load(
                    new Tls.Pem(
                        files.resolve("d.pem"), files.resolve("d.key"), files.resolve("ca.pem")))
                .hostNames())
        .containsExactly("d.example.com", "localhost");
    for (String secret : List.of("ca.key", "d.key", "ops")) {
      assertThat(
              PosixFilePermissions.toString(Files.getPosixFilePermissions(files.resolve(secret))))
          .isEqualTo("rw-------");
    }
    assertThat(new Run("", "certs", files.toString(), "e", "d").exits(2).err())
        .contains("d.pem exists");
    assertThat(new Run("", "certs", files.toString(), "e=10.0.0.5:7401").exits(2).err())
        .contains("without a port");
    assertThat(files.resolve("e.pem")).doesNotExist();
  }

  private static Run as(String token, String line, String... more) {
    List<String> arguments = new ArrayList<>(List.of(more));
    arguments.addAll(List.of("--ca", file("ca.pem"), "--token-file", file(token)));
    return new Run(cluster.servers(), line, arguments.toArray(String[]::new));
  }

  private static ManagedChannel channel(String token, String address) {
    channels.add(
        Login.of(false, files.resolve("ca.pem"), files.resolve(token), Map.of()).channel(address));
    return channels.get(channels.size() - 1);
  }

  private static ManagedChannel channel(ChannelCredentials peer) {
    channels.add(Grpc.newChannelBuilder(follower.peerAddress(), peer).build());
    return channels.get(channels.size() - 1);
  }

  private static HttpResponse<String> http(NodeProcess node, String path, String token, String json)
      throws IOException, InterruptedException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("https://" + node.httpAddress() + path));
    if (!token.isEmpty()) {
      request.header("Authorization", "Bearer " + token(token));
    }
    if (json != null) {
      request
          .header("Content-Type", "application/json")
          .POST(HttpRequest.BodyPublishers.ofString(json));
    }
    return https.send(request.build(), HttpResponse.BodyHandlers.ofString());
  }

  private static Tls ownTls() throws IOException {
    return Tls.load(
        new Tls.Pem(
            files.resolve("node-1.pem"), files.resolve("node-1.key"), files.resolve("ca.pem")));
  }

  private static String tls(String certificate, String key, String ca) {
    return "tls { certificate = %s, key = %s, ca = %s }"
        .formatted(
            ConfigUtil.quoteString(file(certificate)),
            ConfigUtil.quoteString(file(key)),
            ConfigUtil.quoteString(file(ca)));
  }

  private static String token(String name) throws IOException {
    return Files.readString(files.resolve(name)).strip();
  }

  private static String file(String name) {
    return files.resolve(name).toString();
  }
}
