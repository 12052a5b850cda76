package dev.heddle.net;

import java.net.Socket;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedTrustManager;

/**
 * The JDK's checks of certificates, for another provider's handshakes. TLS 1.3 has no name for its
 * key exchange: Conscrypt says {@code GENERIC}, which the JDK refuses, and the JDK {@code UNKNOWN}.
 */
final class PortableTrust extends X509ExtendedTrustManager {
  private final X509ExtendedTrustManager checks;

  PortableTrust(X509ExtendedTrustManager checks) {
    this.checks = checks;
  }

  private static String translate(String exchange) {
    return exchange.equals("GENERIC") ? "UNKNOWN" : exchange;
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String exchange, SSLEngine engine)
      throws CertificateException {
    checks.checkServerTrusted(chain, translate(exchange), engine);
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String exchange, Socket socket)
      throws CertificateException {
    checks.checkServerTrusted(chain, translate(exchange), socket);
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String exchange)
      throws CertificateException {
    checks.checkServerTrusted(chain, translate(exchange));
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String kind, SSLEngine engine)
      throws CertificateException {
    checks.checkClientTrusted(chain, kind, engine);
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String kind, Socket socket)
      throws CertificateException {
    checks.checkClientTrusted(chain, kind, socket);
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String kind) throws CertificateException {
    checks.checkClientTrusted(chain, kind);
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return checks.getAcceptedIssuers();
  }
}
