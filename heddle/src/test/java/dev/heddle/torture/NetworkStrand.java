package dev.heddle.torture;

import static dev.heddle.torture.SchedulerStrands.together;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.Go;
import dev.heddle.net.Conn;
import dev.heddle.net.Dialer;
import dev.heddle.net.Listener;
import dev.heddle.net.Server;
import dev.heddle.testing.Certificates;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.CRC32;
import javax.net.ssl.SSLSocketFactory;

/** Connections that come and go on a server which echoes frames, each a length and its bytes. */
record NetworkStrand(boolean tls) implements Strand {
  @Override
  public void round(SplittableRandom random) throws Exception {
    var opened = new AtomicInteger();
    var closed = new AtomicInteger();
    var causes = new ConcurrentLinkedQueue<Throwable>();
    Server.Builder builder =
        Server.builder()
            .onOpen(unused -> opened.incrementAndGet())
            .onClose(
                (conn, cause) -> {
                  closed.incrementAndGet();
                  Optional.ofNullable(cause).ifPresent(causes::add);
                });
    if (random.nextBoolean()) {
      builder.onRequest(NetworkStrand::echoFrame);
    } else {
      builder.onConnection(conn -> conn.inputStream().transferTo(conn.outputStream()));
    }
    if (tls) {
      builder.tls(Certificates.KEYED);
    }
    try (Server server = builder.start(Listener.listen("127.0.0.1:0"))) {
      together(tls ? 3 : 8, random, own -> visit(server.port(), own));
      server.shutdown(Duration.ofMillis(random.nextInt(20)));
      server.await();
    } catch (ExecutionException clientsView) {
      causes.forEach(clientsView::addSuppressed);
      throw clientsView;
    }
    assertThat(closed).hasValue(opened.get());
    Thread.sleep(10); // Leaves the kernel time to free the ports.
  }

  private static void echoFrame(Conn conn) throws IOException {
    byte[] header = conn.readExactly(Integer.BYTES);
    conn.write(header, conn.readExactly(ByteBuffer.wrap(header).getInt()));
  }

  private void visit(int port, SplittableRandom random) throws Exception {
    if (random.nextInt(3) == 0) {
      SSLSocketFactory factory = Certificates.TRUSTING.getSocketFactory();
      try (Socket plain = new SplittingSocket(port, random.nextLong());
          Socket socket = tls ? factory.createSocket(plain, "127.0.0.1", port, true) : plain) {
        exchange(socket.getInputStream(), socket.getOutputStream(), random);
      }
      return;
    }
    Dialer.Builder dialer = Dialer.builder();
    try (Conn conn =
        (tls ? dialer.tls(Certificates.TRUSTING) : dialer).build().dial("127.0.0.1:" + port)) {
      exchange(conn.inputStream(), conn.outputStream(), random);
      switch (random.nextInt(3)) {
        case 0 -> {
          conn.write(new byte[] {0, 0}); // Half a header.
          conn.abort();
        }
        case 1 -> {
          conn.closeWrite();
          assertThat(conn.inputStream().read()).isEqualTo(-1);
        }
        default -> {}
      }
    }
  }

  private static void exchange(InputStream input, OutputStream output, SplittableRandom random)
      throws Exception {
    var frames = new DataInputStream(input);
    for (int frame = random.nextInt(1, 6); frame > 0; frame--) {
      var payload = new byte[random.nextInt(1 << random.nextInt(1, 20))];
      random.nextBytes(payload);
      byte[] bytes =
          ByteBuffer.allocate(4 + payload.length).putInt(payload.length).put(payload).array();
      int cut = random.nextInt(bytes.length);
      var writing =
          new FutureTask<Void>(
              () -> {
                output.write(bytes, 0, cut);
                output.write(bytes, cut, bytes.length - cut);
                return null;
              });
      Go.go(writing::run);
      assertThat(checksum(frames.readNBytes(frames.readInt()))).isEqualTo(checksum(payload));
      writing.get();
    }
  }

  private static long checksum(byte[] bytes) {
    var checksum = new CRC32();
    checksum.update(bytes);
    return checksum.getValue();
  }
}
