package io.belfry.cli;

import com.google.common.net.InetAddresses;
import io.belfry.cli.text.Json;
import io.belfry.cli.text.SafeText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Make a private CA and the nodes' certificates. Needs no cluster.",
      "It writes ca.pem and ca.key, unless DIR has them, and NODE.pem and NODE.key for each node."
          + " Every certificate is also good for localhost. Keep ca.key off the nodes."
    },
    footer = {
      "  belfry certs certs a=10.0.0.1 b=10.0.0.2 c=10.0.0.3",
      "  belfry certs certs d=d.example.com,10.0.0.4"
    })
final class CertsCommand extends Action {
  private static final List<String> LOOPBACK = List.of("localhost", "127.0.0.1", "::1");
  private static final int MAX_DAYS = 3650;

  @Parameters(index = "0", paramLabel = "DIR", description = "Where the files go.")
  Path directory = Path.of("");

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "NODE[=HOST,...]",
      description =
          "A node's id, and each name or IP address by which it is reached. Default: its id.")
  List<String> nodes = List.of();

  @Option(
      names = "--days",
      paramLabel = "N",
      description = "How long the nodes' certificates last. Default: 825.")
  int days = 825;

  CertsCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() throws IOException {
    if (days < 1 || days > MAX_DAYS) {
      throw Failure.badInput("--days is " + days + "; it must be 1 to " + MAX_DAYS);
    }
    Map<String, Set<String>> hostsByNode = hostsByNode();
    if (Files.exists(directory) && !Files.isDirectory(directory)) {
      throw Failure.badInput(directory + " is not a directory");
    }
    Files.createDirectories(directory);
    List<String> written = new ArrayList<>();
    try {
      boolean isNew = !Files.exists(certificate("ca")) && !Files.exists(key("ca"));
      Authority authority =
          isNew
              ? Authority.create(certificate("ca"), key("ca"))
              : Authority.read(certificate("ca"), key("ca"));
      if (isNew) {
        written.addAll(files("ca"));
      }
      for (Map.Entry<String, Set<String>> node : hostsByNode.entrySet()) {
        String id = node.getKey();
        authority.issue(id, node.getValue(), Duration.ofDays(days), certificate(id), key(id));
        written.addAll(files(id));
      }
    } catch (GeneralSecurityException e) {
      throw Failure.badInput("cannot use the CA in " + directory + ": " + e.getMessage());
    }
    String ca =
        written.containsAll(files("ca")) ? "Made a new CA." : "Used the CA in " + directory + ".";
    session.report(
        new Json().with("files", written), ca + " Wrote " + String.join(", ", written) + ".");
    return Exit.OK;
  }

  /** Checks every node before any file is written. */
  private Map<String, Set<String>> hostsByNode() {
    Map<String, Set<String>> hostsByNode = new LinkedHashMap<>();
    for (String node : nodes) {
      String[] parts = node.split("=", 2);
      String id = parts[0];
      if (!id.matches("[A-Za-z0-9._-]{1,64}") || id.equalsIgnoreCase("ca")) {
        throw Failure.badInput(
            SafeText.quote(id)
                + " is not a node id: 1 to 64 letters, digits, '.', '_' or '-', other than ca");
      }
      Set<String> hosts = new LinkedHashSet<>(List.of(parts[parts.length - 1].split(",", -1)));
      hosts.forEach(CertsCommand::checkHost);
      hosts.addAll(LOOPBACK);
      if (hostsByNode.put(id, hosts) != null) {
        throw Failure.badInput(id + " is listed twice");
      }
      for (Path file : List.of(certificate(id), key(id))) {
        if (Files.exists(file)) {
          throw NewFiles.exists(file);
        }
      }
    }
    return hostsByNode;
  }

  private static void checkHost(String host) {
    boolean isName =
        host.length() <= 253
            && host.matches("(\\*\\.)?([A-Za-z0-9-]{1,63}\\.)*[A-Za-z0-9-]*[A-Za-z][A-Za-z0-9-]*");
    if (!isName && !InetAddresses.isInetAddress(host)) {
      throw Failure.badInput(
          SafeText.quote(host) + " is not a host name or an IP address without a port");
    }
  }

  private List<String> files(String name) {
    return List.of(certificate(name).toString(), key(name).toString());
  }

  private Path certificate(String name) {
    return directory.resolve(name + ".pem");
  }

  private Path key(String name) {
    return directory.resolve(name + ".key");
  }
}
