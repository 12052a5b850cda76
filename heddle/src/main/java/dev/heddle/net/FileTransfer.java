package dev.heddle.net;

import dev.heddle.internal.poll.Socket;
import java.io.Closeable;
import java.io.IOException;

/** The progress of one range of a file on its way to a socket. */
final class FileTransfer implements Closeable {
  private final Socket.FileSource file;
  private final long start;
  private final long count;
  private long sent;

  FileTransfer(Socket.FileSource file, long start, long count) {
    this.file = file;
    this.start = start;
    this.count = Math.min(count, Long.MAX_VALUE - start);
  }

  long sent() {
    return sent;
  }

  /** Sends without waiting for the peer, and returns whether the range or the file has ended. */
  boolean sendTo(Socket socket) throws IOException {
    while (sent < count) {
      // A peer that keeps up would otherwise carry a long file past a deadline or a close.
      socket.check(socket.writing);
      long moved = socket.write(file, start + sent, count - sent);
      if (moved <= 0) {
        return moved < 0;
      }
      sent += moved;
    }
    return true;
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
