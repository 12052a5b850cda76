package dev.heddle.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.testing.Await;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What TLS holds for peers that have stalled counts against {@code maxTotalBuffered}. */
@ParameterizedClass(name = "{0}")
@MethodSource("secure")
final class TlsBudgetTest extends NetFixture {
  private static final int RECORD = 16_000;

  /** Their unfinished records take more than the input's half of the smallest budget. */
  private static final int CROWD = MEGABYTE / 2 / RECORD + 4;

  private final LinkedBlockingQueue<Throwable> failures = new LinkedBlockingQueue<>();
  private Listener listener;

  private Server serve(Server.Builder builder) throws Exception {
    listener = listen();
    builder.maxTotalBuffered(MEGABYTE).handshakeTimeout(Duration.ofDays(1));
    builder.onClose(
        (conn, cause) -> {
          if (cause != null) {
            failures.add(cause);
          }
        });
    return start(builder, listener);
  }

  /** A record of this content type that lacks its last byte. */
  private static ByteBuffer unfinishedRecord(int type) {
    ByteBuffer record = ByteBuffer.allocate(5 + RECORD - 1);
    return record.put((byte) type).putShort((short) 0x0303).putShort((short) RECORD).clear();
  }

  private static int unsentCapacity(SocketConn conn) {
    return Objects.requireNonNull(conn.tls).outputCapacity();
  }

  private void assertStalledPeersGaveWay() throws Exception {
    assertThat(failures.take()).isInstanceOf(OverloadException.class);
    Conn good = dial(listener);
    assertWorks(good, good);
  }

  @Test
  void unfinishedHandshakesAreCounted() throws Exception {
    serve(Server.builder().onRequest(conn -> conn.write(conn.readUntil((byte) '\n', 1024))));
    for (int peer = 0; peer < CROWD; peer++) {
      own(Conn.dial(listener.toString())).write(unfinishedRecord(22));
    }
    assertStalledPeersGaveWay();
  }

  @Test
  void unfinishedRecordsAreCounted() throws Exception {
    serve(
        Server.builder().onConnection(conn -> conn.inputStream().transferTo(conn.outputStream())));
    for (int peer = 0; peer < CROWD; peer++) {
      Conn client = dial(listener);
      assertWorks(client, client);
      assertThat(((SocketConn) client).socket.write(unfinishedRecord(23))).isTrue();
    }
    assertStalledPeersGaveWay();
  }

  @Test
  void recordsForPeersThatDoNotReadStayWithinTheLimitAndArriveWhole() throws Exception {
    byte[] download = random(MEGABYTE);
    var peers = new AtomicInteger();
    Handler sendInTwoParts =
        conn -> {
          // Each kernel buffer then fills at another place in a batch of records.
          int first = peers.incrementAndGet() * 9000;
          narrow(conn).write(download, 0, first);
          conn.write(download, first, MEGABYTE - first);
        };
    Server server = serve(Server.builder().onConnection(sendInTwoParts));
    var clients = new ArrayList<Conn>();
    while (clients.size() < 24) {
      clients.add(narrow(dial(listener)));
      Await.until("it is served", () -> server.openConnections().size() == clients.size());
    }
    List<SocketConn> served =
        server.openConnections().stream().map(SocketConn.class::cast).toList();
    // Were they not counted, each connection would keep an array of 64 KiB.
    Await.until(
        "every write waits, and the records are within the limit",
        () ->
            served.stream().allMatch(conn -> conn.socket.writing.isAwaited())
                && served.stream().mapToInt(TlsBudgetTest::unsentCapacity).sum() <= MEGABYTE);
    for (Conn client : clients) {
      assertSame(readAll(client), download);
    }
    Await.until("all the room is free", () -> server.budget.output().admits(0, 2 * MEGABYTE));
  }
}
