package dev.heddle.websocket;

import static dev.heddle.websocket.Peer.BINARY;
import static dev.heddle.websocket.Peer.CLOSE;
import static dev.heddle.websocket.Peer.PING;
import static dev.heddle.websocket.Peer.PONG;
import static dev.heddle.websocket.Peer.TEXT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.heddle.Go;
import dev.heddle.net.Conn;
import dev.heddle.net.OverloadException;
import dev.heddle.testing.Await;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** Closing, heartbeats, groups and shutdown. */
final class LifeTest extends Fixture {
  private static final byte[] NONE = {};

  private static <T> FutureTask<T> inBackground(Callable<T> task) {
    var future = new FutureTask<>(task);
    Go.go(future::run);
    return future;
  }

  @Test
  void closingSendsItsCodeAndAPeerThatWasSentAwayIsNotHeard() throws Exception {
    var heard = new LinkedBlockingQueue<String>();
    start(echo().onText((socket, text) -> heard.add(text)));
    Peer peer = connect();
    WebSocket socket = opened.take();
    assertThatThrownBy(() -> socket.close(1006, "")).isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> socket.close(1000, "é".repeat(62)))
        .isInstanceOf(IllegalArgumentException.class);
    socket.close(4000, "banned");
    socket.close(4001, "again");
    assertThat(socket.isOpen()).isFalse();
    assertThatThrownBy(() -> socket.send("late")).isInstanceOf(ClosedChannelException.class);
    assertThat(peer.expectClose(4000)).isEqualTo("banned");
    peer.send(TEXT, "one more").send(CLOSE, Peer.closing(1000, NONE)).expectEnd();
    assertThat(closes.take()).isEqualTo(new CloseStatus(4000, "banned", null));
    assertThat(heard).isEmpty();
  }

  @Test
  void everySendThatSucceedsComesWholeAndBeforeTheCloseFrame() throws Exception {
    start(echo());
    for (int round = 0; round < 20; round++) {
      Peer peer = connect();
      WebSocket socket = opened.take();
      var sent = new AtomicInteger();
      var senders = new ArrayList<FutureTask<Throwable>>();
      for (int length : new int[] {1, 300, 70_000}) {
        byte[] message = random(length);
        senders.add(
            inBackground(
                () ->
                    catchThrowable(
                        () -> {
                          for (int count = 0; count < 200; count++, sent.incrementAndGet()) {
                            if (length != 300 || !socket.offer(message)) {
                              socket.send(message);
                            }
                          }
                        })));
      }
      int received = 0;
      for (Peer.Frame frame = peer.read(); frame.first() != CLOSE; frame = peer.read()) {
        assertThat(frame.payload()).isEqualTo(random(frame.payload().length));
        if (received++ == round) {
          socket.close();
        }
      }
      peer.send(CLOSE, NONE).expectEnd();
      for (var sender : senders) {
        assertThat(sender.get())
            .matches(failure -> failure == null || failure instanceof ClosedChannelException);
      }
      assertThat(received).isEqualTo(sent.get());
    }
  }

  @Test
  void aCallbackThatThrowsIs1011AndAMissingOneIs1003() throws Exception {
    var failure = new IOException("secret");
    start(
        WebSocketServer.builder()
            .onClose((socket, status) -> closes.add(status))
            .onText(
                (socket, text) -> {
                  throw failure;
                }));
    assertThat(connect().send(TEXT, "").expectClose(1011)).doesNotContain("secret");
    assertThat(closes.take().cause()).isSameAs(failure);
    connect().send(BINARY, "").expectClose(1003);
  }

  @Test
  void whatOnOpenSendsOrClosesFollowsTheAcceptance() throws Exception {
    start(echo().onOpen((socket, request) -> socket.send("welcome")));
    connect().expect(TEXT, "welcome");
    start(echo().onOpen((socket, request) -> socket.close(4001, "")));
    connect().expectClose(4001);
  }

  @Test
  void anAbortIsALossOnBothSidesAndKeepsItsCause() throws Exception {
    start(echo());
    ClientSocket client = own(WebSocketClient.builder().build().connect(address()));
    assertThatThrownBy(() -> client.receive(Duration.ZERO)).isInstanceOf(TimeoutException.class);
    var cause = new IllegalStateException("enough");
    opened.take().abort(cause);
    assertThat(closes.take()).isEqualTo(new CloseStatus(1006, "", cause));
    assertThatThrownBy(client::receive)
        .isInstanceOf(IOException.class)
        .hasMessageContaining("1006");
    ClientSocket quitter = own(WebSocketClient.builder().build().connect(address()));
    quitter.send("never received");
    Await.until("it holds the echo", () -> quitter.deliverer != null);
    quitter.abort(cause);
    assertThat(quitter.awaitClose()).isEqualTo(new CloseStatus(1006, "", cause));
  }

  @Test
  void aClientThatClosesStillReceivesWhatWasOnItsWay() throws Exception {
    start(echo());
    var pongs = new LinkedBlockingQueue<byte[]>();
    ClientSocket client =
        WebSocketClient.builder()
            .onPong((socket, payload) -> pongs.add(payload))
            .build()
            .connect(address());
    assertThat(client.ping(random(3))).isTrue();
    assertThat(pongs.take()).isEqualTo(random(3));
    client.send("one");
    client.send(new byte[2]);
    client.close();
    assertThat(client.messages()).map(Message::toString).containsExactly("one", "2 bytes");
    assertThat(client.receive()).isNull();
  }

  @Test
  void aSilentPeerIsPingedAndThenDroppedByEitherSide() throws Exception {
    Duration brief = Duration.ofMillis(20);
    start(echo().heartbeat(brief));
    Peer client = connect();
    CloseStatus status = closes.take();
    assertThat(status.code()).isEqualTo(1006);
    assertThat(status.cause())
        .isInstanceOf(SocketTimeoutException.class)
        .hasMessageContaining("ping");
    client.expect(PING, NONE);
    Dialled dialled = dial(WebSocketClient.builder().heartbeat(brief), UnaryOperator.identity());
    assertThat(dialled.socket().awaitClose().cause()).isInstanceOf(SocketTimeoutException.class);
  }

  @Test
  void aPeerIsNotBlamedForAPongThatABusyCallbackLeavesUnread() throws Exception {
    var release = new Semaphore(0);
    start(
        echo()
            .heartbeat(Duration.ofMillis(4))
            .onOpen(
                (socket, request) -> {
                  socket.send("busy");
                  release.acquire();
                }));
    Peer peer = connect();
    for (int pings = 0; pings < 5; ) {
      pings += peer.read().first() == PING ? 1 : 0;
    }
    assertThat(closes).isEmpty();
    release.release();
    assertThat(closes.take().code()).isEqualTo(1006);
  }

  @Test
  void anAnswerOrAFrameThatIsStillArrivingRestartsTheCount() throws Exception {
    Peer peer = dial(WebSocketClient.builder(), UnaryOperator.identity()).peer();
    var heartbeat = new Heartbeat() {};
    for (int round = 0; round < 3; round++) {
      var steps = new ArrayList<Heartbeat.Step>();
      while (steps.size() < 2 * Limits.BEATS) {
        steps.add(heartbeat.countBeat(peer.conn, false));
      }
      assertThat(steps)
          .containsOnlyOnce(Heartbeat.Step.PING)
          .doesNotContain(Heartbeat.Step.GIVE_UP);
      heartbeat.noteHeard();
    }
  }

  @Test
  void membersGetConcurrentBroadcastsInOneOrderAndLeaveWhenTheyEnd() throws Exception {
    var group = new Group();
    start(echo().onOpen((socket, request) -> opened.add(group.add(socket) ? socket : null)));
    List<Peer> peers = List.of(connect(), connect(), connect());
    WebSocket first = opened.take();
    assertThat(group.add(first)).isFalse();
    for (String sender : List.of("a", "b")) {
      Go.go(
          () -> {
            for (int count = 0; count < 200; count++) {
              group.broadcast(sender + count);
            }
          });
    }
    for (int count = 0; count < 400; count++) {
      byte[] next = peers.get(0).read().payload();
      peers.get(1).expect(TEXT, next);
      peers.get(2).expect(TEXT, next);
    }
    assertThat(group.broadcastExcept(first, random(5))).isEqualTo(2);
    peers.get(1).expect(BINARY, random(5));
    peers.get(0).send(CLOSE, NONE).expect(CLOSE, NONE);
    closes.take();
    assertThat(group.members()).hasSize(2).doesNotContain(first);
    assertThat(group.add(first)).isFalse();
    assertThat(group.remove(opened.take())).isTrue();
    assertThat(group.broadcast("last")).isOne();
  }

  @Test
  void aSlowMemberIsDroppedWithItsCauseAndAPromptOneMissesNothing() throws Exception {
    var group = new Group();
    start(echo().maxQueuedBytes(100_000).onOpen((socket, request) -> group.add(socket)));
    Peer slow = connect();
    Peer prompt = connect();
    byte[] news = random(60_000);
    int taken = 0;
    for (int reached = 2; reached == 2; taken += reached - 1) {
      reached = group.broadcast(news);
      prompt.expect(BINARY, news);
    }
    CloseStatus status = closes.take();
    assertThat(status.code()).isEqualTo(1008);
    assertThat(status.cause())
        .isInstanceOf(SlowMemberException.class)
        .hasMessageContaining("maxQueuedBytes");
    assertThat(group.size()).isOne();
    for (; taken > 0; taken--) {
      slow.expect(BINARY, news);
    }
    assertThat(slow.expectClose(1008)).contains("slow");
  }

  @Test
  void unfinishedMessagesPastTheServersTotalGet1013() throws Exception {
    start(echo().maxTotalBuffered(1 << 20));
    var peers = new ArrayList<Peer>();
    while (peers.size() < 20) {
      peers.add(connect().send(Peer.BINARY_BEGINS, new byte[40_000]));
    }
    CloseStatus status = closes.take();
    assertThat(status.code()).isEqualTo(1013);
    assertThat(status.cause()).isInstanceOf(OverloadException.class);
  }

  @Test
  void shutdownSendsGoodbyesFinishesRepliesAndThenSays1001() throws Exception {
    var entered = new Semaphore(0);
    var proceed = new Semaphore(0);
    start(
        echo()
            .onText(
                (socket, text) -> {
                  entered.release();
                  proceed.acquire();
                  socket.send(text);
                }));
    Conn unused = own(Conn.dial("127.0.0.1:" + server.port()));
    Peer idle = connect();
    Peer busy = connect().send(TEXT, "request");
    entered.acquire();
    var everyone = new Group();
    server.sockets().forEach(everyone::add);
    server.draining().onCancel(() -> everyone.broadcast("bye"));
    FutureTask<Boolean> shutdown = inBackground(() -> server.shutdown(Duration.ofDays(1)));
    idle.expect(TEXT, "bye").expectClose(1001);
    idle.send(CLOSE, NONE).expectEnd();
    proceed.release();
    busy.expect(TEXT, "bye").expect(TEXT, "request").expectClose(1001);
    busy.send(CLOSE, NONE).expectEnd();
    assertThat(shutdown.get()).isTrue();
    assertThat(unused.read(new byte[1])).isEqualTo(-1);
    assertThat(closes)
        .hasSize(2)
        .allMatch(status -> status.code() == 1001 && status.cause() == null);
  }

  @Test
  void withNoGraceEvenAStuckSocketIsTold1001() throws Exception {
    var entered = new Semaphore(0);
    start(
        echo()
            .onText(
                (socket, text) -> {
                  entered.release();
                  new CountDownLatch(1).await();
                }));
    Peer idle = connect();
    Peer stuck = connect().send(TEXT, "");
    entered.acquire();
    assertThat(server.shutdown(Duration.ZERO)).isFalse();
    idle.expectClose(1001);
    stuck.expectClose(1001);
    server.await();
    assertThat(closes).hasSize(2);
  }

  @Test
  void aCallbackMayShutItsOwnServerDown() throws Exception {
    start(echo().onText((socket, text) -> server.shutdown(Duration.ofDays(1))));
    connect().send(TEXT, "").expectClose(1001);
    server.await();
  }

  @Test
  void idleSocketsShareAFewGoroutines() throws Exception {
    var goroutines = ConcurrentHashMap.<Thread>newKeySet();
    start(echo().onPong((socket, payload) -> goroutines.add(Thread.currentThread())));
    for (int count = 0; count < 60; count++) {
      connect().send(PONG, NONE).send(PING, NONE).expect(PONG, NONE);
    }
    assertThat(server.sockets()).hasSize(60);
    assertThat(goroutines).hasSizeLessThan(30);
  }
}
