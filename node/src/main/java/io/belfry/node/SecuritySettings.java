package io.belfry.node;

import io.belfry.node.security.Grant;
import io.belfry.node.security.Role;
import io.belfry.node.security.Tls;
import io.belfry.node.security.Tokens;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The settings that decide who can reach a node. */
record SecuritySettings(Optional<Tls.Pem> tls, Tokens tokens, boolean insecure) {
  private static final List<String> TLS_KEYS = List.of("tls.certificate", "tls.key", "tls.ca");

  static SecuritySettings read(SettingsReader reader) {
    return new SecuritySettings(readTls(reader), readTokens(reader), reader.flag("insecure"));
  }

  Optional<Tls> loadTls() throws IOException {
    return tls.isPresent() ? Optional.of(Tls.load(tls.get())) : Optional.empty();
  }

  /** Refuses an address that other machines can reach, unless the node is ready for them. */
  void checkExposure(String key, InetSocketAddress address) {
    if (insecure
        || address.getAddress().isLoopbackAddress()
        || (tls.isPresent() && tokens.required())) {
      return;
    }
    String missing = tls.isPresent() ? "tokens" : tokens.required() ? "tls" : "tls and tokens";
    throw new StartupException(
        "%s is %s:%d, which is beyond loopback; set %s, or insecure = true on a network you trust"
            .formatted(key, address.getHostString(), address.getPort(), missing));
  }

  private static Optional<Tls.Pem> readTls(SettingsReader reader) {
    List<String> unset = TLS_KEYS.stream().filter(key -> reader.text(key).isEmpty()).toList();
    if (unset.equals(TLS_KEYS)) {
      return Optional.empty();
    }
    if (!unset.isEmpty()) {
      throw reader.error(unset.get(0), "is not set; TLS needs a certificate, a key and a ca");
    }
    return Optional.of(
        new Tls.Pem(
            reader.path("tls.certificate", ""),
            reader.path("tls.key", ""),
            reader.path("tls.ca", "")));
  }

  private static Tokens readTokens(SettingsReader reader) {
    Map<String, Grant> byDigest = new HashMap<>();
    for (SettingsReader entry : reader.optionalObjects("tokens")) {
      Grant grant = new Grant(entry.id("name"), readRoles(entry), entry.text("queue-prefix"));
      String digest = entry.text("sha256").toLowerCase(Locale.ROOT);
      if (!digest.matches("[0-9a-f]{64}")) {
        // The value is not shown, as it may be the token itself.
        throw entry.error("sha256", "must be a token's digest in 64 hex digits; see belfry token");
      }
      if (digest.equals(Tokens.digest(""))) {
        throw entry.error("sha256", "is the digest of an empty token");
      }
      entry.refuseUnknownKeys();
      if (byDigest.put(digest, grant) != null) {
        throw entry.error("sha256", "is listed twice");
      }
    }
    return new Tokens(byDigest);
  }

  private static Set<Role> readRoles(SettingsReader entry) {
    List<String> names =
        entry.words(
            "roles", "produce|consume|read|admin", "a list of produce, consume, read and admin");
    if (names.isEmpty()) {
      throw entry.error("roles", "must list at least one of produce, consume, read and admin");
    }
    return names.stream().map(Role::named).collect(Collectors.toSet());
  }
}
