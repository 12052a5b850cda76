package dev.heddle.websocket;

import dev.heddle.Context;
import dev.heddle.net.Conn;
import dev.heddle.net.Dialer;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Opens WebSockets. It is immutable, and any number of threads may share it. */
public final class WebSocketClient {
  private static final Pattern STATUS_LINE = Pattern.compile("(?s)HTTP/1\\.\\d (\\d{3})(?: .*)?");
  private static final int MAX_HEAD_BYTES = 64 << 10;

  private final List<Map.Entry<String, String>> headers;
  private final List<String> subprotocols;
  private final Limits limits;
  private final Duration timeout;
  private final @Nullable SSLContext tls;
  private final Consumer<Dialer.Builder> dialerCustomizer;
  private final Callback<byte[]> onPong;

  private WebSocketClient(Builder builder) {
    headers = List.copyOf(builder.headers);
    subprotocols = builder.subprotocols;
    limits = builder.limits;
    timeout = builder.timeout;
    tls = builder.tls;
    dialerCustomizer = builder.dialerCustomizer;
    onPong = builder.onPong;
  }

  /** A builder with no headers and no subprotocols, which trusts what the JDK does. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Connects to a {@code ws://} or {@code wss://} address. It follows no redirect.
   *
   * @throws UpgradeRefusedException if the server answers with another status
   * @throws SocketTimeoutException if the timeout passes first
   * @throws IllegalArgumentException if the address is malformed
   */
  public ClientSocket connect(String address) throws IOException {
    return connect(Context.background(), address);
  }

  /**
   * Connects to {@code address} unless {@code context} is cancelled first. The context has no
   * bearing on the socket once it is open.
   *
   * @throws CancellationException if the context is cancelled, other than by its deadline
   */
  public ClientSocket connect(Context context, String address) throws IOException {
    Target target = Target.parse(address);
    try (Context limited = context.withTimeout(timeout)) {
      Conn conn = dialer(target.secure()).dial(limited, target.hostAndPort());
      try {
        var socket = new ClientSocket(conn, limits, limited.call(() -> upgrade(conn, target)));
        socket.start(onPong);
        return socket;
      } catch (IOException | RuntimeException | Error failure) {
        conn.close();
        if (limited.cause() instanceof TimeoutException) {
          throw new SocketTimeoutException(target + " did not answer the upgrade in time");
        }
        limited.throwIfCancelled();
        throw failure;
      }
    }
  }

  private Dialer dialer(boolean secure) throws SSLException {
    Dialer.Builder dialer = Dialer.builder().handshakeTimeout(timeout);
    if (secure) {
      try {
        dialer.tls(tls != null ? tls : SSLContext.getDefault());
      } catch (NoSuchAlgorithmException failure) {
        throw new SSLException("the JDK has no default TLS context", failure);
      }
    }
    dialerCustomizer.accept(dialer);
    return dialer.build();
  }

  private HttpHead upgrade(Conn conn, Target target) throws IOException {
    var nonce = new byte[HttpHead.KEY_BYTES];
    Frames.Entropy.SOURCE.nextBytes(nonce);
    String key = Base64.getEncoder().encodeToString(nonce);
    conn.write(request(target, key).encode());
    while (true) {
      HttpHead response = HttpHead.read(conn, MAX_HEAD_BYTES);
      Matcher line = STATUS_LINE.matcher(response.firstLine());
      if (!line.matches()) {
        throw new ProtocolException(target + " did not answer in HTTP/1.1");
      }
      int status = Integer.parseInt(line.group(1));
      if (status == Response.SWITCHING) {
        checkAcceptance(response, key, target);
        return response;
      } else if (status / 100 != 1) {
        throw new UpgradeRefusedException(target.toString(), status, response);
      }
    }
  }

  private HttpHead request(Target target, String key) {
    var fields = new ArrayList<Map.Entry<String, String>>();
    if (headers.stream().noneMatch(field -> field.getKey().equalsIgnoreCase("Host"))) {
      fields.add(Map.entry("Host", target.authority()));
    }
    fields.add(Map.entry("Upgrade", "websocket"));
    fields.add(Map.entry("Connection", "Upgrade"));
    fields.add(Map.entry("Sec-WebSocket-Key", key));
    fields.add(Map.entry("Sec-WebSocket-Version", HttpHead.VERSION));
    if (!subprotocols.isEmpty()) {
      fields.add(Map.entry("Sec-WebSocket-Protocol", String.join(", ", subprotocols)));
    }
    fields.addAll(headers);
    return new HttpHead("GET " + target.resource() + " HTTP/1.1", fields);
  }

  private void checkAcceptance(HttpHead response, String key, Target target)
      throws ProtocolException {
    List<String> chosen = response.values("Sec-WebSocket-Protocol");
    String fault;
    if (!response.lists("Upgrade", "websocket") || !response.lists("Connection", "upgrade")) {
      fault = "switched to something other than WebSocket";
    } else if (!response.values("Sec-WebSocket-Accept").equals(List.of(HttpHead.answerTo(key)))) {
      fault = "sent the wrong Sec-WebSocket-Accept";
    } else if (!response.elements("Sec-WebSocket-Extensions").isEmpty()) {
      fault = "chose an extension, though none was offered";
    } else if (chosen.size() > 1 || !subprotocols.containsAll(chosen)) {
      fault = "chose a subprotocol that was not offered";
    } else {
      return;
    }
    throw new ProtocolException(target + " " + fault);
  }

  /** Where an address leads. The {@code resource} is its path and query. */
  private record Target(boolean secure, String authority, String resource) {
    static Target parse(String address) {
      URI uri = URI.create(URI.create(address.strip()).toASCIIString());
      String scheme = String.valueOf(uri.getScheme()).toLowerCase(Locale.ROOT);
      String authority = uri.getRawAuthority();
      if (!scheme.matches("wss?|https?") || authority == null) {
        throw new IllegalArgumentException(
            "the address \"" + address + "\" must start with ws://HOST or wss://HOST");
      } else if (authority.contains("@") || uri.getRawFragment() != null) {
        throw new IllegalArgumentException(
            "a WebSocket address may have no user and no fragment; send an Authorization header,"
                + " and write # as %23");
      }
      String path = uri.getRawPath().isEmpty() ? "/" : uri.getRawPath();
      String query = uri.getRawQuery() == null ? "" : "?" + uri.getRawQuery();
      return new Target(scheme.equals("wss") || scheme.equals("https"), authority, path + query);
    }

    String hostAndPort() {
      return authority.matches(".*:\\d+") ? authority : authority + (secure ? ":443" : ":80");
    }

    /** The resource is left out, since it often holds a secret. */
    @Override
    public String toString() {
      return (secure ? "wss://" : "ws://") + authority;
    }
  }

  /** Collects a client's settings. */
  public static final class Builder {
    private final List<Map.Entry<String, String>> headers = new ArrayList<>();
    private List<String> subprotocols = List.of();
    private Limits limits = Limits.DEFAULT;
    private Duration timeout = Limits.DEFAULT_HANDSHAKE_TIMEOUT;
    private @Nullable SSLContext tls;
    private Consumer<Dialer.Builder> dialerCustomizer = dialer -> {};
    private Callback<byte[]> onPong = (socket, payload) -> {};

    private Builder() {}

    /** Adds a header to each request, under the rules of {@link Response#withHeader}. */
    public Builder header(String name, String value) {
      headers.add(HttpHead.customField(name, value));
      return this;
    }

    /** Offers these subprotocols, best first. The server may choose none. */
    public Builder subprotocols(String... names) {
      subprotocols = HttpHead.checkSubprotocols(names);
      return this;
    }

    /** The trust, and any keys, for {@code wss://}. */
    public Builder tls(SSLContext context) {
      tls = Objects.requireNonNull(context, "the TLS context is null");
      return this;
    }

    /** Lets {@code customizer} change each connection's dialer, say for its resolver or options. */
    public Builder dialer(Consumer<Dialer.Builder> customizer) {
      dialerCustomizer = Objects.requireNonNull(customizer, "the customizer is null");
      return this;
    }

    /** Limits connecting as a whole, up to the server's acceptance, to 10 s unless set. */
    public Builder timeout(Duration timeout) {
      this.timeout = Limits.checkTime("the timeout", timeout);
      return this;
    }

    /** As {@link WebSocketServer.Builder#maxMessageBytes}. */
    public Builder maxMessageBytes(int bytes) {
      limits = limits.withMaxMessageBytes(bytes);
      return this;
    }

    /** As {@link WebSocketServer.Builder#maxQueuedBytes}. */
    public Builder maxQueuedBytes(int bytes) {
      limits = limits.withMaxQueuedBytes(bytes);
      return this;
    }

    /** As {@link WebSocketServer.Builder#heartbeat}. */
    public Builder heartbeat(Duration interval) {
      limits = limits.withHeartbeat(interval);
      return this;
    }

    /** Takes the payload of each pong, on the goroutine that reads the socket. */
    public Builder onPong(Callback<byte[]> callback) {
      onPong = Objects.requireNonNull(callback, "the callback is null");
      return this;
    }

    /** Makes a client with the settings so far. */
    public WebSocketClient build() {
      return new WebSocketClient(this);
    }
  }
}
