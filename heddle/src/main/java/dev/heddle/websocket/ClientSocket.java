package dev.heddle.websocket;

import dev.heddle.Alarm;
import dev.heddle.Chan;
import dev.heddle.Go;
import dev.heddle.Receiver;
import dev.heddle.net.Conn;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A client's WebSocket, from which the program receives. A goroutine of its own answers pings and
 * reads one message ahead, so a program that stops receiving slows the server down.
 */
public final class ClientSocket extends WebSocket {
  private final HttpHead response;
  private final Chan<Message> messages = Chan.unbuffered();

  /** Set by the reader before it closes {@link #messages}. */
  private volatile @Nullable CloseStatus status;

  // Guarded by the monitor.
  private @Nullable Thread reader;
  private @Nullable Alarm nextBeat;
  private @Nullable Alarm stopReading;

  ClientSocket(Conn conn, Limits limits, HttpHead response) {
    super(conn, limits, response.first("Sec-WebSocket-Protocol"), null);
    this.response = response;
  }

  synchronized void start(Callback<byte[]> onPong) {
    if (limits.hasHeartbeat()) {
      conn.setIdleTimeout(limits.idleTimeout());
      scheduleBeat();
    }
    reader = Go.go(() -> readAll(onPong));
  }

  private synchronized void scheduleBeat() {
    if (conn.isOpen()) {
      nextBeat = Alarm.after(limits.beat(), this::onBeat);
    }
  }

  private void onBeat() {
    try {
      beat();
    } finally {
      scheduleBeat();
    }
  }

  private void readAll(Callback<byte[]> onPong) {
    Throwable failure = null;
    try {
      while (conn.isOpen()) {
        Message message = read(onPong);
        if (message != null) {
          deliverer = Thread.currentThread();
          messages.send(message);
          deliverer = null;
        }
      }
    } catch (IOException | InterruptedException | RuntimeException | Error thrown) {
      failure = thrown;
    } finally {
      finish(failure);
    }
  }

  /** Why the connection was closed. Any call on a closed connection throws that as its cause. */
  private @Nullable Throwable closeCause() {
    try {
      conn.skip(0);
      return null;
    } catch (IOException closed) {
      return closed.getCause();
    }
  }

  private synchronized void finish(@Nullable Throwable failure) {
    try {
      conn.close();
      Throwable imposed = closeCause();
      status = end(imposed != null ? imposed : failure);
    } finally {
      messages.close();
    }
    if (nextBeat != null) {
      nextBeat.stop();
    }
    if (stopReading != null) {
      stopReading.stop();
    }
  }

  /**
   * Waits for the next message. Returns null once both sides have sent a close frame.
   *
   * @throws IOException if the socket ended in any other way
   */
  public @Nullable Message receive() throws IOException, InterruptedException {
    return checked(messages.receive());
  }

  /** As {@link #receive()}, waiting no longer than {@code timeout}. The socket stays usable. */
  public @Nullable Message receive(Duration timeout)
      throws IOException, InterruptedException, TimeoutException {
    return checked(messages.receive(timeout));
  }

  private @Nullable Message checked(@Nullable Message message) throws IOException {
    if (message == null) {
      CloseStatus ended = endStatus();
      if (ended.cause() != null) {
        throw new IOException(
            this + " ended with " + ended.code() + ": " + ended.cause(), ended.cause());
      }
    }
    return message;
  }

  /**
   * The same messages as a channel, for a select or a loop. It is closed however the socket ends.
   */
  public Receiver<Message> messages() {
    return messages;
  }

  /** Waits until the socket has ended, and says how. It discards messages that come meanwhile. */
  public CloseStatus awaitClose() throws InterruptedException {
    while (messages.receive() != null) {
      // The close frame is behind them.
    }
    return endStatus();
  }

  /** The reader has no status to leave if it ran out of memory. */
  private CloseStatus endStatus() {
    CloseStatus known = status;
    return known != null ? known : end(null);
  }

  /** The first header of this name in the server's acceptance, or null if there is none. */
  public @Nullable String header(String name) {
    return response.first(name);
  }

  @Override
  public synchronized void close(int code, String reason) {
    super.close(code, reason);
    if (stopReading == null && status == null) {
      // The reader may hold a message that the program will never ask for.
      stopReading = Alarm.after(CLOSE_TIMEOUT, this::stopReader);
    }
  }

  private synchronized void stopReader() {
    giveUpOnClose();
    Objects.requireNonNull(reader).interrupt();
  }

  @Override
  public synchronized void abort(Throwable cause) {
    super.abort(cause);
    Objects.requireNonNull(reader).interrupt();
  }

  @Override
  boolean isClient() {
    return true;
  }
}
