package dev.heddle.net;

import dev.heddle.Context;
import java.io.IOException;
import java.net.InetAddress;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/**
 * Makes connections. It is immutable, and any number of threads may share it.
 *
 * <p>A name's addresses are tried in turn, each with its share of the time that is left. If the
 * name has both IPv4 and IPv6 addresses, the second family starts after {@link
 * Builder#fallbackDelay}, and the first to connect wins (Happy Eyeballs).
 */
public final class Dialer {
  static final Dialer DEFAULT = builder().build();

  /** Finds the addresses of a host name. It runs on a goroutine of its own, and may block. */
  @FunctionalInterface
  public interface Resolver {
    /** The addresses of {@code host}, best first. */
    List<InetAddress> resolve(String host) throws IOException;
  }

  final Duration fallbackDelay;
  final Resolver resolver;
  final Map<SocketOption<?>, Object> options;
  final @Nullable SocketAddress localAddress;
  private final @Nullable Duration timeout;
  private final @Nullable TlsSettings tls;
  private final @Nullable String serverName;
  private final Duration handshakeTimeout;

  private Dialer(Builder builder) {
    fallbackDelay = builder.fallbackDelay;
    resolver = builder.resolver;
    options = Map.copyOf(builder.options);
    localAddress = builder.localAddress;
    timeout = builder.timeout;
    tls = builder.tls;
    serverName = builder.serverName;
    handshakeTimeout = builder.handshakeTimeout;
  }

  /** A builder with no timeout and no TLS. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Connects to {@code HOST:PORT}, {@code [IPV6]:PORT} or {@code unix:PATH}.
   *
   * @throws SocketTimeoutException if the timeout passes first
   * @throws IllegalArgumentException if the address is malformed
   */
  public Conn dial(String address) throws IOException {
    return dial(Context.background(), address);
  }

  /**
   * Connects to {@code address} unless {@code context} is cancelled first. The context has no
   * bearing on the connection once it is made.
   *
   * @throws SocketTimeoutException if the timeout or the context's deadline passes first
   * @throws CancellationException if the context is cancelled first for another reason
   */
  public Conn dial(Context context, String address) throws IOException {
    Address target = Address.parse(address).toReach();
    if (timeout == null) {
      return dialWithin(context, target, address);
    }
    try (Context limited = context.withTimeout(timeout)) {
      return dialWithin(limited, target, address);
    }
  }

  private Conn dialWithin(Context context, Address target, String spelling) throws IOException {
    checkLive(context, spelling);
    try {
      return context.call(() -> connect(context, target));
    } catch (IOException failure) {
      checkLive(context, spelling);
      throw failure;
    }
  }

  private static void checkLive(Context context, String address) throws SocketTimeoutException {
    if (context.cause() instanceof TimeoutException) {
      throw new SocketTimeoutException("dial " + address + ": the deadline has passed");
    }
    context.throwIfCancelled();
  }

  private Conn connect(Context context, Address target) throws IOException {
    SSLEngine engine = tls == null ? null : tls.clientEngine(identity(target));
    SocketConn conn = null;
    try {
      conn = new SocketConn(new Dial(this, context.deadline()).connect(target), engine, null);
      conn.handshake(handshakeTimeout);
      return conn;
    } catch (IOException | RuntimeException | Error failure) {
      if (conn != null) {
        conn.close();
      } else if (engine != null) {
        Tls.release(engine);
      }
      throw failure;
    }
  }

  /** The host that the server's certificate must name. */
  private Address identity(Address target) {
    if (serverName != null) {
      String host = serverName.contains(":") ? "[" + serverName + "]" : serverName;
      return Address.parse(host + ":" + Math.max(target.port(), 0));
    }
    if (target.host().isEmpty()) {
      throw new IllegalArgumentException("TLS over a Unix socket needs a serverName to verify");
    }
    return target;
  }

  /** Collects a dialer's settings. */
  public static final class Builder {
    private final Map<SocketOption<?>, Object> options = new HashMap<>();
    private Duration fallbackDelay = Duration.ofMillis(300);
    private Resolver resolver = host -> List.of(InetAddress.getAllByName(host));
    private @Nullable SocketAddress localAddress;
    private @Nullable Duration timeout;
    private @Nullable TlsSettings tls;
    private @Nullable String serverName;
    private Duration handshakeTimeout = TlsSettings.DEFAULT_HANDSHAKE_TIMEOUT;

    private Builder() {}

    /** Limits each dial as a whole: the lookup, the connection and the handshake. */
    public Builder timeout(Duration timeout) {
      this.timeout = Objects.requireNonNull(timeout, "the timeout is null");
      return this;
    }

    /**
     * Sets the first address family's head start, 300 ms unless set. With a huge one the second
     * starts only once the first has failed.
     */
    public Builder fallbackDelay(Duration delay) {
      fallbackDelay = Objects.requireNonNull(delay, "the delay is null");
      return this;
    }

    /** Looks up names in place of {@link InetAddress#getAllByName}. */
    public Builder resolver(Resolver resolver) {
      this.resolver = Objects.requireNonNull(resolver, "the resolver is null");
      return this;
    }

    /** Sets a socket option before connecting. */
    public <T> Builder option(SocketOption<T> option, T value) {
      Sockets.check(option, value);
      options.put(option, value);
      return this;
    }

    /** Connects from {@code address}, whose port is usually 0. */
    public Builder localAddress(String address) throws UnknownHostException {
      localAddress = Address.parse(address).toBind();
      return this;
    }

    /**
     * Uses TLS. The server's certificate must be trusted by {@code context} and be for the host
     * that was dialled, which is also sent as SNI. {@link SSLContext#getDefault} trusts what the
     * JDK does.
     */
    public Builder tls(SSLContext context) {
      return tls(context, unused -> {});
    }

    /** Uses TLS, and lets {@code customizer} change each connection's parameters, say for ALPN. */
    public Builder tls(SSLContext context, Consumer<SSLParameters> customizer) {
      tls = new TlsSettings(context, customizer);
      return this;
    }

    /** The name to verify and send as SNI, in place of the host that was dialled. */
    public Builder serverName(String name) {
      if (name.isBlank()) {
        throw new IllegalArgumentException("the server name is blank");
      }
      serverName = name;
      return this;
    }

    /** Limits the TLS handshake, to 10 s unless set. */
    public Builder handshakeTimeout(Duration timeout) {
      handshakeTimeout = Objects.requireNonNull(timeout, "the timeout is null");
      return this;
    }

    /** Makes a dialer with the settings so far. */
    public Dialer build() {
      if (serverName != null && tls == null) {
        throw new IllegalStateException("serverName is set, but tls is not");
      }
      return new Dialer(this);
    }
  }
}
