package dev.heddle.net;

import dev.heddle.internal.poll.Lane;
import dev.heddle.internal.poll.Socket;
import dev.heddle.internal.timer.Clock;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What every kind of socket does around an operation: take turns, check, and report failure. */
abstract class Endpoint implements Closeable {
  /** The body of an operation. */
  @FunctionalInterface
  interface Operation<T> {
    T run() throws IOException;
  }

  /** The body of an operation that has no result. */
  @FunctionalInterface
  interface Action {
    void run() throws IOException;
  }

  final Socket socket;

  Endpoint(Socket socket) {
    this.socket = socket;
  }

  /** Whether the socket has not been closed on this side. */
  public boolean isOpen() {
    return socket.isOpen();
  }

  /** The address of this end. It is still known once the socket is closed. */
  public SocketAddress localAddress() {
    return Objects.requireNonNull(socket.localAddress());
  }

  /**
   * Sets a socket option, such as those of {@link java.net.StandardSocketOptions}.
   *
   * @throws UnsupportedOperationException if this kind of socket lacks the option
   */
  public <T> void setOption(SocketOption<T> option, T value) throws IOException {
    control(
        option,
        () -> {
          Sockets.set(socket, option, value);
          return value;
        });
  }

  /**
   * The value of a socket option.
   *
   * @throws UnsupportedOperationException if this kind of socket lacks the option
   */
  public <T> T getOption(SocketOption<T> option) throws IOException {
    return control(option, () -> Sockets.get(socket, option));
  }

  @Override
  public abstract void close();

  final int localPort() {
    return localAddress() instanceof InetSocketAddress internet ? internet.getPort() : -1;
  }

  static long deadlineOf(@Nullable Instant instant) {
    return instant == null ? Clock.NEVER : Clock.at(instant);
  }

  /**
   * Runs {@code operation} in its turn on {@code lane}, unless the lane's deadline has passed. The
   * hottest operations spell this out, since a lambda that may park is really allocated.
   */
  final <T> T perform(Lane lane, String name, Operation<T> operation) throws IOException {
    try {
      lock(lane);
      try {
        socket.check(lane);
        return operation.run();
      } finally {
        lane.held = false;
        socket.released(lane);
      }
    } catch (IOException failure) {
      throw report(failure, name);
    }
  }

  /** As {@link #perform}, for an operation that has no result. */
  final void act(Lane lane, String name, Action action) throws IOException {
    perform(
        lane,
        name,
        () -> {
          action.run();
          return true;
        });
  }

  /** Waits for the caller's turn. The socket may have been closed by the time it comes. */
  final void lock(Lane lane) throws ClosedChannelException {
    socket.checkOpen();
    if (!lane.lock()) {
      throw new ClosedByInterruptException();
    }
  }

  private <T> T control(SocketOption<?> option, Operation<T> operation) throws IOException {
    String name = option.name();
    if (!socket.retain()) {
      throw new ClosedChannelException();
    }
    try {
      return operation.run();
    } catch (IOException failure) {
      throw report(failure, name);
    } finally {
      socket.release();
    }
  }

  /** The exception for the caller, who holds no lane. An interrupt closes the socket. */
  IOException report(IOException failure, String operation) {
    if (failure instanceof ClosedByInterruptException) {
      close();
    }
    return Sockets.describe(failure, operation, socket.localAddress(), socket.remoteAddress());
  }

  @Override
  public String toString() {
    SocketAddress remote = socket.remoteAddress();
    return Address.format(localAddress()) + (remote == null ? "" : " -> " + Address.format(remote));
  }
}
