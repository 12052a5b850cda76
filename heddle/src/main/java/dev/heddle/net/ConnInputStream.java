package dev.heddle.net;

import java.io.IOException;
import java.io.InputStream;

/** A connection's input as a stream. */
final class ConnInputStream extends InputStream {
  private final Conn conn;

  ConnInputStream(Conn conn) {
    this.conn = conn;
  }

  @Override
  public int read() throws IOException {
    var one = new byte[1];
    return conn.read(one) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public int read(byte[] buffer, int offset, int length) throws IOException {
    return conn.read(buffer, offset, length);
  }

  @Override
  public int available() {
    return conn.buffered();
  }

  @Override
  public void close() {
    conn.close();
  }
}
