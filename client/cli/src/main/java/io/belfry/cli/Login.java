package io.belfry.cli;

import io.belfry.client.Belfry;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How the command is let in. No option takes the token itself, since other users of the machine can
 * see a process's arguments.
 */
final class Login {
  private static final int MAX_TOKEN_BYTES = 4 << 10;

  private final boolean tls;
  private final @Nullable Path ca;
  private final String token;

  private Login(boolean tls, @Nullable Path ca, String token) {
    this.tls = tls;
    this.ca = ca;
    this.token = token;
  }

  static Login of(
      boolean tls, @Nullable Path ca, @Nullable Path tokenFile, Map<String, String> environment) {
    String usualCa = environment.getOrDefault("BELFRY_CA", "");
    Path authority = ca != null || tls || usualCa.isEmpty() ? ca : Path.of(usualCa);
    String token =
        tokenFile == null ? environment.getOrDefault("BELFRY_TOKEN", "") : read(tokenFile);
    if (!token.strip().matches(tokenFile == null ? "[!-~]*" : "[!-~]+")) {
      throw Failure.badInput(
          (tokenFile == null ? "BELFRY_TOKEN" : tokenFile) + " must hold a token and nothing else");
    }
    return new Login(tls, authority, token.strip());
  }

  Belfry.Builder applyTo(Belfry.Builder client) {
    if (ca != null) {
      client.tls(ca);
    } else if (tls) {
      client.tls();
    }
    return token.isEmpty() ? client : client.token(token);
  }

  ManagedChannel channel(String address) {
    Metadata headers = new Metadata();
    if (!token.isEmpty()) {
      headers.put(
          Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + token);
    }
    return Grpc.newChannelBuilder("dns:///" + address, credentials())
        .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
        .build();
  }

  private ChannelCredentials credentials() {
    if (ca == null) {
      return tls ? TlsChannelCredentials.create() : InsecureChannelCredentials.create();
    }
    try (InputStream in = Files.newInputStream(ca)) {
      return TlsChannelCredentials.newBuilder().trustManager(in).build();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String read(Path tokenFile) {
    try (InputStream in = Files.newInputStream(tokenFile)) {
      String text = new String(in.readNBytes(MAX_TOKEN_BYTES), StandardCharsets.UTF_8);
      return text.startsWith("\ufeff") ? text.substring(1) : text;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
