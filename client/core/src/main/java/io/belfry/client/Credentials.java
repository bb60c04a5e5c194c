package io.belfry.client;

import io.grpc.ChannelCredentials;
import io.grpc.ClientInterceptor;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.TlsChannelCredentials;
import io.grpc.netty.shaded.io.netty.handler.ssl.NotSslRecordException;
import io.grpc.stub.MetadataUtils;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Whom a client trusts, and the token that it shows. */
record Credentials(ChannelCredentials channel, List<ClientInterceptor> interceptors) {
  static final Credentials NONE = new Credentials(InsecureChannelCredentials.create(), List.of());

  Credentials withTls(@Nullable Path caFile) {
    if (caFile == null) {
      return new Credentials(TlsChannelCredentials.create(), interceptors);
    }
    try {
      byte[] pem = Files.readAllBytes(caFile);
      // gRPC would not look at the file until it connects.
      if (CertificateFactory.getInstance("X.509")
          .generateCertificates(new ByteArrayInputStream(pem))
          .isEmpty()) {
        throw new CertificateException("the file is empty");
      }
      return new Credentials(
          TlsChannelCredentials.newBuilder().trustManager(new ByteArrayInputStream(pem)).build(),
          interceptors);
    } catch (IOException e) {
      throw new IllegalArgumentException("cannot read the CA file " + caFile, e);
    } catch (CertificateException e) {
      throw new IllegalArgumentException("the CA file " + caFile + " holds no PEM certificate", e);
    }
  }

  Credentials withToken(String token) {
    if (!token.strip().matches("[!-~]+")) {
      throw new IllegalArgumentException("the token must be one word of printable ASCII");
    }
    Metadata headers = new Metadata();
    headers.put(
        Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER),
        "Bearer " + token.strip());
    return new Credentials(channel, List.of(MetadataUtils.newAttachHeadersInterceptor(headers)));
  }

  /** Says why, if a probe failed in a way that only other credentials or settings can mend. */
  static @Nullable String denial(Status status) {
    if (status.getCode() == Status.Code.UNAUTHENTICATED) {
      return String.valueOf(status.getDescription());
    }
    for (Throwable cause = status.getCause(); cause != null; cause = cause.getCause()) {
      if (cause instanceof CertificateException) {
        return "its certificate is not trusted: " + cause.getMessage();
      }
      if (cause instanceof NotSslRecordException) {
        return "it does not speak TLS";
      }
    }
    return null;
  }

  /** A port that wants TLS just hangs up on a client without it. */
  String explain(String problem) {
    boolean hungUp = problem.startsWith("Network closed") || problem.contains("Connection reset");
    return hungUp && channel instanceof InsecureChannelCredentials
        ? problem + "; if the node uses TLS, give the client its CA"
        : problem;
  }

  /** Leaves the token out. */
  @Override
  public String toString() {
    return "Credentials";
  }
}
