package dev.heddle.net;

import java.nio.channels.ClosedByInterruptException;
import java.util.concurrent.Semaphore;

/**
 * Keeps a server's TLS handshakes, which compute for a millisecond each, from filling the run
 * queues. A few at a time pass through them, behind whatever else is ready, and the rest wait here.
 *
 * <p>A permit is given back before the computation, so a key or trust manager that blocks holds up
 * no other handshake. Only a few new handshakes stand ahead of one that has begun, so that under
 * overload those finish in time.
 */
final class HandshakeQueue {
  private final Semaphore newcomers;
  private final Semaphore turns;

  HandshakeQueue(int procs) {
    newcomers = new Semaphore(procs, true);
    turns = new Semaphore(procs, true);
  }

  /**
   * Waits for a turn to compute one step, which is the handshake's {@code first} or a later one.
   */
  void awaitTurn(boolean first) throws ClosedByInterruptException {
    try {
      if (first) {
        newcomers.acquire();
      }
      try {
        turns.acquire();
        try {
          Thread.yield();
        } finally {
          turns.release();
        }
      } finally {
        if (first) {
          newcomers.release();
        }
      }
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      throw new ClosedByInterruptException();
    }
  }
}
