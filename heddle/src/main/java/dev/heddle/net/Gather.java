package dev.heddle.net;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * One gathering write. Small parts are copied together, since a vector of pointers cannot lead into
 * the Java heap; large ones go as they are. A part's position counts only what has been sent.
 */
final class Gather {
  private final ByteBuffer[] parts;
  private int next;
  private long sent;

  Gather(ByteBuffer[] parts) {
    this.parts = parts;
    for (ByteBuffer part : parts) {
      Objects.requireNonNull(part, "a part is null");
    }
  }

  long sent() {
    return sent;
  }

  /** Sends without waiting, and returns whether everything has gone. */
  boolean sendTo(SocketConn conn) throws IOException {
    for (; next < parts.length; next++) {
      ByteBuffer part = parts[next];
      while (part.hasRemaining()) {
        if (!(part.remaining() >= Buffers.STANDARD ? sendWhole(part, conn) : sendJoined(conn))) {
          return false;
        }
      }
    }
    return conn.flush();
  }

  private boolean sendWhole(ByteBuffer part, SocketConn conn) throws IOException {
    int before = part.remaining();
    boolean all = conn.transmit(part);
    sent += before - part.remaining();
    return all;
  }

  private boolean sendJoined(SocketConn conn) throws IOException {
    byte[] joined = Buffers.take(Buffers.STANDARD);
    int length = 0;
    for (int index = next; index < parts.length && length < joined.length; index++) {
      int count = Math.min(parts[index].remaining(), joined.length - length);
      parts[index].get(parts[index].position(), joined, length, count);
      length += count;
    }
    ByteBuffer source = ByteBuffer.wrap(joined, 0, length);
    boolean all = conn.transmit(source);
    Buffers.give(joined);
    sent += source.position();
    for (int index = next, left = source.position(); left > 0 && index < parts.length; index++) {
      int count = Math.min(parts[index].remaining(), left);
      parts[index].position(parts[index].position() + count);
      left -= count;
    }
    return all;
  }
}
