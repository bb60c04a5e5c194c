package io.belfry.node.security;

import com.google.common.base.Throwables;
import io.grpc.ChannelCredentials;
import io.grpc.ServerCredentials;
import io.grpc.TlsChannelCredentials;
import io.grpc.TlsServerCredentials;
import io.grpc.util.CertificateUtils;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.CertificateException;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/**
 * A node's certificate and key, and the authority that vouches for the members. All three are
 * checked against each other at once, since a failed handshake later would not say what is wrong.
 */
public final class Tls {
  private static final Integer DNS_NAME = 2;

  /** The PEM files. */
  public record Pem(Path certificate, Path key, Path ca) {}

  private interface Parser<T> {
    T parse(InputStream in) throws IOException, GeneralSecurityException;
  }

  private final KeyManager[] keys;
  private final X509TrustManager members;
  private final SSLContext context;
  private final List<String> hostNames;
  private final Instant expiry;

  private Tls(Pem files) throws IOException, GeneralSecurityException {
    X509Certificate[] chain = certificates("tls.certificate", files.certificate());
    X509Certificate[] authorities = certificates("tls.ca", files.ca());
    PrivateKey key =
        read("tls.key", files.key(), "an unencrypted PKCS #8 key", CertificateUtils::getPrivateKey);
    if (!belongTogether(key, chain[0])) {
      throw new IOException(files.key() + " is not the key of " + files.certificate());
    }
    members = trusting(authorities);
    try {
      members.checkClientTrusted(chain, key.getAlgorithm());
      members.checkServerTrusted(
          chain, "ECDHE_" + (key.getAlgorithm().equals("EC") ? "ECDSA" : "RSA"));
    } catch (CertificateException e) {
      throw new IOException(
          "%s is not valid for a member under %s: %s"
              .formatted(files.certificate(), files.ca(), Throwables.getRootCause(e).getMessage()),
          e);
    }
    keys = presenting(key, chain);
    context = SSLContext.getInstance("TLS");
    context.init(keys, new X509TrustManager[] {members}, null);
    hostNames = hostNames(chain[0]);
    expiry =
        Stream.concat(Stream.of(chain), Stream.of(authorities))
            .map(certificate -> certificate.getNotAfter().toInstant())
            .min(Instant::compareTo)
            .orElseThrow();
  }

  /**
   * Reads the files.
   *
   * @throws IOException with one line for the operator
   */
  public static Tls load(Pem files) throws IOException {
    try {
      return new Tls(files);
    } catch (GeneralSecurityException e) {
      throw new IOException("cannot set up TLS with " + files.certificate() + ": " + e, e);
    }
  }

  /** For the client port, where callers show a token and no certificate. */
  public ServerCredentials forClients() {
    return TlsServerCredentials.newBuilder().keyManager(keys).build();
  }

  public ServerCredentials fromPeers() {
    return TlsServerCredentials.newBuilder()
        .keyManager(keys)
        .trustManager(members)
        .clientAuth(TlsServerCredentials.ClientAuth.REQUIRE)
        .build();
  }

  public ChannelCredentials toPeers() {
    return TlsChannelCredentials.newBuilder().keyManager(keys).trustManager(members).build();
  }

  /** For either end of an HTTPS connection. */
  public SSLContext context() {
    return context;
  }

  /** The DNS names in the certificate. */
  public List<String> hostNames() {
    return hostNames;
  }

  /** When the first of the certificates runs out, the authority's included. */
  public Instant expiry() {
    return expiry;
  }

  private static X509Certificate[] certificates(String setting, Path file) throws IOException {
    return read(
        setting,
        file,
        "a PEM certificate",
        in -> {
          X509Certificate[] found = CertificateUtils.getX509Certificates(in);
          if (found.length == 0) {
            throw new CertificateException("the file is empty");
          }
          return found;
        });
  }

  private static <T> T read(String setting, Path file, String content, Parser<T> parser)
      throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return parser.parse(in);
    } catch (NoSuchFileException e) {
      throw new IOException(setting + " is " + file + ", but there is no such file", e);
    } catch (AccessDeniedException e) {
      throw new IOException(setting + " is " + file + ", which this user may not read", e);
    } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
      throw new IOException(setting + " is " + file + ", which does not hold " + content, e);
    }
  }

  private static boolean belongTogether(PrivateKey key, X509Certificate certificate)
      throws GeneralSecurityException {
    if (!key.getAlgorithm().equals(certificate.getPublicKey().getAlgorithm())) {
      return false;
    }
    Signature signature =
        Signature.getInstance(
            key.getAlgorithm().equals("EC") ? "SHA256withECDSA" : "SHA256withRSA");
    signature.initSign(key);
    byte[] signed = signature.sign();
    signature.initVerify(certificate.getPublicKey());
    return signature.verify(signed);
  }

  private static KeyManager[] presenting(PrivateKey key, X509Certificate[] chain)
      throws IOException, GeneralSecurityException {
    KeyStore store = emptyStore();
    store.setKeyEntry("node", key, new char[0], chain);
    KeyManagerFactory factory =
        KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    factory.init(store, new char[0]);
    return factory.getKeyManagers();
  }

  private static X509TrustManager trusting(X509Certificate[] authorities)
      throws IOException, GeneralSecurityException {
    KeyStore store = emptyStore();
    for (int i = 0; i < authorities.length; i++) {
      store.setCertificateEntry("ca-" + i, authorities[i]);
    }
    TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
    factory.init(store);
    return (X509TrustManager) factory.getTrustManagers()[0];
  }

  private static KeyStore emptyStore() throws IOException, GeneralSecurityException {
    // The store never leaves memory, and PKCS12 would spend a start-up's time encrypting it.
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    return store;
  }

  private static List<String> hostNames(X509Certificate certificate)
      throws CertificateParsingException {
    Collection<List<?>> names = certificate.getSubjectAlternativeNames();
    return names == null
        ? List.of()
        : names.stream()
            .filter(name -> DNS_NAME.equals(name.get(0)))
            .map(name -> String.valueOf(name.get(1)))
            .toList();
  }
}
