package dev.heddle.net;

import java.io.IOException;
import java.io.OutputStream;

/** A connection's output as a stream. */
final class ConnOutputStream extends OutputStream {
  private final Conn conn;

  ConnOutputStream(Conn conn) {
    this.conn = conn;
  }

  @Override
  public void write(int value) throws IOException {
    conn.write(new byte[] {(byte) value});
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    conn.write(bytes, offset, length);
  }

  @Override
  public void close() {
    conn.close();
  }
}
