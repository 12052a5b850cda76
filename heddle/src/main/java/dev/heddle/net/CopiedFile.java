package dev.heddle.net;

import dev.heddle.internal.poll.Socket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file that must pass through the process: to be encrypted, or as the kernel cannot send it. */
final class CopiedFile implements Socket.FileSource {
  private final Path path;
  private final SeekableByteChannel file;
  private final SocketConn conn;

  CopiedFile(Path path, SocketConn conn) throws IOException {
    this.path = path;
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
      if (read(position, chunk) < 0) {
        return -1;
      }
      conn.transmit(chunk.flip());
      return chunk.position();
    } finally {
      Buffers.give(bytes);
    }
  }

  private int read(long position, ByteBuffer chunk) throws IOException {
    try {
      return file.position(position).read(chunk);
    } catch (ClosedChannelException interrupted) {
      throw interrupted;
    } catch (IOException failure) {
      throw new FileSystemException(path.toString(), null, failure.getMessage());
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
