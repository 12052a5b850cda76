package dev.heddle.net;

import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.poll.Socket;
import dev.heddle.internal.sched.SchedulerCore;
import dev.heddle.internal.timer.Clock;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A socket that accepts TCP or Unix connections, which belong to the scheduler of the thread that
 * opened it. Any thread may call any method. Accepted connections outlive the listener.
 */
public final class Listener extends Endpoint {
  private static final long FIRST_PAUSE_NANOS = 1_000_000;
  private static final long LONGEST_PAUSE_NANOS = 100_000_000;
  private static final Duration WARNING_INTERVAL = Duration.ofMinutes(1);

  final SchedulerCore core = SchedulerCore.current();

  /** Guarded by the reading lane. */
  private long quietUntil;

  private Listener(Socket socket) {
    super(socket);
  }

  /**
   * Listens on {@code HOST:PORT}, {@code [IPV6]:PORT}, {@code :PORT} or {@code unix:PATH}. No host
   * means every IPv4 and IPv6 address, and port 0 means any free port.
   *
   * @throws IllegalArgumentException if the address is malformed
   */
  public static Listener listen(String address) throws IOException {
    return listen(address, Map.of());
  }

  /**
   * Listens on {@code address} with socket options, which are set before binding and pass on to
   * connections.
   */
  public static Listener listen(String address, Map<SocketOption<?>, ?> options)
      throws IOException {
    SocketAddress local = Address.parse(address).toBind();
    return new Listener(Sockets.bind(Socket.Kind.LISTENER, local, options));
  }

  /**
   * Waits for the next connection. While the process is out of descriptors or memory it warns on
   * standard error, once a minute at most, and keeps trying. An interrupt closes the listener.
   */
  public Conn accept() throws IOException {
    Socket accepted = acceptSocket();
    try {
      return new SocketConn(accepted, null, null);
    } catch (OutOfMemoryError full) {
      accepted.close();
      throw full;
    }
  }

  Socket acceptSocket() throws IOException {
    // Made first, so that a full heap cannot lose a connection that has been accepted.
    @Nullable Socket[] accepted = new Socket[1];
    for (long pause = FIRST_PAUSE_NANOS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_NANOS)) {
      act(socket.reading, "accept", () -> accepted[0] = next());
      if (accepted[0] != null) {
        return accepted[0];
      }
      // Outside the lane, so that closing need not wait. No event says when descriptors are free.
      LockSupport.parkNanos(socket, pause);
    }
  }

  /** The next connection, or null if the system cannot give one now. */
  private @Nullable Socket next() throws IOException {
    while (true) {
      try {
        Socket accepted = socket.accept();
        if (accepted != null) {
          return accepted;
        }
      } catch (IOException exhausted) {
        if (Clock.now() >= quietUntil) {
          quietUntil = Clock.after(WARNING_INTERVAL);
          Warnings.print("accept " + this + ": " + exhausted.getMessage() + "; will keep trying");
        }
        return null;
      }
      socket.await(socket.reading);
    }
  }

  /** The port that it listens on, or -1 for a Unix socket. */
  public int port() {
    return localPort();
  }

  /**
   * Sets the time after which {@link #accept} fails, including a call in progress. Null clears it.
   */
  public void setDeadline(@Nullable Instant deadline) {
    socket.reading.setDeadline(deadlineOf(deadline));
  }

  /** Stops listening, and removes a Unix socket's file. On return the address is free. */
  @Override
  public synchronized void close() {
    if (socket.close() && localAddress() instanceof UnixDomainSocketAddress unix) {
      try {
        Files.deleteIfExists(unix.getPath());
      } catch (IOException kept) {
        Warnings.print("cannot remove " + unix.getPath() + ": " + kept);
      }
    }
    socket.awaitGone();
  }
}
