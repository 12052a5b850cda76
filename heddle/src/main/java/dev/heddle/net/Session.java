package dev.heddle.net;

import dev.heddle.internal.os.Warnings;
import java.io.EOFException;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Runs the callbacks of one of a server's connections, from its handshake to its close.
 *
 * <p>It is <i>running</i> on one goroutine, or <i>idle</i>: then it is the callback in the
 * connection's reading slot, and holds that lane. The slot wakes a callback once, so the user's
 * callbacks never overlap, and the one goroutine that finds the connection over ends the session.
 */
final class Session extends IdleMeter implements Runnable {
  /**
   * Input that never runs dry would otherwise keep a processor, since nothing preempts this loop.
   */
  private static final int CALLS_PER_TURN = 128;

  private static final long RETRY_NANOS = 10_000_000;

  private final Server server;
  final SocketConn conn;

  // Guarded by the monitor of the Sessions that has this one.
  @Nullable Session previous;
  @Nullable Session next;

  /** The goroutine in the user's code. Set by itself; cleared and interrupted under the monitor. */
  private volatile @Nullable Thread runner;

  /** Whether any TLS handshake is over, so that others may use the connection. Set by open. */
  private volatile boolean established;

  Session(Server server, SocketConn conn) {
    this.server = server;
    this.conn = conn;
  }

  /** Runs on a carrier, when an idle connection may have input or has been closed. */
  @Override
  public void run() {
    while (true) {
      try {
        server.pool.execute(this::resume);
        return;
      } catch (OutOfMemoryError full) {
        // No second wake-up will come, so this waits for memory, as the JDK's own wake-ups do.
        LockSupport.parkNanos(this, RETRY_NANOS);
      }
    }
  }

  /** Runs the handshake and {@code onOpen}, and then serves the connection. */
  void open() {
    serve(false);
  }

  private void resume() {
    serve(true);
  }

  private void serve(boolean resuming) {
    Throwable failure = null;
    try {
      if (!resuming) {
        conn.handshake(server.handshakeTimeout);
        established = true;
        call(server.onOpen);
      }
      if (!server.perRequest) {
        call(server.handler);
      } else if (serveRequests(resuming)) {
        return;
      }
    } catch (Exception | Error thrown) {
      failure = thrown;
    }
    end(failure);
  }

  /** Returns true if the session is idle, and so may already be running on another goroutine. */
  private boolean serveRequests(boolean resuming) throws Exception {
    // What onOpen left in the buffer is new to the handler.
    boolean due = !resuming && conn.buffered() > 0;
    int calls = 0;
    for (; resuming || conn.isOpen(); resuming = false) {
      if (!due) {
        boolean leaving = server.isDraining() && !conn.holdsInput();
        // Resuming consumes the slot's signal, which may be a wake-up for a drain that the line
        // above has missed.
        switch (conn.pollInput(resuming, leaving || resuming ? null : this)) {
          case WATCHING -> {
            return true;
          }
          case NONE -> {
            if (leaving && !conn.holdsInput()) {
              return false;
            }
            continue;
          }
          case ENDED -> {
            if (conn.buffered() > 0) {
              throw new EOFException(
                  "read " + conn + ": the stream ended with " + conn.buffered() + " bytes unread");
            }
            return false;
          }
          case NEW -> {}
        }
      }
      call(server.handler);
      due = conn.takeProgress() && conn.buffered() > 0;
      if (++calls % CALLS_PER_TURN == 0) {
        Thread.yield();
      }
    }
    return false;
  }

  private void call(Handler handler) throws Exception {
    runner = Thread.currentThread();
    try {
      // Either this sees the close, or the closer's interrupt sees the runner.
      if (conn.isOpen()) {
        handler.handle(conn);
      }
    } finally {
      synchronized (this) {
        runner = null;
      }
      Thread.interrupted();
    }
  }

  private void end(@Nullable Throwable failure) {
    boolean closedHere = !conn.isOpen() && failure instanceof ClosedChannelException;
    Throwable imposed = conn.closeCause();
    Throwable cause = imposed != null ? imposed : closedHere ? null : failure;
    try {
      closeConn();
      runner = Thread.currentThread();
      server.onClose.accept(conn, cause);
    } catch (RuntimeException | Error thrown) {
      Server.reportUncaught(thrown);
    } finally {
      leave();
    }
  }

  private void closeConn() {
    try {
      conn.close();
    } catch (OutOfMemoryError full) {
      conn.abort();
    }
  }

  /**
   * The connection counts against the server's limits, and its shutdown, until its output is out.
   */
  private void leave() {
    while (true) {
      try {
        conn.releaseInput();
        awaitLingerer();
        synchronized (this) {
          runner = null;
        }
        conn.releaseOutput();
        server.ended(this);
        return;
      } catch (OutOfMemoryError full) {
        Warnings.survive(full);
      }
    }
  }

  private void awaitLingerer() {
    Thread lingerer = conn.lingerer();
    if (lingerer != null) {
      try {
        lingerer.join();
      } catch (InterruptedException forcedClose) {
        lingerer.interrupt();
      }
    }
  }

  /** Whether the program may use the connection, and it has not been closed. */
  boolean isUsable() {
    return established && conn.isOpen();
  }

  boolean isRunningOn(Thread thread) {
    return runner == thread;
  }

  /** Has an idle session notice that the server is draining. */
  void wakeToDrain() {
    conn.socket.reading.signal(true);
  }

  /** Whether a callback is running, or input or output is still held. */
  boolean hasUnfinishedWork() {
    return runner != null || conn.lingerer() != null || conn.holdsInput();
  }

  /** Closes the connection and interrupts its handler. */
  void forceClose(IOException cause) {
    conn.close(cause);
    Thread lingerer = conn.lingerer();
    if (lingerer != null) {
      lingerer.interrupt();
    }
    synchronized (this) {
      Thread running = runner;
      if (running != null) {
        running.interrupt();
      }
    }
  }

  /** Applies the server's idle timeout, unless the connection has its own. */
  void sweep(Duration timeout) {
    if (conn.isOpen() && conn.hasIdleTimeout(null)) {
      checkIdle(conn, timeout);
    } else {
      restart();
    }
  }
}
