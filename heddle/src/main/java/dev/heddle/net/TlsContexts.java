package dev.heddle.net;

import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.Provider;
import java.security.PublicKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.X509Certificate;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedKeyManager;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Makes TLS contexts from PEM files. A key may be RSA, EC or EdDSA, as PKCS #8 or in OpenSSL's
 * older {@code RSA PRIVATE KEY} and {@code EC PRIVATE KEY} forms. It is decoded once, not for each
 * handshake. A {@link GeneralSecurityException} names the file and what is wrong with it.
 */
public final class TlsContexts {
  private TlsContexts() {}

  /**
   * A context that presents {@code chain}, its own certificate first, and proves it with {@code
   * key}. The two may be the same file.
   */
  public static SSLContext fromPem(Path chain, Path key)
      throws IOException, GeneralSecurityException {
    return builder().identity(chain, key).build();
  }

  /** A context with no key, which trusts only the certificates in {@code authorities}. */
  public static SSLContext trusting(Path authorities) throws IOException, GeneralSecurityException {
    return builder().trust(authorities).build();
  }

  /** A builder, for both a key and trust, for an encrypted key, or for another provider. */
  public static Builder builder() {
    return new Builder();
  }

  /** Collects a context's files. They are read by {@link #build}. */
  public static final class Builder {
    private @Nullable Path chain;
    private @Nullable Path key;
    private char @Nullable [] password;
    private @Nullable Path authorities;
    private @Nullable Provider provider;

    private Builder() {}

    /** Presents {@code chain}, its own certificate first, and proves it with {@code key}. */
    public Builder identity(Path chain, Path key) {
      this.chain = Objects.requireNonNull(chain, "the chain is null");
      this.key = Objects.requireNonNull(key, "the key is null");
      return this;
    }

    /** Decrypts a key in the {@code ENCRYPTED PRIVATE KEY} form. */
    public Builder password(char[] password) {
      this.password = password.clone();
      return this;
    }

    /** Trusts only the certificates in {@code authorities}, in place of those that the JDK does. */
    public Builder trust(Path authorities) {
      this.authorities = Objects.requireNonNull(authorities, "the authorities are null");
      return this;
    }

    /** Uses this implementation of TLS, such as {@code Conscrypt.newProvider()}. */
    public Builder provider(Provider provider) {
      this.provider = Objects.requireNonNull(provider, "the provider is null");
      return this;
    }

    /** Reads the files, and makes the context. */
    public SSLContext build() throws IOException, GeneralSecurityException {
      SSLContext context =
          provider == null
              ? SSLContext.getInstance("TLS")
              : SSLContext.getInstance("TLS", provider);
      KeyManager[] keys =
          chain == null || key == null ? new KeyManager[0] : new KeyManager[] {load(chain, key)};
      context.init(keys, trustManagers(), null);
      return context;
    }

    private Identity load(Path chainFile, Path keyFile)
        throws IOException, GeneralSecurityException {
      List<X509Certificate> certificates = Pem.certificates(chainFile);
      PublicKey mate = certificates.getFirst().getPublicKey();
      PKCS8EncodedKeySpec encoded = Pem.privateKey(keyFile, password, mate);
      String algorithm = mate.getAlgorithm();
      String mismatch = keyFile + " is not the key of the first certificate in " + chainFile;
      PrivateKey decoded;
      try {
        decoded = KeyFactory.getInstance(algorithm).generatePrivate(encoded);
      } catch (InvalidKeySpecException otherKind) {
        throw new InvalidKeyException(mismatch + ", which is " + algorithm, otherKind);
      }
      if (!arePair(decoded, mate)) {
        throw new InvalidKeyException(mismatch);
      }
      // A provider would otherwise convert the JDK's key to its own for each handshake.
      if (provider != null && provider.getService("KeyFactory", algorithm) != null) {
        decoded = KeyFactory.getInstance(algorithm, provider).generatePrivate(encoded);
      }
      return new Identity(certificates, decoded);
    }

    private static boolean arePair(PrivateKey key, PublicKey mate) throws GeneralSecurityException {
      String algorithm = mate.getAlgorithm();
      Signature signature =
          Signature.getInstance(
              algorithm.startsWith("Ed")
                  ? algorithm
                  : algorithm.equals("EC") ? "SHA256withECDSA" : "SHA256withRSA");
      signature.initSign(key);
      byte[] signed = signature.sign();
      signature.initVerify(mate);
      try {
        return signature.verify(signed);
      } catch (SignatureException otherSize) {
        return false;
      }
    }

    private TrustManager[] trustManagers() throws IOException, GeneralSecurityException {
      TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
      factory.init(authorities == null ? null : storeOf(authorities));
      TrustManager[] managers = factory.getTrustManagers();
      if (provider != null && managers[0] instanceof X509ExtendedTrustManager checks) {
        managers[0] = new PortableTrust(checks);
      }
      return managers;
    }

    private static KeyStore storeOf(Path file) throws IOException, GeneralSecurityException {
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      for (X509Certificate certificate : Pem.certificates(file)) {
        store.setCertificateEntry(Integer.toString(store.size()), certificate);
      }
      return store;
    }
  }

  /** One chain and its key, presented to every peer that takes its kind of key. */
  private static final class Identity extends X509ExtendedKeyManager {
    private static final String ALIAS = "identity";

    private final List<X509Certificate> chain;
    private final PrivateKey key;

    Identity(List<X509Certificate> chain, PrivateKey key) {
      this.chain = chain;
      this.key = key;
    }

    private @Nullable String choose(String... kinds) {
      String own = chain.getFirst().getPublicKey().getAlgorithm();
      // A kind such as EC_RSA also names the algorithm of the issuer.
      return Arrays.stream(kinds).anyMatch(kind -> own.equals(kind.split("_", 2)[0]))
          ? ALIAS
          : null;
    }

    @Override
    public String @Nullable [] getClientAliases(String kind, Principal[] issuers) {
      return choose(kind) == null ? null : new String[] {ALIAS};
    }

    @Override
    public String @Nullable [] getServerAliases(String kind, Principal[] issuers) {
      return getClientAliases(kind, issuers);
    }

    @Override
    public @Nullable String chooseClientAlias(String[] kinds, Principal[] issuers, Socket socket) {
      return choose(kinds);
    }

    @Override
    public @Nullable String chooseServerAlias(String kind, Principal[] issuers, Socket socket) {
      return choose(kind);
    }

    @Override
    public @Nullable String chooseEngineClientAlias(
        String[] kinds, Principal[] issuers, SSLEngine engine) {
      return choose(kinds);
    }

    @Override
    public @Nullable String chooseEngineServerAlias(
        String kind, Principal[] issuers, SSLEngine engine) {
      return choose(kind);
    }

    @Override
    public X509Certificate[] getCertificateChain(String alias) {
      return chain.toArray(new X509Certificate[0]);
    }

    @Override
    public PrivateKey getPrivateKey(String alias) {
      return key;
    }
  }
}
