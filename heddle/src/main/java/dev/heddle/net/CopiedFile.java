package dev.heddle.net;

import dev.heddle.internal.poll.Socket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file that must pass through the process: to be encrypted, or as the kernel cannot send it. */
final class CopiedFile implements Socket.FileSource {
  private final SeekableByteChannel file;
  private final SocketConn conn;

  CopiedFile(Path path, SocketConn conn) throws IOException {
    this.file = Files.newByteChannel(path);
    this.conn = conn;
  }

  @Override
  public long send(long position, long count) throws IOException {
    if (!conn.flush()) {
      return 0;
    }
    byte[] bytes = Buffers.take(Buffers.STANDARD);
    try {
      ByteBuffer chunk = ByteBuffer.wrap(bytes, 0, (int) Math.min(count, bytes.length));
      if (file.position(position).read(chunk) < 0) {
        return -1;
      }
      conn.transmit(chunk.flip());
      return chunk.position();
    } finally {
      Buffers.give(bytes);
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
