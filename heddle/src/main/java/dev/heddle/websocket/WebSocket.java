package dev.heddle.websocket;

import dev.heddle.Alarm;
import dev.heddle.net.Conn;
import dev.heddle.net.OverloadException;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedChannelException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * One end of a WebSocket. Any thread may call any method, and messages never interleave. Once
 * either side has begun to close, sending throws {@link ClosedChannelException}.
 */
public sealed class WebSocket extends Heartbeat implements Closeable permits ClientSocket {
  // A socket is open; then closing, once it has a status; then ended, once its connection is closed
  // and its reader has left. The reader is the server's request handler or the client's goroutine.
  //
  // No frame may follow the close frame, and closing must not wait for a sender. So senders are
  // counted, none enters a closing socket, and the last to leave one sends the close frame.

  static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(5);

  private static final AtomicIntegerFieldUpdater<WebSocket> SENDERS =
      AtomicIntegerFieldUpdater.newUpdater(WebSocket.class, "senders");
  private static final int CLOSING = 1;
  private static final int SENDER = 2;

  /** A payload up to this size is copied behind its header, and a larger one is sent in place. */
  private static final int LARGEST_COPIED = 64 << 10;

  final Conn conn;
  final Limits limits;
  private final @Nullable String subprotocol;

  /** {@link #SENDER} for each, plus {@link #CLOSING}. Changed atomically by any thread. */
  private volatile int senders;

  // Written by any thread.
  private volatile boolean sendFailed;
  private volatile @Nullable Object attachment;

  /** The goroutine that is giving a message to the program, and so reads nothing. Set by itself. */
  volatile @Nullable Thread deliverer;

  // Written under the monitor, which nobody holds while waiting.
  private volatile byte @Nullable [] acceptance;
  private volatile @Nullable Closing closing;
  private @Nullable List<Group> groups;

  /** What only a socket that is closing needs. Guarded by the socket's monitor. */
  private static final class Closing {
    CloseStatus status;
    byte @Nullable [] unsent;
    @Nullable Alarm timeout;
    boolean answered;
    boolean ended;

    Closing(CloseStatus status) {
      this.status = status;
    }
  }

  /** A server's socket has its {@code acceptance}, the reply that goes ahead of its first frame. */
  WebSocket(Conn conn, Limits limits, @Nullable String subprotocol, byte @Nullable [] acceptance) {
    this.conn = conn;
    this.limits = limits;
    this.subprotocol = subprotocol;
    this.acceptance = acceptance;
    conn.setMaxBuffered(limits.maxFramedBytes());
  }

  /** Sends a text message, and waits until the kernel has all of it. */
  public final void send(String text) throws IOException {
    write(Frames.TEXT, text.getBytes(StandardCharsets.UTF_8));
  }

  /** Sends a binary message, and waits until the kernel has all of it. */
  public final void send(byte[] bytes) throws IOException {
    write(Frames.BINARY, bytes);
  }

  private void write(int opcode, byte[] payload) throws IOException {
    boolean inPlace = payload.length > LARGEST_COPIED && !isClient();
    byte[] frame = inPlace ? Frames.header(opcode, payload.length) : encode(opcode, payload);
    try {
      beginSend();
      if (inPlace) {
        conn.write(frame, payload);
      } else {
        conn.write(frame);
      }
    } catch (IOException failure) {
      sendFailed = true;
      throw failure;
    } catch (OutOfMemoryError full) {
      conn.abort(full); // Part of the frame may have gone.
      throw full;
    } finally {
      endSend();
    }
  }

  /**
   * Sends a text message without waiting. What the kernel cannot take at once is queued.
   *
   * @return false, with nothing sent, if more than {@code maxQueuedBytes} are queued already or the
   *     server has no room
   */
  public final boolean offer(String text) throws IOException {
    return offerFrame(encode(Frames.TEXT, text.getBytes(StandardCharsets.UTF_8)));
  }

  /** Sends a binary message without waiting, under the rules of {@link #offer(String)}. */
  public final boolean offer(byte[] bytes) throws IOException {
    return offerFrame(encode(Frames.BINARY, bytes));
  }

  /** Offers a ping of up to 125 bytes, whose answer goes to {@code onPong}. */
  public final boolean ping(byte[] payload) throws IOException {
    if (payload.length > Frames.LARGEST_CONTROL) {
      throw new IllegalArgumentException(
          "the ping has " + payload.length + " bytes, and may have " + Frames.LARGEST_CONTROL);
    }
    return offerFrame(encode(Frames.PING, payload));
  }

  final boolean offerFrame(byte[] frame) throws IOException {
    try {
      beginSend();
      long limit = (long) limits.maxQueuedBytes() + frame.length;
      return conn.offer(frame, (int) Math.min(limit, Integer.MAX_VALUE));
    } catch (IOException failure) {
      sendFailed = true;
      throw failure;
    } finally {
      endSend();
    }
  }

  /** Whether this end masks what it sends. */
  boolean isClient() {
    return false;
  }

  final byte[] encode(int opcode, byte[] payload) {
    return Frames.encode(opcode, payload, isClient());
  }

  /** Counts the caller as a sender until {@link #endSend}, even if it throws. */
  private void beginSend() throws IOException {
    if ((SENDERS.getAndAdd(this, SENDER) & CLOSING) != 0) {
      throw new ClosedChannelException();
    }
    sendAcceptance();
  }

  private void endSend() {
    if (SENDERS.addAndGet(this, -SENDER) == CLOSING) {
      sendCloseFrame();
    }
  }

  /** Tells the client that the upgrade has been accepted, unless that has been done. */
  final void sendAcceptance() throws IOException {
    if (acceptance != null) {
      synchronized (this) {
        byte[] reply = acceptance;
        if (reply != null) {
          offerOrAbort(reply);
          acceptance = null;
        }
      }
    }
  }

  private void offerOrAbort(byte[] bytes) throws IOException {
    if (!conn.offer(bytes, Integer.MAX_VALUE)) {
      conn.abort(new IOException("the server has no room to queue output for " + conn));
    }
  }

  /** The number of offered bytes that have yet to be sent. */
  public final int queuedBytes() {
    return conn.queuedBytes();
  }

  /** Whether messages can still be sent. */
  public final boolean isOpen() {
    return closing == null && conn.isOpen();
  }

  /** Closes with {@link CloseStatus#NORMAL}. */
  @Override
  public final void close() {
    close(CloseStatus.NORMAL, "");
  }

  /**
   * Begins the close handshake, after all that was sent or offered, and returns without waiting.
   * The connection ends when the peer answers, or after five seconds. A second call does nothing.
   *
   * @param code 1000 to 1003, 1007 to 1014, or the application's own from 3000 to 4999
   * @param reason up to 123 bytes in UTF-8
   */
  public void close(int code, String reason) {
    if (!CloseStatus.isSendable(code)) {
      throw new IllegalArgumentException(
          "the close code is " + code + ", and must be 1000 to 1003, 1007 to 1014 or 3000 to 4999");
    }
    beginClose(new CloseStatus(code, reason, null));
  }

  /** Resets the connection at once, with no close frame. The {@link CloseStatus} has the cause. */
  public void abort(Throwable cause) {
    conn.abort(cause);
  }

  /**
   * Starts the close handshake with {@code status}. Returns false if the socket was closing
   * already.
   */
  final boolean beginClose(CloseStatus status) {
    byte[] frame = encode(Frames.CLOSE, Frames.closePayload(status.code(), status.reason()));
    synchronized (this) {
      if (closing != null) {
        return false;
      }
      var begun = new Closing(status);
      begun.unsent = frame;
      begun.timeout = Alarm.after(CLOSE_TIMEOUT, this::giveUpOnClose);
      closing = begun;
      SENDERS.getAndAdd(this, CLOSING + SENDER);
    }
    endSend();
    return true;
  }

  private synchronized void sendCloseFrame() {
    Closing begun = closing;
    byte[] frame = begun == null ? null : begun.unsent;
    if (begun == null || frame == null) {
      return;
    }
    begun.unsent = null;
    try {
      sendAcceptance();
      offerOrAbort(frame);
    } catch (IOException gone) {
      // The reader meets the same failure, or else the timeout ends the wait for an answer.
    }
    if (begun.answered || begun.status.cause() != null) {
      conn.close();
    }
  }

  final synchronized void giveUpOnClose() {
    Closing begun = Objects.requireNonNull(closing);
    if (conn.isOpen()) {
      noteCause(begun, new SocketTimeoutException(conn + " did not finish the close handshake"));
      conn.close();
    }
  }

  private static void noteCause(Closing begun, Throwable cause) {
    if (begun.status.cause() == null) {
      begun.status = new CloseStatus(begun.status.code(), begun.status.reason(), cause);
    }
  }

  /** Closes for a fault, and waits for no answer. The reason is for the peer to read. */
  final void fail(int code, String reason, Throwable cause) {
    if (!beginClose(new CloseStatus(code, reason, cause))) {
      synchronized (this) {
        Closing begun = Objects.requireNonNull(closing);
        noteCause(begun, cause);
        closeIfFrameSent(begun);
      }
    }
  }

  private void closeIfFrameSent(Closing begun) {
    if (begun.unsent == null) {
      conn.close();
    }
  }

  /**
   * Waits for a message or a control frame, and returns the first or acts on the second. The reader
   * calls it for as long as the connection is open.
   */
  final @Nullable Message read(Callback<byte[]> onPong) throws IOException {
    if (closing != null && isPastReading()) {
      // Only a sender keeps the connection open, and the peer must not be held up meanwhile.
      conn.skip(Math.max(conn.buffered(), 1));
      return null;
    }
    try {
      Message message =
          new FrameReader(conn, !isClient(), limits)
              .read((opcode, payload) -> onControl(opcode, payload, onPong));
      noteHeard();
      return message;
    } catch (Violation violation) {
      fail(violation.code, String.valueOf(violation.getMessage()), violation);
    } catch (OverloadException overload) {
      fail(CloseStatus.TRY_AGAIN_LATER, "the server has no room for the message", overload);
    }
    return null;
  }

  private synchronized boolean isPastReading() {
    Closing begun = Objects.requireNonNull(closing);
    return begun.answered || begun.status.cause() != null;
  }

  private void onControl(int opcode, byte[] payload, Callback<byte[]> onPong) throws Violation {
    if (opcode == Frames.PING) {
      offerControl(Frames.PONG, payload);
    } else if (opcode == Frames.PONG) {
      deliver(onPong, payload);
    } else {
      beginClose(FrameReader.parseClose(payload));
      synchronized (this) {
        Closing begun = Objects.requireNonNull(closing);
        begun.answered = true;
        closeIfFrameSent(begun);
      }
    }
  }

  /**
   * Offers a ping or a pong. A peer that is too far behind gets none, so that its pings cannot fill
   * the queue.
   */
  private void offerControl(int opcode, byte[] payload) {
    try {
      offerFrame(encode(opcode, payload));
    } catch (IOException closed) {
      // The reader finds out for itself.
    }
  }

  /** Runs the program's callback on the reader. Whatever it throws closes the socket. */
  final <T> void deliver(Callback<T> callback, T value) {
    deliverer = Thread.currentThread();
    try {
      callback.handle(this, value);
    } catch (Exception | Error failure) {
      if (failure instanceof IOException && sendFailed) {
        return; // A reply met the socket's end, of which the reader will learn the reason.
      }
      fail(CloseStatus.INTERNAL_ERROR, "internal error", failure);
      if (!(failure instanceof IOException || failure instanceof InterruptedException)) {
        reportUncaught(failure);
      }
    } finally {
      deliverer = null;
    }
  }

  static void reportUncaught(Throwable failure) {
    Thread current = Thread.currentThread();
    current.getUncaughtExceptionHandler().uncaughtException(current, failure);
  }

  /** The code with which the socket is closing, or 0 while it is not. */
  final synchronized int closeCode() {
    return closing == null ? 0 : closing.status.code();
  }

  /** Ends the socket once its connection is closed, perhaps by {@code failure}. */
  final synchronized CloseStatus end(@Nullable Throwable failure) {
    if (groups != null) {
      groups.forEach(group -> group.removeMember(this));
      groups = null;
    }
    Closing begun = closing;
    if (begun == null) {
      begun = new Closing(new CloseStatus(CloseStatus.LOST, "", null));
      closing = begun;
    }
    begun.ended = true;
    if (begun.timeout != null) {
      begun.timeout.stop();
    }
    if (!begun.answered && begun.status.cause() == null) {
      noteCause(
          begun, failure != null ? failure : new EOFException(conn + " ended with no close frame"));
    }
    return begun.status;
  }

  /** Joins {@code group} until the socket ends. Returns false if it has, or is a member already. */
  final synchronized boolean joinGroup(Group group) {
    if ((closing != null && closing.ended) || !group.addMember(this)) {
      return false;
    }
    if (groups == null) {
      groups = new ArrayList<>(1);
    }
    return groups.add(group);
  }

  final synchronized boolean leaveGroup(Group group) {
    return group.removeMember(this) && groups != null && groups.remove(group);
  }

  /** Counts one beat of the heartbeat, and pings or drops a peer that has been silent. */
  final void beat() {
    if (isOpen()) {
      boolean heldUp = deliverer != null || senders >= SENDER;
      switch (countBeat(conn, heldUp)) {
        case PING -> offerControl(Frames.PING, new byte[0]);
        case GIVE_UP ->
            conn.abort(
                new SocketTimeoutException(conn + " answered no ping in " + limits.heartbeat()));
        case WAIT -> {}
      }
    }
  }

  /** The subprotocol that the server chose, or null if it chose none. */
  public final @Nullable String subprotocol() {
    return subprotocol;
  }

  /** The address of the peer. It is still known once the socket is closed. */
  public final SocketAddress remoteAddress() {
    return conn.remoteAddress();
  }

  /** The TLS session, or null without TLS. */
  public final @Nullable SSLSession tlsSession() {
    return conn.tlsSession();
  }

  /** Keeps the application's state with the socket, in place of any before. */
  public final void attach(@Nullable Object state) {
    attachment = state;
  }

  /**
   * What was last attached, or null.
   *
   * @throws ClassCastException if it is not a {@code type}
   */
  public final <T> @Nullable T attachment(Class<T> type) {
    return type.cast(attachment);
  }

  @Override
  public final String toString() {
    return "WebSocket " + conn;
  }
}
