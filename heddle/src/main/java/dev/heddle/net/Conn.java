package dev.heddle.net;

import dev.heddle.Context;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * A stream connection: TCP or a Unix socket, with or without TLS. Any thread may call any method.
 * Reads take turns, as do writes, which never interleave; the two directions are independent.
 *
 * <p>All read methods share one input buffer, which holds at most {@link #setMaxBuffered} bytes. A
 * read that would need more throws {@link ProtocolException} and consumes nothing. On a server it
 * may also wait for room, or throw {@link OverloadException}.
 *
 * <p>A passed deadline throws {@link SocketTimeoutException}. A read has then consumed nothing, a
 * write reports {@code bytesTransferred}, and the connection stays usable. An interrupt during I/O
 * closes the connection and throws {@link ClosedByInterruptException}. I/O after a local close
 * throws {@link ClosedChannelException}.
 */
public interface Conn extends ByteChannel {
  /**
   * Connects to {@code HOST:PORT}, {@code [IPV6]:PORT} or {@code unix:PATH}. A {@link Dialer} has
   * timeouts, contexts, options and TLS.
   */
  static Conn dial(String address) throws IOException {
    return Dialer.DEFAULT.dial(address);
  }

  /** Reads at least one byte, unless the buffer is empty. Returns -1 at the end of the stream. */
  default int read(byte[] buffer) throws IOException {
    return read(ByteBuffer.wrap(buffer));
  }

  /** Reads at least one byte into part of an array. Returns -1 at the end of the stream. */
  default int read(byte[] buffer, int offset, int length) throws IOException {
    return read(ByteBuffer.wrap(buffer, offset, length));
  }

  /**
   * Reads {@code count} bytes.
   *
   * @throws EOFException if the stream ends first; what did arrive can still be read
   */
  byte[] readExactly(int count) throws IOException;

  /**
   * Reads up to and including the next {@code delimiter}.
   *
   * @param limit the most bytes to return, the delimiter included
   * @throws ProtocolException if that many arrive without the delimiter
   * @throws EOFException if the stream ends first; what did arrive can still be read
   */
  byte[] readUntil(byte delimiter, int limit) throws IOException;

  /**
   * Waits for {@code count} bytes and shows them, without copying or consuming them. The view is
   * read-only, and is emptied by the next call of any read method, or when a request handler
   * returns. A slice or duplicate of it must not be used after that.
   *
   * @throws EOFException if the stream ends first
   */
  ByteBuffer peek(int count) throws IOException;

  /**
   * Waits for {@code count} bytes and discards them.
   *
   * @throws EOFException if the stream ends first
   */
  void skip(int count) throws IOException;

  /** The number of bytes that can be read without waiting or making a system call. */
  int buffered();

  /** Limits the input buffer, and so the largest frame. It is 16 MiB at first, 512 MiB at most. */
  void setMaxBuffered(int bytes);

  /** Writes all of {@code bytes}. */
  default void write(byte[] bytes) throws IOException {
    write(ByteBuffer.wrap(bytes));
  }

  /** Writes all of a part of an array. */
  default void write(byte[] bytes, int offset, int length) throws IOException {
    write(ByteBuffer.wrap(bytes, offset, length));
  }

  /** Writes all that remains of {@code source}, and returns how much that was. */
  @Override
  int write(ByteBuffer source) throws IOException;

  /** Writes all of {@code parts} as one write, in as few system calls as it can. */
  default void write(byte[]... parts) throws IOException {
    var buffers = new ByteBuffer[parts.length];
    for (int index = 0; index < parts.length; index++) {
      buffers[index] = ByteBuffer.wrap(parts[index]);
    }
    write(buffers);
  }

  /** Writes all that remains of {@code parts} as one write, and returns how much that was. */
  long write(ByteBuffer... parts) throws IOException;

  /** Writes a whole file, and returns its length. */
  default long sendFile(Path file) throws IOException {
    return sendFile(file, 0, Long.MAX_VALUE);
  }

  /**
   * Writes {@code count} bytes of a file from {@code position}, or as many as it has, and returns
   * their number. Without TLS the bytes do not pass through the process.
   */
  long sendFile(Path file, long position, long count) throws IOException;

  /**
   * Sends the whole of {@code frame} or none of it, and never waits. What the kernel cannot take at
   * once is copied to a queue, which is sent in order and ahead of later writes. The queue pauses
   * while the write deadline is in the past; if sending it fails, the connection is closed.
   *
   * @return false if the queue and the frame together are more than {@code maxQueuedBytes}, or the
   *     server has no room for them under {@link Server.Builder#maxTotalBuffered}
   */
  boolean offer(byte[] frame, int maxQueuedBytes) throws IOException;

  /** The number of offered bytes that have yet to be sent. */
  int queuedBytes();

  /**
   * Closes the connection once it has waited on its peer for {@code timeout}, or up to a quarter
   * longer, with no byte moving either way. This takes the place of the server's {@link
   * Server.Builder#idleTimeout}, and null goes back to that, or to none.
   */
  void setIdleTimeout(@Nullable Duration timeout);

  /**
   * The {@link Server#draining} of the server that accepted this connection. For any other
   * connection it is a context that is never cancelled.
   */
  Context draining();

  /** Sets the time after which reads fail, including one in progress. Null clears it. */
  void setReadDeadline(@Nullable Instant deadline);

  /** Sets the time after which writes fail, including one in progress. Null clears it. */
  void setWriteDeadline(@Nullable Instant deadline);

  /** Sets both deadlines. */
  void setDeadline(@Nullable Instant deadline);

  /** Ends the outgoing stream, after all that was written or offered. Reading goes on. */
  void closeWrite() throws IOException;

  /**
   * Closes the connection without waiting, and fails any I/O in progress. What was written or
   * offered is still sent, for as long as the peer takes some of it every five seconds.
   */
  @Override
  void close();

  /** Closes the connection with a reset, and discards what has not been sent. */
  void abort();

  /**
   * Resets the connection as {@link #abort()} does, and records why. Unless the connection was
   * closed already, the server's {@code onClose} gets {@code cause}, and so does the {@link
   * ClosedChannelException} of each later call.
   */
  void abort(Throwable cause);

  /** The incoming bytes, which share the input buffer. Closing the stream closes the connection. */
  default InputStream inputStream() {
    return new ConnInputStream(this);
  }

  /** The outgoing bytes, unbuffered. Closing the stream closes the connection. */
  default OutputStream outputStream() {
    return new ConnOutputStream(this);
  }

  /** The address of this end. It is still known once the connection is closed. */
  SocketAddress localAddress();

  /** The address of the peer. It is still known once the connection is closed. */
  SocketAddress remoteAddress();

  /** The TLS session, which has the peer's certificates, or null without TLS. */
  @Nullable SSLSession tlsSession();

  /** The protocol that ALPN chose, or null if there is none. */
  @Nullable String applicationProtocol();

  /**
   * Sets a socket option, such as those of {@link java.net.StandardSocketOptions}.
   *
   * @throws UnsupportedOperationException if this kind of socket lacks the option
   */
  <T> void setOption(SocketOption<T> option, T value) throws IOException;

  /**
   * The value of a socket option.
   *
   * @throws UnsupportedOperationException if this kind of socket lacks the option
   */
  <T> T getOption(SocketOption<T> option) throws IOException;

  /** Keeps the application's state with the connection, in place of any before. */
  void attach(@Nullable Object state);

  /**
   * What was last attached, or null.
   *
   * @throws ClassCastException if it is not a {@code type}
   */
  <T> @Nullable T attachment(Class<T> type);
}
