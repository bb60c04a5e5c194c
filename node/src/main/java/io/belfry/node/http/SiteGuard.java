package io.belfry.node.http;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.netty.shaded.io.netty.handler.codec.http.HttpHeaders;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Keeps a page on another site from using its visitor's browser against the node.
 *
 * <p>Such a page can call the node's address, which the Origin header shows. Or it can point its
 * own name at that address, which the Host header shows. An IP address cannot be pointed elsewhere.
 */
final class SiteGuard {
  private final Set<String> names;

  SiteGuard(Collection<String> hostNames) {
    names = hostNames.stream().map(SiteGuard::lowerCase).collect(Collectors.toSet());
  }

  void check(HttpHeaders headers) throws StatusException {
    List<String> hosts = headers.getAll("Host");
    if (hosts.size() != 1 || !isOurs(hosts.get(0))) {
      throw denied("the Host header is not a name of this node; http.allowed-hosts can list it");
    }
    // Either scheme will do, as a proxy in front of the node may add TLS.
    String host = lowerCase(hosts.get(0));
    for (String origin : headers.getAll("Origin")) {
      if (!Set.of("http://" + host, "https://" + host).contains(lowerCase(origin))) {
        throw denied("the request comes from a page on another site");
      }
    }
  }

  private boolean isOurs(String header) {
    try {
      String host = lowerCase(HostAndPort.fromString(header).getHost());
      return host.equals("localhost") || names.contains(host) || InetAddresses.isInetAddress(host);
    } catch (IllegalArgumentException malformed) {
      return false;
    }
  }

  private static String lowerCase(String text) {
    return text.toLowerCase(Locale.ROOT);
  }

  private static StatusException denied(String why) {
    return Status.PERMISSION_DENIED.withDescription(why).asException();
  }
}
