package dev.heddle.websocket;

import dev.heddle.net.Conn;
import java.time.Duration;
import java.util.Objects;

/**
 * The settings that a server's sockets and a client's have alike.
 *
 * @param heartbeat zero for none
 */
record Limits(int maxMessageBytes, int maxQueuedBytes, Duration heartbeat) {
  static final Limits DEFAULT = new Limits(1 << 20, 4 << 20, Duration.ofSeconds(30));
  static final int DEFAULT_MAX_HEAD_BYTES = 16 << 10;
  static final Duration DEFAULT_HANDSHAKE_TIMEOUT = Duration.ofSeconds(10);

  /** A heartbeat's interval is measured in this many beats. */
  static final int BEATS = 4;

  private static final int LARGEST = 256 << 20;
  private static final Duration LONGEST = Duration.ofDays(36_500);
  private static final Duration SHORTEST_BEAT = Duration.ofMillis(1);

  /** With their headers, fragments of one byte take seven times the room of their message. */
  private static final long FRAMING_FACTOR = 8;

  private static final int ROOM_FOR_CONTROLS = 64 << 10;

  Limits withMaxMessageBytes(int bytes) {
    return new Limits(checkBytes("maxMessageBytes", bytes), maxQueuedBytes, heartbeat);
  }

  Limits withMaxQueuedBytes(int bytes) {
    return new Limits(maxMessageBytes, checkBytes("maxQueuedBytes", bytes), heartbeat);
  }

  Limits withHeartbeat(Duration interval) {
    return new Limits(maxMessageBytes, maxQueuedBytes, checkTime("the heartbeat", interval));
  }

  static int checkBytes(String name, int bytes) {
    if (bytes < 1 || bytes > LARGEST) {
      throw new IllegalArgumentException(
          name + " is " + bytes + ", and must be from 1 to " + LARGEST);
    }
    return bytes;
  }

  /** Refuses a negative time, and shortens one that could overflow to a century. */
  static Duration checkTime(String name, Duration time) {
    if (Objects.requireNonNull(time, name + " is null").isNegative()) {
      throw new IllegalArgumentException(name + " is negative: " + time);
    }
    return time.compareTo(LONGEST) > 0 ? LONGEST : time;
  }

  /** The most that one message's frames may take, which is {@link Conn#setMaxBuffered}. */
  int maxFramedBytes() {
    return (int) Math.min(FRAMING_FACTOR * maxMessageBytes + ROOM_FOR_CONTROLS, 2L * LARGEST);
  }

  boolean hasHeartbeat() {
    return !heartbeat.isZero();
  }

  Duration beat() {
    Duration beat = heartbeat.dividedBy(BEATS);
    return beat.compareTo(SHORTEST_BEAT) < 0 ? SHORTEST_BEAT : beat;
  }

  /** A ping cannot pass output that is held up, so then the connection's idle timeout decides. */
  Duration idleTimeout() {
    return hasHeartbeat() ? beat().multipliedBy(3 * BEATS) : LONGEST;
  }
}
