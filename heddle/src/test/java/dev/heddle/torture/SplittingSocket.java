package dev.heddle.torture;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Random;

/**
 * Sends each write in two packets, as a real network may. Loopback would keep TLS records whole.
 */
final class SplittingSocket extends Socket {
  private final Random cuts;

  SplittingSocket(int port, long seed) throws IOException {
    super(InetAddress.getLoopbackAddress(), port);
    cuts = new Random(seed);
    setTcpNoDelay(true);
  }

  @Override
  public OutputStream getOutputStream() throws IOException {
    return new FilterOutputStream(super.getOutputStream()) {
      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        int cut = cuts.nextInt(length + 1);
        out.write(bytes, offset, cut);
        Thread.yield();
        out.write(bytes, offset + cut, length - cut);
      }
    };
  }
}
