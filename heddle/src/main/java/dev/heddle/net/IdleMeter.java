package dev.heddle.net;

import dev.heddle.internal.poll.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Tells, from checks at even intervals, how long a connection has waited on its peer with no byte
 * moving. It is a superclass, not a part, to save each idle connection an object. One goroutine at
 * a time checks, and writes its fields.
 */
abstract class IdleMeter {
  private static final int CHECKS_PER_TIMEOUT = 8;
  private static final long SHORTEST_INTERVAL_NANOS = 1_000_000;
  private static final int UNKNOWN = -1;

  private byte idleChecks;

  /** How much output the peer had yet to acknowledge at the last check. */
  private int unacknowledged = UNKNOWN;

  /** The time between two checks. */
  static Duration interval(Duration timeout) {
    long nanos = Math.ceilDiv(TimeUnit.NANOSECONDS.convert(timeout), CHECKS_PER_TIMEOUT);
    return Duration.ofNanos(Math.max(nanos, SHORTEST_INTERVAL_NANOS));
  }

  /** Makes one check, and closes the connection if it has been idle for {@code timeout}. */
  final void checkIdle(SocketConn conn, Duration timeout) {
    Socket socket = conn.socket;
    if (socket.active || !socket.isWaitingForPeer()) {
      socket.active = false;
      restart();
    } else if (isDelivering(socket)) {
      idleChecks = 0;
    } else if (++idleChecks > CHECKS_PER_TIMEOUT) {
      conn.close(new SocketTimeoutException(conn + " was idle for " + timeout));
    }
    socket.retryWrite();
  }

  /** Forgets the checks so far. */
  final void restart() {
    idleChecks = 0;
    unacknowledged = UNKNOWN;
  }

  /** Whether the peer is still taking output that the kernel accepted earlier. */
  private boolean isDelivering(Socket socket) {
    int before = unacknowledged;
    if (before != 0 && socket.retain()) {
      try {
        unacknowledged = socket.unacknowledgedBytes();
      } finally {
        socket.release();
      }
    }
    return unacknowledged < before;
  }
}
