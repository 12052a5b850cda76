package dev.heddle.net;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;

/** Makes the engines of a dialer or a server. */
record TlsSettings(SSLContext context, Consumer<SSLParameters> customizer) {
  static final Duration DEFAULT_HANDSHAKE_TIMEOUT = Duration.ofSeconds(10);

  /** The customizer that changes nothing. */
  static final Consumer<SSLParameters> UNCHANGED = parameters -> {};

  TlsSettings {
    Objects.requireNonNull(context, "the TLS context is null");
    Objects.requireNonNull(customizer, "the customizer is null");
  }

  SSLEngine serverEngine() {
    SSLEngine engine = context.createSSLEngine();
    engine.setUseClientMode(false);
    // Setting the parameters gives the engine its own copies of lists that it otherwise shares.
    return customizer == UNCHANGED ? engine : customize(engine, engine.getSSLParameters());
  }

  /** An engine that insists on a certificate for {@code server}, and names it if it has a name. */
  SSLEngine clientEngine(Address server) {
    String host = server.host();
    String name = host.endsWith(".") ? host.substring(0, host.length() - 1) : host;
    SSLEngine engine = context.createSSLEngine(name, server.port());
    engine.setUseClientMode(true);
    SSLParameters parameters = engine.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    if (server.known() == null) {
      try {
        // The JDK leaves out a name that has no dot.
        parameters.setServerNames(List.of(new SNIHostName(name)));
      } catch (IllegalArgumentException notForSni) {
        // Such a name, say with an underscore, is still checked against the certificate.
      }
    }
    return customize(engine, parameters);
  }

  private SSLEngine customize(SSLEngine engine, SSLParameters parameters) {
    customizer.accept(parameters);
    engine.setSSLParameters(parameters);
    return engine;
  }
}
