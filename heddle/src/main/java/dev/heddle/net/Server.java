package dev.heddle.net;

import dev.heddle.Context;
import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.poll.Socket;
import dev.heddle.internal.pool.GoroutinePool;
import dev.heddle.internal.sched.Preload;
import dev.heddle.internal.timer.Clock;
import java.io.Closeable;
import java.io.IOException;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/**
 * Accepts connections and runs a handler for each, or for each burst of input. It owns its
 * listener. A connection's callbacks never overlap, {@code onClose} runs exactly once, and a
 * handler that throws closes the connection.
 */
public final class Server implements Closeable {
  // A server is accepting, then waiting for the actions of its draining context, then draining,
  // then perhaps closing by force. It has ended once the accepting goroutine, which adds every
  // session, has
  // seen the last one go.

  private static final Duration WAIT_AFTER_FORCED_CLOSE = Duration.ofSeconds(5);
  private static final Duration LEAST_WAIT_FOR_ACTIONS = Duration.ofSeconds(1);
  private static final long PAUSE_AFTER_FAILURE_NANOS = 100_000_000;

  static {
    // A class whose initialiser finds the heap full can never be used, so none is left for later.
    for (Class<?> type :
        List.of(
            SocketConn.class,
            Session.class,
            ConnReader.class,
            Outbox.class,
            InputBudget.class,
            ByteQueue.class,
            Buffers.class)) {
      for (Class<?> member : type.getNestMembers()) {
        Preload.initialise(member);
      }
    }
  }

  final Handler handler;
  final boolean perRequest;
  final Handler onOpen;
  final BiConsumer<Conn, @Nullable Throwable> onClose;
  final Duration handshakeTimeout;
  final ExecutorService pool;
  final BufferBudget budget;
  final HandshakeQueue handshakes;

  private final Listener listener;
  private final int maxConnections;
  private final int maxBuffered;
  private final @Nullable TlsSettings tls;
  private final Sessions sessions = new Sessions();
  private final Context draining = Context.background().child();
  private final CountDownLatch stoppedAccepting = new CountDownLatch(1);
  private final CountDownLatch ended = new CountDownLatch(1);
  private final CountDownLatch actionsDone = new CountDownLatch(1);

  /** The goroutine that applies the idle timeout. It sets this before it first reads ended. */
  private volatile @Nullable Thread sweeper;

  // These three are set by whoever shuts the server down.
  private final AtomicBoolean shuttingDown = new AtomicBoolean();
  private volatile boolean isDraining;
  private volatile boolean leftWorkUnfinished;

  private Server(Builder builder, Handler handler, Listener listener) {
    this.handler = handler;
    this.listener = listener;
    perRequest = builder.perRequest;
    onOpen = builder.onOpen;
    onClose = builder.onClose;
    handshakeTimeout = builder.handshakeTimeout;
    maxConnections = builder.maxConnections;
    maxBuffered = builder.maxBuffered;
    tls = builder.tls;
    pool = new GoroutinePool(listener.core, Integer.MAX_VALUE);
    long total = builder.maxTotalBuffered;
    budget = total == 0 ? BufferBudget.DEFAULT : new BufferBudget(total);
    handshakes = new HandshakeQueue(listener.core.procs());
  }

  /** A builder, which needs either {@code onConnection} or {@code onRequest}. */
  public static Builder builder() {
    return new Builder();
  }

  /** The port that the server listens on, or -1 for a Unix socket. */
  public int port() {
    return listener.port();
  }

  /** The number of connections that are being served. */
  public int connections() {
    return sessions.size();
  }

  /**
   * The connections that are open now, as a new list. Each is there from just before its {@code
   * onOpen}.
   */
  public List<Conn> openConnections() {
    return sessions.snapshot().stream()
        .filter(Session::isUsable)
        .<Conn>map(each -> each.conn)
        .toList();
  }

  /**
   * A context that is cancelled when shutdown begins. Long-lived handlers should watch it. Shutdown
   * closes no connection before its {@link Context#onCancel} actions have ended, so they can say
   * goodbye.
   */
  public Context draining() {
    return draining;
  }

  /**
   * Stops accepting, cancels {@link #draining} and waits for its actions, closes idle {@code
   * onRequest} connections, and waits for the others to finish. The actions get a second even if
   * the grace is shorter.
   *
   * <p>After {@code grace} it closes those that remain and interrupts their handlers, and waits
   * five more seconds at most for their close callbacks. A handler that calls this is not waited
   * for.
   *
   * @return false if a handler had to be interrupted, or a request or reply was left unfinished
   */
  public boolean shutdown(Duration grace) throws InterruptedException {
    long deadline = Clock.after(grace);
    Thread caller = Thread.currentThread();
    listener.close();
    sessions.wake();
    runActions(grace.compareTo(LEAST_WAIT_FOR_ACTIONS) < 0 ? LEAST_WAIT_FOR_ACTIONS : grace);
    isDraining = true;
    stoppedAccepting.await();
    List<Session> open = sessions.snapshot();
    open.forEach(Session::wakeToDrain);
    int own = open.stream().anyMatch(session -> session.isRunningOn(caller)) ? 1 : 0;
    if (!sessions.await(count -> count <= own, deadline)) {
      var cause = new SocketException("the " + this + " has shut down");
      for (Session session : sessions.snapshot()) {
        if (!session.isRunningOn(caller)) {
          // It is noted first, because another caller may return as soon as the session has ended.
          noteUnfinishedWork(session);
          session.forceClose(cause);
          noteUnfinishedWork(session);
        }
      }
      sessions.await(count -> count <= own, Clock.after(WAIT_AFTER_FORCED_CLOSE));
    }
    return !leftWorkUnfinished;
  }

  private void noteUnfinishedWork(Session session) {
    if (session.hasUnfinishedWork()) {
      leftWorkUnfinished = true;
    }
  }

  /** Only the first caller learns which actions have started, so any other waits for that one. */
  private void runActions(Duration timeout) throws InterruptedException {
    if (shuttingDown.getAndSet(true)) {
      boolean unused =
          actionsDone.await(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
      return;
    }
    try {
      draining.cancelAndWait(timeout);
    } finally {
      actionsDone.countDown();
    }
  }

  /** Waits until the server has shut down and every close callback has run. */
  public void await() throws InterruptedException {
    ended.await();
  }

  /** Shuts down with no grace. An interrupt does not stop that, and its flag is kept. */
  @Override
  public void close() {
    boolean interrupted = false;
    while (true) {
      try {
        shutdown(Duration.ZERO);
        break;
      } catch (InterruptedException interrupt) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  boolean isDraining() {
    return isDraining;
  }

  void ended(Session session) {
    sessions.remove(session);
  }

  private void run() {
    while (true) {
      try {
        while (listener.isOpen()) {
          // At the limit, new connections wait in the kernel's queue.
          sessions.await(count -> count < maxConnections || !listener.isOpen(), Clock.NEVER);
          acceptOne();
        }
        stoppedAccepting.countDown();
        sessions.await(count -> count == 0, Clock.NEVER);
        pool.shutdown();
        ended.countDown();
        LockSupport.unpark(sweeper);
        return;
      } catch (InterruptedException foreign) {
        listener.close();
      } catch (RuntimeException | Error failure) {
        Warnings.survive(failure);
      }
    }
  }

  private void acceptOne() {
    Socket socket = null;
    Session session = null;
    try {
      socket = listener.acceptSocket();
      var conn = new SocketConn(socket, tls == null ? null : tls.serverEngine(), this);
      conn.setMaxBuffered(maxBuffered);
      session = new Session(this, conn);
      sessions.add(session);
      if (perRequest) {
        pool.execute(session::open);
      } else {
        listener.core.start(null, session::open);
      }
    } catch (ClosedChannelException closed) {
      // The listener has been closed, which ends the caller's loop.
    } catch (IOException | RuntimeException | Error failure) {
      if (socket != null) {
        socket.close();
      }
      if (session != null) {
        sessions.remove(session);
      }
      reportUncaught(failure);
      LockSupport.parkNanos(this, PAUSE_AFTER_FAILURE_NANOS);
    }
  }

  private void sweep(Duration timeout, long intervalNanos) {
    sweeper = Thread.currentThread();
    for (long due = Clock.after(intervalNanos); ended.getCount() > 0; ) {
      try {
        // A latch's timed wait ignores its timeout from the moment that it finds the heap full.
        Thread.interrupted();
        LockSupport.parkNanos(this, due - Clock.now());
        if (Clock.now() >= due) {
          for (Session session : sessions.snapshot()) {
            session.sweep(timeout);
          }
          due = Clock.after(intervalNanos);
        }
      } catch (RuntimeException | Error failure) {
        Warnings.survive(failure);
      }
    }
  }

  static void reportUncaught(Throwable failure) {
    try {
      Thread current = Thread.currentThread();
      current.getUncaughtExceptionHandler().uncaughtException(current, failure);
    } catch (RuntimeException | Error ignored) {
      // As for any thread, what the handler throws is dropped.
    }
  }

  @Override
  public String toString() {
    return "server at " + listener;
  }

  /** Collects a server's settings. */
  public static final class Builder {
    private @Nullable Handler handler;
    private boolean perRequest;
    private Handler onOpen = unused -> {};
    private BiConsumer<Conn, @Nullable Throwable> onClose = Builder::reportBug;
    private @Nullable Duration idleTimeout;
    private int maxConnections = Integer.MAX_VALUE;
    private int maxBuffered = ConnReader.DEFAULT_MAX_BUFFERED;
    private long maxTotalBuffered;
    private @Nullable TlsSettings tls;
    private Duration handshakeTimeout = TlsSettings.DEFAULT_HANDSHAKE_TIMEOUT;

    private Builder() {}

    /** Peers fail all the time, which is not news. Anything else that a handler throws is. */
    private static void reportBug(Conn unused, @Nullable Throwable cause) {
      if (cause != null && !(cause instanceof IOException)) {
        reportUncaught(cause);
      }
    }

    /** Runs {@code handler} once on a goroutine of its own, and then closes the connection. */
    public Builder onConnection(Handler handler) {
      return handle(handler, false);
    }

    /**
     * Runs {@code handler} on a pooled goroutine whenever input arrives, and again for as long as
     * input remains and it consumes some. It may block, say for the rest of a frame. An idle
     * connection holds no goroutine and no buffer. Only the callbacks may read; any thread may
     * write. The connection is closed when its input ends.
     */
    public Builder onRequest(Handler handler) {
      return handle(handler, true);
    }

    private Builder handle(Handler chosen, boolean forEachRequest) {
      if (handler != null && perRequest != forEachRequest) {
        throw new IllegalStateException("a server has onConnection or onRequest, not both");
      }
      handler = Objects.requireNonNull(chosen, "the handler is null");
      perRequest = forEachRequest;
      return this;
    }

    /** Runs {@code callback} first on each connection, after any TLS handshake. It may do I/O. */
    public Builder onOpen(Handler callback) {
      onOpen = Objects.requireNonNull(callback, "the callback is null");
      return this;
    }

    /**
     * Runs {@code callback} last on each connection, once it is closed, even if its TLS handshake
     * failed. The cause is what a handler threw or why the server closed it, or null for an orderly
     * end. Without a callback, a cause that is no {@link IOException} is reported as uncaught.
     */
    public Builder onClose(BiConsumer<Conn, @Nullable Throwable> callback) {
      onClose = Objects.requireNonNull(callback, "the callback is null");
      return this;
    }

    /**
     * Closes a connection that has waited on its peer for {@code timeout}, or up to a quarter
     * longer, with no byte moving either way. There is none unless set. {@link Conn#setIdleTimeout}
     * changes it for one connection.
     */
    public Builder idleTimeout(Duration timeout) {
      idleTimeout = Objects.requireNonNull(timeout, "the timeout is null");
      return this;
    }

    /** Leaves further connections in the kernel's queue while {@code count} are being served. */
    public Builder maxConnections(int count) {
      if (count < 1) {
        throw new IllegalArgumentException("maxConnections is " + count + ", and must be positive");
      }
      maxConnections = count;
      return this;
    }

    /** Sets each connection's {@link Conn#setMaxBuffered}, which is 16 MiB unless set. */
    public Builder maxBuffered(int bytes) {
      maxBuffered = ConnReader.checkMaxBuffered(bytes);
      return this;
    }

    /**
     * Limits what all connections buffer together: half for input, and half for output that has
     * been offered or encrypted. Unless it is set, servers share a third of the largest heap.
     *
     * <p>A large frame waits for room, and one at a time may go past the limit. A read throws
     * {@link OverloadException} if no room comes free for five seconds, or too many are waiting. A
     * connection whose peer has stalled for a second loses its room to those that wait, and fails
     * with the same exception. When there is no room for output, {@link Conn#offer} returns false.
     */
    public Builder maxTotalBuffered(long bytes) {
      if (bytes < BufferBudget.SMALLEST) {
        throw new IllegalArgumentException(
            "maxTotalBuffered is " + bytes + ", and must be at least " + BufferBudget.SMALLEST);
      }
      maxTotalBuffered = bytes;
      return this;
    }

    /** Uses TLS, with the keys of {@code context}. */
    public Builder tls(SSLContext context) {
      return tls(context, TlsSettings.UNCHANGED);
    }

    /**
     * Uses TLS, and lets {@code customizer} change each connection's parameters, say for ALPN or to
     * need a client certificate.
     */
    public Builder tls(SSLContext context, Consumer<SSLParameters> customizer) {
      tls = new TlsSettings(context, customizer);
      return this;
    }

    /** Limits the TLS handshake, to 10 s unless set. */
    public Builder handshakeTimeout(Duration timeout) {
      handshakeTimeout = Objects.requireNonNull(timeout, "the timeout is null");
      return this;
    }

    /** Starts serving {@code listener}, on its scheduler. */
    public Server start(Listener listener) {
      Objects.requireNonNull(listener, "the listener is null");
      if (handler == null) {
        throw new IllegalStateException("a server needs onConnection or onRequest");
      }
      if (!listener.isOpen()) {
        throw new IllegalStateException("the listener at " + listener + " is closed");
      }
      if (tls != null) {
        // Bad parameters fail here, and not at each connection.
        Tls.release(tls.serverEngine());
      }
      listener.setDeadline(null);
      var server = new Server(this, handler, listener);
      listener.core.start("accept " + listener, server::run);
      Duration timeout = idleTimeout;
      if (timeout != null) {
        long interval = IdleMeter.interval(timeout).toNanos();
        listener.core.start("sweep " + listener, () -> server.sweep(timeout, interval));
      }
      return server;
    }
  }
}
