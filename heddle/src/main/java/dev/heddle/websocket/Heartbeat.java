package dev.heddle.websocket;

import dev.heddle.net.Conn;

/**
 * Counts the beats for which a peer has been silent. It is a superclass, not a part, to save each
 * idle socket an object.
 */
abstract class Heartbeat {
  /** What a beat calls for. */
  enum Step {
    WAIT,
    PING,
    GIVE_UP
  }

  /** Set by the socket's reader after each frame, and cleared by the next beat. */
  private volatile boolean heard = true;

  // Written by the one goroutine that beats at a time.
  private byte silentBeats;
  private int lastBuffered;

  final void noteHeard() {
    if (!heard) {
      heard = true;
    }
  }

  /**
   * Counts one beat. A frame that is still arriving counts as an answer.
   *
   * @param heldUp whether this side may be keeping the ping from going, or the pong from being read
   */
  final Step countBeat(Conn conn, boolean heldUp) {
    int buffered = conn.buffered();
    boolean excused = silentBeats >= Limits.BEATS && (heldUp || conn.queuedBytes() > 0);
    if (heard || buffered != lastBuffered || excused) {
      heard = false;
      lastBuffered = buffered;
      silentBeats = 0;
      return Step.WAIT;
    }
    silentBeats++;
    return silentBeats == Limits.BEATS
        ? Step.PING
        : silentBeats >= 2 * Limits.BEATS ? Step.GIVE_UP : Step.WAIT;
  }
}
