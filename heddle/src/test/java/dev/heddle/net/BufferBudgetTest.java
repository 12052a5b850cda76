package dev.heddle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.testing.Await;
import java.net.SocketTimeoutException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{0}")
@MethodSource("backEnds")
final class BufferBudgetTest extends NetFixture {
  private final LinkedBlockingQueue<Throwable> failures = new LinkedBlockingQueue<>();
  private Listener listener;

  private Server serve(Server.Builder builder) throws Exception {
    listener = listen();
    builder.onClose(
        (conn, cause) -> {
          if (cause != null) {
            failures.add(cause);
          }
        });
    return start(builder.maxTotalBuffered(MEGABYTE), listener);
  }

  @Test
  void framesThatDoNotFitTogetherTakeTurnsAndAllArriveWhole() throws Exception {
    byte[] frame = random(MEGABYTE);
    var inHand = new AtomicInteger();
    serve(
        Server.builder()
            .onRequest(
                conn -> {
                  byte[] received = conn.readExactly(MEGABYTE);
                  assertThat(inHand.incrementAndGet()).isOne();
                  Thread.sleep(1);
                  inHand.decrementAndGet();
                  conn.write(received);
                }));
    together(
        4,
        () -> {
          Conn client = dial(listener);
          for (int round = 0; round < 3; round++) {
            client.write(frame);
            assertSame(client.readExactly(MEGABYTE), frame);
          }
        });
    assertThat(failures).isEmpty();
  }

  @Test
  void aWaitForRoomEndsAtTheDeadlineAndAClosedConnectionsRoomIsReused() throws Exception {
    var holding = new Semaphore(0);
    var release = new Semaphore(0);
    var timeouts = new Semaphore(0);
    Handler holdOrRetry =
        conn -> {
          if (conn.readExactly(1)[0] == 1) {
            conn.peek(MEGABYTE);
            holding.release();
            release.acquire();
            return;
          }
          conn.peek(Buffers.STANDARD / 2);
          conn.setReadDeadline(inMillis(5));
          assertThatThrownBy(() -> conn.peek(MEGABYTE)).isInstanceOf(SocketTimeoutException.class);
          timeouts.release();
          conn.setReadDeadline(null);
          conn.write(conn.readExactly(MEGABYTE));
        };
    serve(Server.builder().onConnection(holdOrRetry));
    byte[] frame = random(MEGABYTE);
    dial(listener).write(new byte[] {1}, frame);
    holding.acquire();
    Conn waiter = dial(listener);
    go(() -> waiter.write(new byte[] {0}, frame));
    timeouts.acquire();
    release.release();
    assertSame(waiter.readExactly(MEGABYTE), frame);
  }

  @Test
  void aCrowdOfUnfinishedFramesIsRefusedOnceTheyFillTheLimit() throws Exception {
    int piece = 40_000;
    Server server = serve(Server.builder().onRequest(conn -> {}));
    for (int peer = 0; peer < 30; peer++) {
      dial(listener).write(new byte[piece]);
    }
    int fitting = MEGABYTE / 2 / piece;
    Await.until("the rest have been refused", () -> failures.size() >= 30 - fitting);
    assertThat(failures).allMatch(OverloadException.class::isInstance);
    assertThat(server.openConnections()).isNotEmpty();
  }

  @Test
  void aNewFrameTakesTheRoomOfOneThatWasLeftUnfinishedBefore() throws Exception {
    int piece = 40_000;
    Server server =
        serve(
            Server.builder()
                .onRequest(
                    conn -> {
                      conn.peek(piece);
                      conn.write(new byte[1]);
                      conn.write(conn.readExactly(piece + 1));
                    }));
    byte[] frame = random(piece + 1);
    Conn newest = null;
    for (int peer = 0; peer < 30; peer++) {
      newest = dial(listener);
      newest.write(frame, 0, piece);
      newest.skip(1);
      Conn served = server.openConnections().getFirst();
      Await.until("it waits for the rest", ((SocketConn) served).socket.reading::isAwaited);
    }
    newest.write(frame, piece, 1);
    assertSame(newest.readExactly(piece + 1), frame);
    assertThat(failures.take()).hasMessageContaining("this peer has stalled");
  }

  @Test
  void aQueueThatFallsBehindLeavesRoomForAConnectionThatKeepsUp() throws Exception {
    Server server =
        serve(
            Server.builder().onOpen(conn -> narrow(conn).write(new byte[1])).onRequest(conn -> {}));
    narrow(dial(listener)).skip(1);
    Conn behind = server.openConnections().getFirst();
    while (behind.offer(new byte[16 << 10], Integer.MAX_VALUE)) {
      assertThat(behind.queuedBytes()).isLessThan(MEGABYTE / 2);
    }
    Conn promptClient = dial(listener);
    promptClient.skip(1);
    byte[] frame = random(80 << 10);
    assertThat(server.openConnections().getFirst().offer(frame, Integer.MAX_VALUE)).isTrue();
    assertSame(promptClient.readExactly(frame.length), frame);
  }

  @Test
  void whenQueuesFillTheLimitOnlyThoseBehindAreRefusedUntilOneCloses() throws Exception {
    Server server =
        serve(
            Server.builder().onOpen(conn -> narrow(conn).write(new byte[1])).onRequest(conn -> {}));
    narrow(dial(listener)).skip(1);
    Conn behind = server.openConnections().getFirst();
    Conn promptClient = dial(listener);
    promptClient.skip(1);
    Conn prompt = server.openConnections().getFirst();
    assertThat(behind.offer(new byte[2 * MEGABYTE], Integer.MAX_VALUE)).isTrue();
    assertThat(behind.queuedBytes()).isBetween(MEGABYTE, 2 * MEGABYTE);
    assertThat(behind.offer(new byte[1], Integer.MAX_VALUE)).isFalse();
    assertThat(prompt.offer(bytes("news\n"), Integer.MAX_VALUE)).isTrue();
    assertThat(readLine(promptClient)).isEqualTo("news");
    assertThat(prompt.offer(new byte[MEGABYTE], Integer.MAX_VALUE)).isFalse();
    behind.abort();
    Await.until("its room is free", () -> prompt.offer(new byte[MEGABYTE], Integer.MAX_VALUE));
    promptClient.skip(MEGABYTE);
  }
}
