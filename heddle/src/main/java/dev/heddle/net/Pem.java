package dev.heddle.net;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PublicKey;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import org.jspecify.annotations.Nullable;

/** Finds the blocks of a PEM file, and leaves their contents to the JDK's parsers. */
final class Pem {
  private static final Pattern BLOCK =
      Pattern.compile("(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END \\1-----");

  // DER's tags, the flag on a length's first byte that more follow, and the version of PKCS #8.
  private static final int SEQUENCE = 0x30;
  private static final int OCTET_STRING = 0x04;
  private static final int LONG_FORM = 0x80;
  private static final byte[] VERSION_ZERO = {0x02, 0x01, 0x00};

  private record Block(String label, String body) {}

  private Pem() {}

  /** The certificates of a file, in its order. There is at least one. */
  static List<X509Certificate> certificates(Path file) throws IOException, CertificateException {
    CertificateFactory factory = CertificateFactory.getInstance("X.509");
    var certificates = new ArrayList<X509Certificate>();
    for (Block block : blocks(file, "(X509 |TRUSTED )?CERTIFICATE")) {
      try {
        var encoded = new ByteArrayInputStream(Base64.getMimeDecoder().decode(block.body()));
        certificates.add((X509Certificate) factory.generateCertificate(encoded));
      } catch (CertificateException | IllegalArgumentException malformed) {
        throw new CertificateException(file + " has a malformed certificate", malformed);
      }
    }
    if (certificates.isEmpty()) {
      throw new CertificateException(file + " has no -----BEGIN CERTIFICATE----- block");
    }
    return certificates;
  }

  /**
   * The first private key of a file as PKCS #8. It is expected to be the other half of {@code
   * mate}.
   */
  static PKCS8EncodedKeySpec privateKey(Path file, char @Nullable [] password, PublicKey mate)
      throws IOException, InvalidKeySpecException {
    List<Block> blocks = blocks(file, "(RSA |EC |ENCRYPTED )?PRIVATE KEY");
    if (blocks.isEmpty()) {
      throw new InvalidKeySpecException(file + " has no -----BEGIN PRIVATE KEY----- block");
    }
    Block block = blocks.getFirst();
    if (block.body().contains("Proc-Type")) {
      throw new InvalidKeySpecException(
          file + " is encrypted in OpenSSL's old way; convert it with openssl pkcs8 -topk8");
    }
    byte[] encoded;
    try {
      encoded = Base64.getMimeDecoder().decode(block.body());
    } catch (IllegalArgumentException malformed) {
      throw new InvalidKeySpecException(file + " has a malformed key", malformed);
    }
    return switch (block.label()) {
      case "PRIVATE KEY" -> new PKCS8EncodedKeySpec(encoded);
      case "ENCRYPTED PRIVATE KEY" -> decrypt(file, encoded, password);
      default -> new PKCS8EncodedKeySpec(wrap(encoded, mate));
    };
  }

  private static List<Block> blocks(Path file, String label) throws IOException {
    return BLOCK
        .matcher(Files.readString(file, StandardCharsets.ISO_8859_1))
        .results()
        .map(found -> new Block(found.group(1), found.group(2)))
        .filter(block -> block.label().matches(label))
        .toList();
  }

  private static PKCS8EncodedKeySpec decrypt(Path file, byte[] encoded, char @Nullable [] password)
      throws InvalidKeySpecException {
    if (password == null) {
      throw new InvalidKeySpecException(file + " is encrypted, and needs its password");
    }
    try {
      var info = new EncryptedPrivateKeyInfo(encoded);
      SecretKeyFactory factory = SecretKeyFactory.getInstance(info.getAlgName());
      return info.getKeySpec(factory.generateSecret(new PBEKeySpec(password)));
    } catch (GeneralSecurityException | IOException failure) {
      throw new InvalidKeySpecException(
          file + " cannot be decrypted: the password is wrong, or the JDK lacks its cipher",
          failure);
    }
  }

  /**
   * Puts a bare RSA or EC key in the envelope that the JDK reads. That names the algorithm just as
   * the public key's encoding does in its first element.
   */
  private static byte[] wrap(byte[] bare, PublicKey mate) {
    byte[] info = mate.getEncoded();
    int start = headerLength(info, 0);
    int header = headerLength(info, start);
    int length =
        new BigInteger(1, info, start + (header > 2 ? 2 : 1), Math.max(header - 2, 1)).intValue();
    byte[] algorithm = Arrays.copyOfRange(info, start, start + header + length);
    return element(SEQUENCE, VERSION_ZERO, algorithm, element(OCTET_STRING, bare));
  }

  private static int headerLength(byte[] der, int element) {
    int first = Byte.toUnsignedInt(der[element + 1]);
    return 2 + (first < LONG_FORM ? 0 : first - LONG_FORM);
  }

  private static byte[] element(int tag, byte[]... contents) {
    int length = Arrays.stream(contents).mapToInt(part -> part.length).sum();
    int lengthBytes = Math.ceilDiv(Integer.SIZE - Integer.numberOfLeadingZeros(length), Byte.SIZE);
    var der = new ByteArrayOutputStream();
    der.write(tag);
    if (length >= LONG_FORM) {
      der.write(LONG_FORM + lengthBytes);
    }
    for (int index = Math.max(lengthBytes - 1, 0); index >= 0; index--) {
      der.write(length >>> (Byte.SIZE * index));
    }
    Arrays.stream(contents).forEach(der::writeBytes);
    return der.toByteArray();
  }
}
