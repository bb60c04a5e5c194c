package io.belfry.node.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The bearer tokens that a node accepts. It knows only their SHA-256 digests, so its settings hold
 * no secret, and the time that a look-up takes says nothing about a token.
 */
public record Tokens(Map<String, Grant> byDigest) {
  public static final Tokens NONE = new Tokens(Map.of());

  private static final String SCHEME = "Bearer ";
  private static final int RANDOM_BYTES = 32;

  public Tokens {
    byDigest = Map.copyOf(byDigest);
  }

  /** Makes a token. Its first word lets a scanner find one that has leaked. */
  public static String generate() {
    byte[] random = new byte[RANDOM_BYTES];
    new SecureRandom().nextBytes(random);
    return "belfry_" + Base64.getUrlEncoder().withoutPadding().encodeToString(random);
  }

  /** As {@code sha256sum} prints it. */
  public static String digest(String token) {
    return Hashing.sha256().hashString(token, UTF_8).toString();
  }

  public boolean required() {
    return !byDigest.isEmpty();
  }

  /** What a caller with this {@code Authorization} header may do. Empty if nothing. */
  public Optional<Grant> authenticate(@Nullable String authorization) {
    if (!required()) {
      return Optional.of(Grant.EVERYTHING);
    }
    if (authorization == null
        || !authorization.regionMatches(/* ignoreCase= */ true, 0, SCHEME, 0, SCHEME.length())) {
      return Optional.empty();
    }
    return Optional.ofNullable(
        byDigest.get(digest(authorization.substring(SCHEME.length()).strip())));
  }
}
