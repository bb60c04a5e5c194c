package io.belfry.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.HostAndPort;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import io.belfry.node.dispatch.Dispatch;
import io.belfry.node.raft.Member;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
  @TempDir Path directory;

  @Test
  void theShippedFileHoldsEverySettingWithItsDefault() {
    Path shipped = Path.of(System.getProperty("belfry.root"), "conf", "belfry.conf");
    SettingsReader nothingSet = new SettingsReader(ConfigFactory.empty());

    assertThat(Settings.load(shipped)).isEqualTo(Settings.read(nothingSet));
    Config config = ConfigFactory.parseFile(shipped.toFile());
    assertThat(config.entrySet().stream().map(Map.Entry::getKey))
        .containsExactlyInAnyOrderElementsOf(nothingSet.knownKeys());
  }

  @Test
  void eachSettingReachesItsPlace() throws IOException {
    Settings settings =
        load(
            """
            node-id = b
            cluster-id = shop
            data-dir = "/var/lib/my belfry"
            listen { client = "0.0.0.0:1", peer = "[::1]:65535" }
            members = [
              { id = a, peer-address = "proxy:2", client-address = "a.example:3" }
              { id = b, peer-address = "[::1]:4", client-address = "b.example:5" }
            ]
            max-clock-skew = 10ms
            disk-reserve = 0
            raft { election-timeout = 1m, snapshot-log-size = 1KiB, snapshot-interval = 1d }
            memory { write-cache = 1MiB, rocksdb = 8MiB, max-timers = 100 }
            """);

    assertThat(settings.nodeId()).isEqualTo("b");
    assertThat(settings.clusterId()).isEqualTo("shop");
    assertThat(settings.dataDirectory()).hasToString("/var/lib/my belfry");
    assertThat(settings.clientListen()).isEqualTo(HostAndPort.fromParts("0.0.0.0", 1));
    assertThat(settings.peerListen()).isEqualTo(HostAndPort.fromParts("::1", 65_535));
    assertThat(settings.members())
        .containsExactly(
            new Member("a", "a.example:3", "proxy:2"), new Member("b", "b.example:5", "[::1]:4"));
    assertThat(settings.diskReserveBytes()).isZero();
    assertThat(settings.raft().maxClockSkew()).isEqualTo(Duration.ofMillis(10));
    assertThat(settings.raft().electionTimeout()).isEqualTo(Duration.ofMinutes(1));
    assertThat(settings.raft().snapshotBytes()).isEqualTo(1024);
    assertThat(settings.raft().snapshotInterval()).isEqualTo(Duration.ofDays(1));
    assertThat(settings.memory()).isEqualTo(new Dispatch.Budget(1 << 20, 8 << 20, 100));
  }

  @Test
  void withoutMembersTheNodeIsAloneWhereItListens() throws IOException {
    assertThat(load("node-id = solo, listen.client = \"localhost:9\"").members())
        .containsExactly(new Member("solo", "localhost:9", "127.0.0.1:7411"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          raft.election-timout = 1s       | unknown setting raft.election-timout
          raft = 5                        | unknown setting raft
          raft.election-timeout = soon    | raft.election-timeout is "soon"; it must be a duration
          raft.election-timeout = 99ms    | from 100ms to 1m
          raft.election-timeout = 61s     | from 100ms to 1m
          disk-reserve = -1               | disk-reserve is -1; it must be a size
          disk-reserve = 99999EiB         | disk-reserve is "99999EiB"; it must be a size
          memory.max-timers = 99          | memory.max-timers is 99; it must be a whole number from 100
          memory.max-timers = 1000.5      | it must be a whole number
          memory.max-timers = 4294968296  | it must be a whole number
          listen.client = 7401            | listen.client is 7401; it must be host:port
          listen.client = "h:0"           | it must be host:port
          listen.client = "h:65536"       | it must be host:port
          listen.client = ":7401"         | it must be host:port
          listen.client { port = 1 }      | listen.client is {"port":1}
          node-id = "a b"                 | node-id is "a b"; it must be 1 to 64 letters
          data-dir = ""                   | data-dir is ""; it must be a path
          members = []                    | members is []; it must be a list of objects
          members = [a]                   | it must be a list of objects
          members = [{id = node-1}]       | client-address is missing
          node-id = ${NO_SUCH_VARIABLE}   | NO_SUCH_VARIABLE
          tls.ca = ca.pem, tls.key = 7, tls.certificate = ""  | tls.certificate is not set
          insecure = maybe                | it must be true or false
          listen.http = none              | it must be host:port
          metrics.max-queues = 1001       | from 1 to 1000
          http.allowed-hosts = ["a:80"]   | host names without ports
          tokens = [{name = a, roles = [root]}]              | a list of produce, consume, read and admin
          tokens = [{name = a, roles = []}]                  | must list at least one
          node-id = }                     | Expecting a value
          node-id = b, members = [{id = a, peer-address = "h:1", client-address = "h:2"}] | node-id is b; it must be one of the members [a]
          members = [{id = node-1, peer-address = "h:1", client-address = "h:2", x = 1}]  | unknown setting x
          members = [{id = a, peer-address = "h:1", client-address = "h:2"}, {id = a, peer-address = "h:3", client-address = "h:4"}] | id a is listed twice
          members = [{id = a, peer-address = "h:1", client-address = "h:2"}, {id = b, peer-address = "h:1", client-address = "h:4"}] | peer-address h:1 is a's too
          """)
  void aBadSettingIsRefusedWithItsLineAndCause(String line, String cause) {
    assertThatThrownBy(() -> load("# A comment.\n" + line))
        .isInstanceOf(StartupException.class)
        .hasMessageStartingWith(directory.resolve("node.cfg") + ": 2: ")
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "tokens = [hunter2]",
        "tokens = [{name = a, roles = [read], sha256 = hunter2}]",
        "tokens = [{name = a, roles = [read], token = hunter2}]"
      })
  void aTokenInTheWrongPlaceIsRefusedWithoutBeingShown(String line) {
    assertThatThrownBy(() -> load(line))
        .isInstanceOf(StartupException.class)
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void beyondLoopbackANodeNeedsTlsAndTokensOrTheWordInsecure() throws IOException {
    InetSocketAddress anywhere = new InetSocketAddress(7401);
    String tls = "tls { certificate = a, key = b, ca = c }\n";
    String tokens =
        "tokens += { name = a, roles = [read], sha256 = %s }\n".formatted("ab".repeat(32));
    Map.of("", "set tls and tokens,", tls, "set tokens,", tokens, "set tls,")
        .forEach(
            (text, advice) ->
                assertThatThrownBy(
                        () -> load(text).security().checkExposure("listen.client", anywhere))
                    .hasMessageContainingAll(
                        "listen.client", "beyond loopback", advice, "insecure = true"));

    load(tls + tokens).security().checkExposure("listen.client", anywhere);
    load("insecure = true").security().checkExposure("listen.client", anywhere);
  }

  @Test
  void aMissingFileIsNotTakenForAnEmptyOne() {
    assertThatThrownBy(() -> Settings.load(directory.resolve("absent.conf")))
        .hasMessage("there is no settings file " + directory.resolve("absent.conf"));
  }

  private Settings load(String text) throws IOException {
    return Settings.load(Files.writeString(directory.resolve("node.cfg"), text));
  }
}
