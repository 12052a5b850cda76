package dev.heddle.websocket;

import dev.heddle.Context;
import dev.heddle.Go;
import dev.heddle.net.Conn;
import dev.heddle.net.Listener;
import dev.heddle.net.Server;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/**
 * Accepts WebSockets, and runs a callback on a pooled goroutine for each message. An idle socket
 * holds no goroutine and no buffer. It owns its listener.
 *
 * <p>A socket's callbacks never overlap, and may block: its next message waits meanwhile. {@code
 * onOpen} comes first, and {@code onClose} comes last and exactly once. A callback that throws
 * closes the socket with {@link CloseStatus#INTERNAL_ERROR}.
 */
public final class WebSocketServer implements Closeable {
  // A server is serving; then draining, while the program says goodbye; then leaving, while each
  // socket is told 1001 and answers. Those two are one action of the underlying server's draining
  // context, so that server closes nothing before they are over.

  private static final Duration LEAST_TIME_FOR_GOODBYES = Duration.ofMillis(500);
  private static final Duration PAUSE = Duration.ofMillis(10);

  /** One part in this many of the grace is kept for the last sockets' close frames to go out. */
  private static final int RESERVED_PART = 10;

  /** The first call of shutdown. Its caller may be a callback, which must not be waited for. */
  private record Shutdown(Thread caller, long beganAt, long patienceNanos) {
    Duration timeLeft() {
      return Duration.ofNanos(patienceNanos - (System.nanoTime() - beganAt));
    }
  }

  private final Upgrader upgrader;
  private final Callback<Request> onOpen;
  private final @Nullable Callback<String> onText;
  private final @Nullable Callback<byte[]> onBinary;
  private final Callback<byte[]> onPong;
  private final Callback<CloseStatus> onClose;
  private final Listener listener;
  private final Server server;
  private final Context draining = Context.background().child();

  /** Set once, by the first to shut the server down. */
  private final AtomicReference<@Nullable Shutdown> shutdown = new AtomicReference<>();

  /** Set by the goroutine that drains, once the program's goodbyes have ended. */
  private volatile boolean leaving;

  private WebSocketServer(Builder builder, Listener listener) {
    Limits limits = builder.limits;
    upgrader =
        new Upgrader(
            builder.onUpgrade,
            builder.onGet,
            builder.origins,
            builder.subprotocols,
            builder.maxHeaderBytes,
            builder.handshakeTimeout,
            limits);
    onOpen = builder.onOpen;
    onText = builder.onText;
    onBinary = builder.onBinary;
    onPong = builder.onPong;
    onClose = builder.onClose;
    this.listener = listener;
    // Connections may be served before this assignment, so their callbacks never read the field.
    server =
        builder
            .transport
            .onOpen(this::open)
            .onRequest(this::serve)
            .onClose(this::end)
            .start(listener);
  }

  /** A builder, which accepts every upgrade from the server's own origin until told otherwise. */
  public static Builder builder() {
    return new Builder();
  }

  /** The port that the server listens on, or -1 for a Unix socket. */
  public int port() {
    return server.port();
  }

  /** The sockets that have yet to end, as a new list. */
  public List<WebSocket> sockets() {
    var sockets = new ArrayList<WebSocket>();
    for (Conn conn : server.openConnections()) {
      WebSocket socket = conn.attachment(WebSocket.class);
      if (socket != null) {
        sockets.add(socket);
      }
    }
    return sockets;
  }

  /**
   * A context that is cancelled when shutdown begins. What its {@link Context#onCancel} actions
   * send goes ahead of the close frames.
   */
  public Context draining() {
    return draining;
  }

  /**
   * Stops accepting, waits for the actions of {@link #draining}, and closes each socket with {@link
   * CloseStatus#GOING_AWAY} once its present callback has returned. It then waits for the peers to
   * answer. Near the end of {@code grace} it sends the close frames that remain, and at its end it
   * interrupts the callbacks.
   *
   * @return false if a callback had to be interrupted, or a message was left unfinished
   */
  public boolean shutdown(Duration grace) throws InterruptedException {
    noteShutdown(grace);
    return server.shutdown(grace);
  }

  private void noteShutdown(Duration grace) {
    long nanos = Math.max(TimeUnit.NANOSECONDS.convert(grace), 0);
    shutdown.compareAndSet(
        null,
        new Shutdown(Thread.currentThread(), System.nanoTime(), nanos - nanos / RESERVED_PART));
  }

  /** Waits until the server has shut down and every close callback has run. */
  public void await() throws InterruptedException {
    server.await();
  }

  /** Shuts down with no grace. Each socket is still sent its close frame. */
  @Override
  public void close() {
    noteShutdown(Duration.ZERO);
    server.close();
  }

  private void open(Conn conn) throws IOException {
    Upgrader.Accepted accepted = upgrader.upgrade(conn);
    if (accepted == null) {
      conn.close();
      return;
    }
    WebSocket socket = accepted.socket();
    // The heartbeat and shutdown see the socket from the next line on, and must find it busy.
    socket.deliverer = Thread.currentThread();
    conn.attach(socket);
    socket.deliver(onOpen, accepted.request());
    socket.sendAcceptance();
    closeIfLeaving(socket);
  }

  private void serve(Conn conn) throws IOException {
    WebSocket socket = Objects.requireNonNull(conn.attachment(WebSocket.class));
    Message message = socket.read(onPong);
    // A peer that the program has sent away is not heard any more, but shutdown loses no message.
    if (message != null && (socket.isOpen() || socket.closeCode() == CloseStatus.GOING_AWAY)) {
      if (message.isText() && onText != null) {
        socket.deliver(onText, message.text());
      } else if (!message.isText() && onBinary != null) {
        socket.deliver(onBinary, message.bytes());
      } else {
        String kind = message.isText() ? "text" : "binary";
        socket.close(CloseStatus.UNSUPPORTED_DATA, kind + " messages are not accepted");
      }
    }
    closeIfLeaving(socket);
  }

  private void end(Conn conn, @Nullable Throwable cause) {
    WebSocket socket = conn.attachment(WebSocket.class);
    try {
      if (socket != null) {
        onClose.handle(socket, socket.end(cause));
      } else if (cause != null && !(cause instanceof IOException)) {
        WebSocket.reportUncaught(cause);
      }
    } catch (Exception failure) {
      WebSocket.reportUncaught(failure);
    }
  }

  private void closeIfLeaving(WebSocket socket) {
    if (leaving && socket.isOpen()) {
      socket.close(CloseStatus.GOING_AWAY, "the server is shutting down");
    }
  }

  private void drain() {
    Shutdown call = Objects.requireNonNull(shutdown.get());
    try {
      Duration left = call.timeLeft();
      draining.cancelAndWait(
          left.compareTo(LEAST_TIME_FOR_GOODBYES) < 0 ? LEAST_TIME_FOR_GOODBYES : left);
      leaving = true;
      while (closeIdleSockets(call.caller()) && call.timeLeft().isPositive()) {
        Thread.sleep(PAUSE);
      }
    } catch (InterruptedException foreign) {
      // The close frames go out all the same.
    } finally {
      leaving = true;
      sockets().forEach(this::closeIfLeaving);
    }
  }

  /** Closes each socket that is in no callback. Returns whether there is any socket to wait for. */
  private boolean closeIdleSockets(Thread caller) {
    boolean any = false;
    for (WebSocket socket : sockets()) {
      Thread deliverer = socket.deliverer;
      if (deliverer == null) {
        closeIfLeaving(socket);
      }
      any |= deliverer != caller;
    }
    return any;
  }

  /** Runs until shutdown interrupts it, or nothing is left to serve. */
  private void keepHeartbeat(Duration beat) {
    while (!leaving && (listener.isOpen() || server.connections() > 0)) {
      try {
        Thread.sleep(beat);
        sockets().forEach(WebSocket::beat);
      } catch (InterruptedException | OutOfMemoryError passing) {
        if (draining.isCancelled()) {
          return;
        }
      }
    }
  }

  @Override
  public String toString() {
    return "WebSocket " + server;
  }

  /** Collects a server's settings. */
  public static final class Builder {
    private final Server.Builder transport = Server.builder();
    private Responder onUpgrade = request -> Response.accept();
    private Responder onGet = request -> Upgrader.UPGRADE_REQUIRED;
    private Callback<Request> onOpen = (socket, request) -> {};
    private @Nullable Callback<String> onText;
    private @Nullable Callback<byte[]> onBinary;
    private Callback<byte[]> onPong = (socket, payload) -> {};
    private Callback<CloseStatus> onClose = (socket, status) -> {};
    private Origins origins = new Origins(List.of());
    private List<String> subprotocols = List.of();
    private Limits limits = Limits.DEFAULT;
    private int maxHeaderBytes = Limits.DEFAULT_MAX_HEAD_BYTES;
    private Duration handshakeTimeout = Limits.DEFAULT_HANDSHAKE_TIMEOUT;

    private Builder() {}

    /** Decides on each well-formed upgrade from an allowed origin. */
    public Builder onUpgrade(Responder responder) {
      onUpgrade = Objects.requireNonNull(responder, "the responder is null");
      return this;
    }

    /** Answers a GET or HEAD that is no upgrade, such as a health check. Otherwise it gets 426. */
    public Builder onGet(Responder responder) {
      onGet = Objects.requireNonNull(responder, "the responder is null");
      return this;
    }

    /**
     * Runs first on each accepted socket. The client learns of the acceptance when this returns or
     * something is sent, so it misses nothing from a group that is joined here.
     */
    public Builder onOpen(Callback<Request> callback) {
      onOpen = Objects.requireNonNull(callback, "the callback is null");
      return this;
    }

    /** Takes each text message. Without it, one closes the socket with 1003. */
    public Builder onText(Callback<String> callback) {
      onText = Objects.requireNonNull(callback, "the callback is null");
      return this;
    }

    /** Takes each binary message, and may keep it. Without it, one closes the socket with 1003. */
    public Builder onBinary(Callback<byte[]> callback) {
      onBinary = Objects.requireNonNull(callback, "the callback is null");
      return this;
    }

    /** Takes the payload of each pong. Those that answer the heartbeat are empty. */
    public Builder onPong(Callback<byte[]> callback) {
      onPong = Objects.requireNonNull(callback, "the callback is null");
      return this;
    }

    /** Runs last on each accepted socket, once its connection is closed. */
    public Builder onClose(Callback<CloseStatus> callback) {
      onClose = Objects.requireNonNull(callback, "the callback is null");
      return this;
    }

    /**
     * Lets pages of these origins connect, as well as the server's own. Each is like {@code
     * https://app.example.org}, or is {@code *} for all. Any other page gets 403.
     */
    public Builder allowOrigins(String... allowed) {
      origins = new Origins(List.of(allowed));
      return this;
    }

    /**
     * Chooses the first of {@code names} that a client offers, and none if it offers none of them.
     */
    public Builder subprotocols(String... names) {
      subprotocols = HttpHead.checkSubprotocols(names);
      return this;
    }

    /**
     * Closes a socket with 1009 if a message is larger. It is 1 MiB unless set, 256 MiB at most.
     */
    public Builder maxMessageBytes(int bytes) {
      limits = limits.withMaxMessageBytes(bytes);
      return this;
    }

    /** How far a peer may fall behind what is offered or broadcast to it, 4 MiB unless set. */
    public Builder maxQueuedBytes(int bytes) {
      limits = limits.withMaxQueuedBytes(bytes);
      return this;
    }

    /** Answers 431 or 414 to a larger request. It is 16 KiB unless set. */
    public Builder maxHeaderBytes(int bytes) {
      maxHeaderBytes = Limits.checkBytes("maxHeaderBytes", bytes);
      return this;
    }

    /**
     * Pings a peer that has been silent for {@code interval}, and drops it if it stays silent for
     * as long again. It is 30 s unless set, and zero turns it off.
     */
    public Builder heartbeat(Duration interval) {
      limits = limits.withHeartbeat(interval);
      return this;
    }

    /** Limits the TLS handshake, and then the arrival of the request, to 10 s each unless set. */
    public Builder handshakeTimeout(Duration timeout) {
      handshakeTimeout = Limits.checkTime("the timeout", timeout);
      transport.handshakeTimeout(timeout);
      return this;
    }

    /** As {@link Server.Builder#maxConnections}. */
    public Builder maxConnections(int count) {
      transport.maxConnections(count);
      return this;
    }

    /** As {@link Server.Builder#maxTotalBuffered}. A message with no room gets the code 1013. */
    public Builder maxTotalBuffered(long bytes) {
      transport.maxTotalBuffered(bytes);
      return this;
    }

    /** As {@link Server.Builder#tls(SSLContext)}. */
    public Builder tls(SSLContext context) {
      transport.tls(context);
      return this;
    }

    /** As {@link Server.Builder#tls(SSLContext, Consumer)}. */
    public Builder tls(SSLContext context, Consumer<SSLParameters> customizer) {
      transport.tls(context, customizer);
      return this;
    }

    /** Starts serving {@code listener}. */
    public WebSocketServer start(Listener listener) {
      // The idle timeout must not cut short the time that a request is given to arrive.
      Duration idle = limits.idleTimeout();
      transport.idleTimeout(idle.compareTo(handshakeTimeout) > 0 ? idle : handshakeTimeout);
      var started = new WebSocketServer(this, listener);
      started.server.draining().onCancel(started::drain);
      if (limits.hasHeartbeat()) {
        Duration beat = limits.beat();
        Thread heartbeat = Go.go("heartbeat " + listener, () -> started.keepHeartbeat(beat));
        started.draining.onCancel(heartbeat::interrupt);
      }
      return started;
    }
  }
}
