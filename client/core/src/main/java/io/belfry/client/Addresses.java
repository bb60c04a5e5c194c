package io.belfry.client;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Reads the addresses of nodes. */
final class Addresses {
  private Addresses() {}

  static List<String> parse(String servers) {
    Set<String> addresses = new LinkedHashSet<>();
    for (String part : servers.split(",", -1)) {
      String address = part.strip();
      if (address.isEmpty()) {
        continue;
      }
      if (!isValid(address)) {
        throw new IllegalArgumentException(
            "server \"" + address + "\" is not host:port, such as localhost:7401");
      }
      addresses.add(address);
    }
    if (addresses.isEmpty()) {
      throw new IllegalArgumentException("no server is given; name one such as localhost:7401");
    }
    return List.copyOf(addresses);
  }

  static boolean isValid(String address) {
    try {
      URI uri = new URI("//" + address);
      return address.equals(uri.getHost() + ":" + uri.getPort())
          && uri.getPort() >= 1
          && uri.getPort() <= 65_535;
    } catch (URISyntaxException e) {
      return false;
    }
  }
}
