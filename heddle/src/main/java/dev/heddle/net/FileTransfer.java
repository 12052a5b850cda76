package dev.heddle.net;

import dev.heddle.internal.poll.Socket;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;

/** The progress of one range of a file on its way to a socket. */
final class FileTransfer implements Closeable {
  private final SocketConn conn;
  private final Path path;
  private final long start;
  private final long count;
  private Socket.FileSource file;
  private long sent;

  FileTransfer(SocketConn conn, Path path, long start, long count) throws IOException {
    boolean direct =
        conn.tls == null
            && path.getFileSystem() == FileSystems.getDefault()
            && Files.isRegularFile(path);
    this.file = direct ? conn.socket.openFile(path) : new CopiedFile(path, conn);
    this.conn = conn;
    this.path = path;
    this.start = start;
    this.count = Math.min(count, Long.MAX_VALUE - start);
  }

  long sent() {
    return sent;
  }

  /** Sends without waiting for the peer, and returns whether the range or the file has ended. */
  boolean send() throws IOException {
    Socket socket = conn.socket;
    while (sent < count) {
      // A peer that keeps up would otherwise carry a long file past a deadline or a close.
      socket.check(socket.writing);
      long moved = socket.write(file, start + sent, count - sent);
      if (moved == Socket.FileSource.MUST_COPY) {
        Socket.FileSource direct = file;
        file = new CopiedFile(path, conn);
        direct.close();
      } else if (moved <= 0) {
        return moved < 0;
      } else {
        sent += moved;
      }
    }
    return true;
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
