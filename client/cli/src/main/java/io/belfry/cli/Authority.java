package io.belfry.cli;

import com.google.common.net.InetAddresses;
import io.grpc.util.CertificateUtils;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Collection;
import java.util.Date;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A cluster's private certificate authority, with P-256 keys. */
final class Authority {
  private static final Duration CA_LIFE = Duration.ofDays(20 * 365);

  /** A machine whose clock is behind must not find a new certificate not valid yet. */
  private static final Duration BACKDATING = Duration.ofDays(1);

  private static final SecureRandom RANDOM = new SecureRandom();

  private final X509Certificate certificate;
  private final PrivateKey key;

  private Authority(X509Certificate certificate, PrivateKey key) {
    this.certificate = certificate;
    this.key = key;
  }

  static Authority create(Path certificateFile, Path keyFile)
      throws IOException, GeneralSecurityException {
    KeyPair keys = newKeys();
    // Two authorities with one name could not be trusted side by side by every client.
    X500Principal name = new X500Principal("CN=Belfry CA %08x".formatted(RANDOM.nextInt()));
    X509v3CertificateBuilder draft =
        draft(name, name, keys.getPublic(), CA_LIFE)
            .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
            .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign));
    X509Certificate certificate = sign(draft, keys.getPrivate());
    write(certificate, certificateFile, keys.getPrivate(), keyFile);
    return new Authority(certificate, keys.getPrivate());
  }

  static Authority read(Path certificateFile, Path keyFile)
      throws IOException, GeneralSecurityException {
    try (InputStream certificateIn = Files.newInputStream(certificateFile);
        InputStream keyIn = Files.newInputStream(keyFile)) {
      X509Certificate[] found = CertificateUtils.getX509Certificates(certificateIn);
      if (found.length == 0) {
        throw new GeneralSecurityException(certificateFile + " is empty");
      }
      return new Authority(found[0], CertificateUtils.getPrivateKey(keyIn));
    }
  }

  /** Makes a member's key and certificate, good for both ends of a connection. */
  void issue(
      String nodeId, Collection<String> hosts, Duration life, Path certificateFile, Path keyFile)
      throws IOException, GeneralSecurityException {
    KeyPair keys = newKeys();
    GeneralName[] names =
        hosts.stream()
            .map(
                it ->
                    new GeneralName(
                        InetAddresses.isInetAddress(it)
                            ? GeneralName.iPAddress
                            : GeneralName.dNSName,
                        it))
            .toArray(GeneralName[]::new);
    KeyPurposeId[] purposes = {KeyPurposeId.id_kp_serverAuth, KeyPurposeId.id_kp_clientAuth};
    X509v3CertificateBuilder draft =
        draft(
                certificate.getSubjectX500Principal(),
                new X500Principal("CN=" + nodeId),
                keys.getPublic(),
                life)
            .addExtension(Extension.basicConstraints, true, new BasicConstraints(false))
            .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature))
            .addExtension(Extension.extendedKeyUsage, false, new ExtendedKeyUsage(purposes))
            .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names))
            .addExtension(
                Extension.authorityKeyIdentifier,
                false,
                new JcaX509ExtensionUtils()
                    .createAuthorityKeyIdentifier(certificate.getPublicKey()));
    X509Certificate issued = sign(draft, key);
    issued.verify(certificate.getPublicKey());
    write(issued, certificateFile, keys.getPrivate(), keyFile);
  }

  private static X509v3CertificateBuilder draft(
      X500Principal issuer, X500Principal subject, PublicKey key, Duration life)
      throws IOException, GeneralSecurityException {
    Instant now = Instant.now();
    return new JcaX509v3CertificateBuilder(
            issuer,
            new BigInteger(127, RANDOM),
            Date.from(now.minus(BACKDATING)),
            Date.from(now.plus(life)),
            subject,
            key)
        .addExtension(
            Extension.subjectKeyIdentifier,
            false,
            new JcaX509ExtensionUtils().createSubjectKeyIdentifier(key));
  }

  private static X509Certificate sign(X509v3CertificateBuilder draft, PrivateKey key)
      throws GeneralSecurityException {
    String algorithm = key.getAlgorithm().equals("RSA") ? "SHA256withRSA" : "SHA256withECDSA";
    try {
      return new JcaX509CertificateConverter()
          .getCertificate(draft.build(new JcaContentSignerBuilder(algorithm).build(key)));
    } catch (OperatorCreationException e) {
      throw new GeneralSecurityException(e);
    }
  }

  private static KeyPair newKeys() throws GeneralSecurityException {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(new ECGenParameterSpec("secp256r1"));
    return generator.generateKeyPair();
  }

  private static void write(
      X509Certificate certificate, Path certificateFile, PrivateKey key, Path keyFile)
      throws IOException, GeneralSecurityException {
    NewFiles.secret(keyFile, pem("PRIVATE KEY", key.getEncoded()));
    NewFiles.open(certificateFile, pem("CERTIFICATE", certificate.getEncoded()));
  }

  private static String pem(String kind, byte[] der) {
    String lines = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
    return "-----BEGIN " + kind + "-----\n" + lines + "\n-----END " + kind + "-----\n";
  }
}
