package dev.heddle.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.Provider;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** One self-signed certificate for localhost and the loopback addresses, made for this run. */
public final class Certificates {
  private static final String PASSWORD = "for-tests";
  private static final KeyStore STORE = generate();

  /** Has the key and trusts the certificate. */
  public static final SSLContext KEYED = context(true, null);

  /** Trusts the certificate and has no key. */
  public static final SSLContext TRUSTING = context(false, null);

  private Certificates() {}

  public static String pem() throws GeneralSecurityException {
    String body = Base64.getMimeEncoder().encodeToString(STORE.getCertificate("key").getEncoded());
    return "-----BEGIN CERTIFICATE-----\n" + body + "\n-----END CERTIFICATE-----\n";
  }

  private static KeyStore generate() {
    try {
      Path file = Files.createTempFile("heddle", ".p12");
      Files.delete(file);
      String arguments =
          "-genkeypair -alias key -keyalg EC -groupname secp256r1 -dname CN=localhost -ext"
              + " san=dns:localhost,ip:127.0.0.1,ip:::1 -storepass "
              + PASSWORD;
      var keytool = new ProcessBuilder(System.getProperty("java.home") + "/bin/keytool");
      keytool.command().addAll(List.of(arguments.split(" ", -1)));
      keytool.command().addAll(List.of("-keystore", file.toString()));
      Jvm.finish(keytool).succeeded();
      KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
      Files.delete(file);
      return store;
    } catch (IOException | GeneralSecurityException | InterruptedException failure) {
      throw new AssertionError(failure);
    }
  }

  /** A context of {@code provider}, or with null, of the JDK's. */
  public static SSLContext context(boolean keyed, Provider provider) {
    try {
      var keys = KeyManagerFactory.getInstance("SunX509");
      keys.init(STORE, PASSWORD.toCharArray());
      var trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(STORE);
      SSLContext context =
          provider == null
              ? SSLContext.getInstance("TLS")
              : SSLContext.getInstance("TLS", provider);
      context.init(
          keyed ? keys.getKeyManagers() : new KeyManager[0], trust.getTrustManagers(), null);
      // The JDK's 20,480 sessions would look like a leak to a test that watches the heap.
      context.getClientSessionContext().setSessionCacheSize(64);
      context.getServerSessionContext().setSessionCacheSize(64);
      return context;
    } catch (GeneralSecurityException failure) {
      throw new AssertionError(failure);
    }
  }
}
