package dev.heddle.net;

import dev.heddle.Context;
import dev.heddle.internal.jdk.Handles;
import dev.heddle.internal.os.SocketSetting;
import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.poll.Lane;
import dev.heddle.internal.poll.Socket;
import dev.heddle.internal.timer.Clock;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * A connection's writing half, and its opening and closing. A write goes to the kernel on the
 * caller's thread, after whatever was offered before it, and nothing is buffered on its way.
 */
final class SocketConn extends ConnReader {
  private static final VarHandle OUTBOX =
      Handles.field(MethodHandles.lookup(), "outbox", Outbox.class);
  private static final VarHandle CLOSE_CAUSE =
      Handles.field(MethodHandles.lookup(), "closeCause", Throwable.class);
  private static final VarHandle IDLE_TIMEOUT =
      Handles.field(MethodHandles.lookup(), "idleTimeout", IdleTimeout.class);

  /** Sends what it can without waiting, and returns whether it has finished. */
  @FunctionalInterface
  private interface Output {
    boolean attempt() throws IOException;
  }

  /** Set once, by the first thread that needs it. */
  private volatile @Nullable Outbox outbox;

  // Written by any thread.
  private volatile @Nullable Object attachment;
  private volatile boolean outputEnded;
  private volatile @Nullable IdleTimeout idleTimeout;

  /** Set once, by the first to close the connection for a reason. */
  private volatile @Nullable Throwable closeCause;

  /** Whether closing ended a write partway. Guarded by the writing lane. */
  boolean writeLeftUnfinished;

  /** Whether the last write left encrypted records unsent. Guarded by the writing lane. */
  private boolean holdsRecords;

  /** A connection on {@code socket}. With an engine, {@link #handshake} comes first. */
  SocketConn(Socket socket, @Nullable SSLEngine engine, @Nullable Server server) {
    super(socket, engine == null ? null : new Tls(socket, engine), server);
  }

  /** Shakes hands, if the connection has TLS. Until then others may only close it. */
  void handshake(Duration timeout) throws IOException {
    if (tls != null) {
      setDeadline(Clock.after(timeout));
      // Closing waits for the writing lane before it touches anything, so that one is enough.
      act(
          socket.writing,
          "TLS handshake",
          () -> tls.handshake(server == null ? null : server.handshakes, () -> settleShare(true)));
      setDeadline(Clock.NEVER);
    }
  }

  @Override
  public int write(ByteBuffer source) throws IOException {
    int length = source.remaining();
    try {
      send(true, () -> transmit(source));
      return length;
    } catch (SocketTimeoutException late) {
      throw transferred(late, length - source.remaining());
    }
  }

  @Override
  public long write(ByteBuffer... parts) throws IOException {
    var gather = new Gather(parts);
    try {
      send(true, () -> gather.sendTo(this));
      return gather.sent();
    } catch (SocketTimeoutException late) {
      throw transferred(late, gather.sent());
    }
  }

  @Override
  public long sendFile(Path file, long position, long count) throws IOException {
    if (position < 0 || count < 0) {
      throw new IllegalArgumentException("negative position or count: " + position + ", " + count);
    }
    var transfer = new FileTransfer(this, file, position, count);
    try (transfer) {
      send(true, () -> transfer.send() && flush());
      return transfer.sent();
    } catch (SocketTimeoutException late) {
      throw transferred(late, transfer.sent());
    }
  }

  private SocketTimeoutException transferred(SocketTimeoutException late, long count) {
    late.bytesTransferred = (int) Math.min(count, Integer.MAX_VALUE);
    if (tls != null) {
      // What has been encrypted counts as transferred, so it must go once the deadline is moved.
      outbox().pause();
    }
    return late;
  }

  @Override
  public void closeWrite() throws IOException {
    outputEnded = true;
    send(
        false,
        () -> {
          if (tls != null && !tls.finish()) {
            return false;
          }
          socket.shutdownOutput();
          return true;
        });
  }

  /** Sends what was offered, and then {@code output}, which is either data or the stream's end. */
  private void send(boolean data, Output output) throws IOException {
    Lane lane = socket.writing;
    try {
      lock(lane);
      try {
        // Ending the stream minds the deadline only if it has to wait.
        if (data) {
          socket.check(lane);
          checkOutput();
        } else {
          socket.checkOpen();
        }
        Outbox offered = outbox;
        if (offered != null) {
          offered.sendQueued();
        }
        complete(output, data);
        dropStaleShare();
      } finally {
        lane.held = false;
        socket.released(lane);
      }
    } catch (IOException failure) {
      throw report(failure, "write");
    }
  }

  private void complete(Output output, boolean data) throws IOException {
    try {
      while (!output.attempt()) {
        socket.await(socket.writing);
      }
    } catch (ClosedChannelException closed) {
      writeLeftUnfinished |= data;
      throw closed;
    }
  }

  void checkOutput() throws SocketException {
    if (outputEnded) {
      throw new SocketException("the output has been closed");
    }
  }

  /** Sends without waiting. Returns whether the kernel has all this and all that came before. */
  boolean transmit(ByteBuffer source) throws IOException {
    if (tls == null) {
      return socket.write(source);
    }
    return countRecords(tls, tls.write(source, server == null ? null : server.budget.output()));
  }

  /** Sends what TLS has left unsent, without waiting. Returns whether the kernel has it all. */
  boolean flush() throws IOException {
    return tls == null || countRecords(tls, tls.flush());
  }

  /** Tells the server's budget of the records that a write has left, and returns {@code sent}. */
  private boolean countRecords(Tls secure, boolean sent) {
    if (server != null && (!sent || holdsRecords)) {
      outbox().setRecordCapacity(secure.outputCapacity());
      holdsRecords = !sent;
    }
    return sent;
  }

  @Override
  public boolean offer(byte[] frame, int maxQueuedBytes) throws IOException {
    if (maxQueuedBytes < 0) {
      throw new IllegalArgumentException("maxQueuedBytes is negative: " + maxQueuedBytes);
    }
    dropStaleShare();
    try {
      return outbox()
          .offer(ByteBuffer.wrap(frame), Math.min(maxQueuedBytes, Buffers.LARGEST_LIMIT));
    } catch (IOException failure) {
      throw report(failure, "write");
    }
  }

  @Override
  public int queuedBytes() {
    Outbox offered = outbox;
    return offered == null ? 0 : offered.queuedBytes();
  }

  @Override
  public void setIdleTimeout(@Nullable Duration timeout) {
    IdleTimeout next = timeout == null ? null : new IdleTimeout(this, timeout);
    var previous = (IdleTimeout) IDLE_TIMEOUT.getAndSet(this, next);
    if (previous != null) {
      previous.stop();
    }
    if (next != null) {
      next.schedule();
    }
  }

  /** Whether the connection's own timeout is {@code expected}, where null means none. */
  boolean hasIdleTimeout(@Nullable IdleTimeout expected) {
    return idleTimeout == expected;
  }

  @Override
  public Context draining() {
    return server == null ? Context.background() : server.draining();
  }

  private Outbox outbox() {
    if (outbox == null) {
      OUTBOX.compareAndSet(this, null, new Outbox(this));
    }
    return Objects.requireNonNull(outbox);
  }

  @Override
  public void setReadDeadline(@Nullable Instant deadline) {
    socket.reading.setDeadline(deadlineOf(deadline));
  }

  @Override
  public void setWriteDeadline(@Nullable Instant deadline) {
    setWriteDeadline(deadlineOf(deadline));
  }

  private void setWriteDeadline(long deadline) {
    socket.writing.setDeadline(deadline);
    Outbox offered = outbox;
    if (offered != null) {
      offered.resume();
    }
  }

  @Override
  public void setDeadline(@Nullable Instant deadline) {
    setDeadline(deadlineOf(deadline));
  }

  private void setDeadline(long deadline) {
    socket.reading.setDeadline(deadline);
    setWriteDeadline(deadline);
  }

  @Override
  public void close() {
    outbox().close();
    stopIdleTimeout();
  }

  /** A pending alarm would keep a closed connection from being collected. */
  private void stopIdleTimeout() {
    IdleTimeout own = idleTimeout;
    if (own != null) {
      own.stop();
    }
  }

  /** Closes the connection for a reason that {@link #closeCause} then gives. */
  void close(Throwable cause) {
    noteCause(cause);
    close();
  }

  private void noteCause(Throwable cause) {
    if (isOpen()) {
      CLOSE_CAUSE.compareAndSet(this, null, cause);
    }
  }

  @Override
  IOException report(IOException failure, String operation) {
    Throwable cause = closeCause;
    if (cause != null && failure.getClass() == ClosedChannelException.class) {
      return (IOException) new ClosedChannelException().initCause(cause);
    }
    return super.report(failure, operation);
  }

  /** Gives the output that a closed connection will never send back to its server's budget. */
  void releaseOutput() {
    Outbox offered = outbox;
    if (offered != null) {
      offered.release();
    }
  }

  @Nullable Throwable closeCause() {
    return closeCause;
  }

  /** The goroutine that is sending what remained at the close, if one was needed. */
  @Nullable Thread lingerer() {
    Outbox offered = outbox;
    return offered == null ? null : offered.lingerer();
  }

  @Override
  public void abort() {
    if (socket.retain()) {
      try {
        resetOnClose();
        socket.close();
      } finally {
        socket.release();
      }
      stopIdleTimeout();
    }
  }

  @Override
  public void abort(Throwable cause) {
    noteCause(Objects.requireNonNull(cause, "the cause is null"));
    abort();
  }

  /** Makes the closing of the descriptor, which the caller has retained, a reset. */
  void resetOnClose() {
    while (true) {
      try {
        socket.set(SocketSetting.SO_LINGER, 0);
        return;
      } catch (IOException alreadyReset) {
        return; // Some systems refuse options on a connection that the peer has reset.
      } catch (OutOfMemoryError full) {
        Warnings.survive(full); // Without the reset, a stream that was cut short would look whole.
      }
    }
  }

  @Override
  public SocketAddress remoteAddress() {
    return Objects.requireNonNull(socket.remoteAddress());
  }

  @Override
  public @Nullable SSLSession tlsSession() {
    return tls == null ? null : tls.engine.getSession();
  }

  @Override
  public @Nullable String applicationProtocol() {
    String protocol = tls == null ? null : tls.protocol;
    return protocol == null || protocol.isEmpty() ? null : protocol;
  }

  @Override
  public void attach(@Nullable Object state) {
    attachment = state;
  }

  @Override
  public <T> @Nullable T attachment(Class<T> type) {
    return type.cast(attachment);
  }
}
