package dev.heddle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.heddle.Context;
import dev.heddle.Go;
import dev.heddle.Select;
import dev.heddle.testing.Await;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{0}")
@MethodSource("withAndWithoutTls")
final class ServerTest extends NetFixture {
  private static final Handler ECHO_LINE = conn -> conn.write(conn.readUntil((byte) '\n', 1024));

  /** The cause of each close, in order. */
  private final BlockingQueue<Optional<Throwable>> closes = new LinkedBlockingQueue<>();

  private Listener listener;
  private Server server;

  private void serve(Server.Builder builder) throws IOException {
    listener = listen();
    server =
        start(builder.onClose((conn, cause) -> closes.add(Optional.ofNullable(cause))), listener);
  }

  private Conn served() throws IOException {
    Conn client = dial(listener);
    assertWorks(client, client);
    return client;
  }

  @Test
  void aConnectionHandlerRunsOnceAfterOnOpenAndThenTheConnectionCloses() throws Exception {
    serve(
        Server.builder()
            .onOpen(conn -> conn.attach("hello\n"))
            .onConnection(conn -> conn.write(bytes(conn.attachment(String.class)))));
    assertThat(readAll(dial(listener))).isEqualTo(bytes("hello\n"));
    assertThat(closes.take()).isEmpty();
  }

  @Test
  void tenFramesInOnePacketAreAllHandledEvenIfTheEndComesWithThem() throws Exception {
    serve(Server.builder().onRequest(ECHO_LINE));
    Conn client = dial(listener);
    client.write(bytes("frame\n".repeat(10)));
    client.closeWrite();
    assertThat(readAll(client)).isEqualTo(bytes("frame\n".repeat(10)));
    assertThat(closes.take()).isEmpty();
  }

  @Test
  void aHandlerThatConsumesNothingRunsAgainOnlyOnNewInput() throws Exception {
    var seen = new LinkedBlockingQueue<Integer>();
    serve(Server.builder().maxBuffered(4).onRequest(conn -> seen.add(conn.buffered())));
    Conn client = dial(listener);
    for (int count = 1; count <= 4; count++) {
      client.write(new byte[1]);
      assertThat(seen.take()).isEqualTo(count);
      assertThat(seen.poll(5, TimeUnit.MILLISECONDS)).isNull();
    }
    assertThat(closes.take().orElseThrow())
        .isInstanceOf(ProtocolException.class)
        .hasMessageContaining("maxBuffered, 4");
    Conn quitter = dial(listener);
    quitter.write(new byte[2]);
    quitter.closeWrite();
    assertThat(closes.take().orElseThrow()).isInstanceOf(EOFException.class);
  }

  @Test
  void aFrameThatTricklesInBetweenTimeoutsIsHandledWhole() throws Exception {
    var timeouts = new Semaphore(0);
    serve(
        Server.builder()
            .onRequest(
                conn -> {
                  conn.setReadDeadline(inMillis(2));
                  try {
                    ECHO_LINE.handle(conn);
                  } catch (SocketTimeoutException late) {
                    timeouts.release();
                  }
                }));
    Conn client = dial(listener);
    for (byte next : bytes("slow")) {
      client.write(new byte[] {next});
      timeouts.acquire();
    }
    // On a stalled machine the last turn may time out before it starts, so input keeps coming.
    Await.until(
        "the line comes back",
        () -> {
          client.write(bytes("\n"));
          client.setReadDeadline(inMillis(50));
          return catchThrowable(() -> client.peek(5)) == null;
        });
    client.setReadDeadline(null);
    assertThat(readLine(client)).isEqualTo("slow");
  }

  @Test
  void aViewIsEmptiedWhenItsHandlerReturns() throws Exception {
    var views = new LinkedBlockingQueue<ByteBuffer>();
    serve(Server.builder().onRequest(conn -> views.add(conn.peek(1))));
    Conn client = dial(listener);
    client.write(new byte[1]);
    client.close();
    closes.take();
    assertThat(views).isNotEmpty().allMatch(view -> view.limit() == 0);
  }

  @Test
  void idleConnectionsShareAFewGoroutinesAndCanBeWrittenToAndClosed() throws Exception {
    Set<Thread> goroutines = ConcurrentHashMap.newKeySet();
    Queue<Conn> accepted = new ConcurrentLinkedQueue<>();
    serve(
        Server.builder()
            .onOpen(accepted::add)
            .onRequest(
                conn -> {
                  goroutines.add(Thread.currentThread());
                  ECHO_LINE.handle(conn);
                }));
    var clients = new ArrayList<Conn>();
    while (clients.size() < 60) {
      clients.add(served());
    }
    assertThat(goroutines).hasSizeLessThan(30);
    assertThat(server.connections()).isEqualTo(60);
    for (Conn conn : accepted) {
      assertThat(conn.offer(bytes("bye"), 100)).isTrue();
      conn.close();
    }
    for (Conn client : clients) {
      assertThat(readAll(client)).isEqualTo(bytes("bye"));
      assertThat(closes.take()).isEmpty();
    }
  }

  /** The callbacks of one connection. */
  private static final class Life {
    final AtomicBoolean inCallback = new AtomicBoolean(true);
    int closes;
  }

  @Test
  void throughChurnCallbacksNeverOverlapAndEachConnectionClosesOnce() throws Exception {
    int each = isTls() ? 20 : setup.procs() == 2 ? 5_000 : 500;
    var faults = new AtomicInteger();
    Queue<Life> lives = new ConcurrentLinkedQueue<>();
    Server.Builder builder =
        Server.builder()
            .onOpen(
                conn -> {
                  var life = new Life();
                  conn.attach(life);
                  lives.add(life);
                  life.inCallback.set(false);
                })
            .onRequest(
                conn -> {
                  Life life = conn.attachment(Life.class);
                  faults.addAndGet(life.inCallback.getAndSet(true) ? 1 : 0);
                  try {
                    byte[] request = conn.readExactly(2);
                    switch (request[0]) {
                      case 0 -> throw new IllegalStateException("on purpose");
                      case 1 -> conn.close();
                      case 2 -> Go.go(conn::abort);
                      default -> conn.write(request);
                    }
                    Thread.yield();
                  } finally {
                    life.inCallback.set(false);
                  }
                })
            .onClose(
                (conn, cause) -> {
                  Life life = conn.attachment(Life.class);
                  if (life != null) {
                    faults.addAndGet(life.inCallback.getAndSet(true) || conn.isOpen() ? 1 : 0);
                    life.closes++;
                  }
                  closes.add(Optional.ofNullable(cause));
                });
    listener = listen();
    server = start(builder, listener);
    Dialer dialer = dialer().build();
    together(
        10,
        () -> {
          for (int round = 0; round < each; round++) {
            try (Conn client = dialer.dial(listener.toString())) {
              int choice = ThreadLocalRandom.current().nextInt(8);
              client.write(new byte[] {(byte) choice, 0}, 0, choice == 7 ? round % 2 : 2);
              if (choice == 3) {
                assertThat(client.readExactly(2)).containsExactly(3, 0);
              } else if (choice < 3) {
                var unused = catchThrowable(() -> readAll(client));
              }
              // Mostly resets, which keep no port in TIME_WAIT.
              if (round % 8 != 0) {
                client.abort();
              }
            }
          }
        });
    Await.until("every connection has closed", () -> closes.size() >= 10 * each);
    Await.until("only the listener is left", () -> descriptors() == 1);
    assertThat(server.shutdown(Duration.ofSeconds(40))).isTrue();
    assertThat(closes.size()).isEqualTo(10 * each);
    assertThat(faults).hasValue(0);
    assertThat(lives.stream().filter(life -> life.closes != 1)).isEmpty();
    assertThat(closes.stream().flatMap(Optional::stream))
        .anyMatch(IllegalStateException.class::isInstance);
  }

  @Test
  void shutdownFinishesStartedRequestsAndCutsAStuckOne() throws Exception {
    var entered = new Semaphore(0);
    var interrupted = new AtomicBoolean();
    serve(
        Server.builder()
            .onRequest(
                conn -> {
                  entered.release();
                  String request = readLine(conn);
                  if (request.equals("stuck")) {
                    interrupted.set(catchThrowable(new CountDownLatch(1)::await) != null);
                  } else if (request.equals("quit")) {
                    Select.await(server.draining().done());
                    conn.close();
                  } else {
                    conn.write(bytes(request + "\n"));
                  }
                }));
    Conn idle = served();
    Conn midRequest = dial(listener);
    midRequest.write(bytes("half"));
    Conn selfClosing = dial(listener);
    selfClosing.write(bytes("quit\n"));
    Conn stuck = dial(listener);
    stuck.write(bytes("stuck\n"));
    entered.acquire(4);
    Thread patient = go(() -> assertThat(server.shutdown(Duration.ofDays(999_999))).isFalse());
    assertThat(readAll(idle)).isEmpty();
    assertThat(readAll(selfClosing)).isEmpty();
    assertThatThrownBy(() -> dial(listener)).isInstanceOf(ConnectException.class);
    midRequest.write(bytes(" done\n"));
    assertThat(readAll(midRequest)).isEqualTo(bytes("half done\n"));
    Await.until("only the stuck one is left", () -> server.connections() == 1);
    assertThat(interrupted).isFalse();
    assertThat(server.shutdown(Duration.ofMillis(20))).isFalse();
    assertThat(interrupted).isTrue();
    assertThat(closes).hasSize(4);
    assertThat(closes.stream().flatMap(Optional::stream))
        .singleElement()
        .matches(cause -> cause.getMessage().contains("shut down"));
    patient.join();
    server.await();
  }

  @Test
  void aHandlerMayShutItsOwnServerDown() throws Exception {
    serve(
        Server.builder()
            .onConnection(conn -> conn.write(bytes(server.shutdown(Duration.ofDays(1)) + "\n"))));
    assertThat(readLine(dial(listener))).isEqualTo("true");
    server.await();
  }

  @Test
  void aGracefulShutdownWaitsForWhatWasOffered() throws Exception {
    byte[] farewell = random(2 * MEGABYTE);
    serve(Server.builder().onConnection(conn -> narrow(conn).offer(farewell, farewell.length)));
    Conn client = narrow(dial(listener));
    closes.take();
    Thread closing = go(() -> assertThat(server.shutdown(Duration.ofDays(1))).isTrue());
    assertThat(closing.join(Duration.ofMillis(10))).isFalse();
    assertSame(readAll(client), farewell);
    client.close();
  }

  @Test
  void aQuietConnectionTimesOutInEitherModeButASlowHandlerDoesNot() throws Exception {
    Handler slow =
        conn -> {
          conn.peek(1);
          Thread.sleep(250);
          ECHO_LINE.handle(conn);
        };
    Handler slowThenWaiting =
        conn -> {
          slow.handle(conn);
          conn.peek(1);
        };
    for (Server.Builder mode :
        List.of(Server.builder().onRequest(slow), Server.builder().onConnection(slowThenWaiting))) {
      // A stalled machine can outlast any timeout before the request is sent.
      Await.until(
          "a request gets in before the timeout",
          () -> {
            serve(mode.idleTimeout(Duration.ofMillis(80)));
            return catchThrowable(this::served) == null;
          });
      closes.clear();
      assertThat(closes.take().orElseThrow())
          .isInstanceOf(SocketTimeoutException.class)
          .hasMessageContaining("idle");
    }
  }

  @Test
  void whatTheDrainingActionsOfferIsSentBeforeIdleConnectionsClose() throws Exception {
    Duration grace = Duration.ofDays(1);
    serve(Server.builder().onRequest(ECHO_LINE));
    List<Conn> clients = List.of(served(), served(), served());
    var begun = new Semaphore(0);
    var proceed = new Semaphore(0);
    server
        .draining()
        .child()
        .onCancel(
            () -> {
              begun.release();
              proceed.acquireUninterruptibly();
              for (Conn conn : server.openConnections()) {
                offerQuietly(conn, "bye");
              }
            });
    go(() -> assertThat(server.shutdown(grace)).isTrue());
    begun.acquire();
    Thread second = go(() -> assertThat(server.shutdown(grace)).isTrue());
    assertThat(second.join(Duration.ofMillis(10))).isFalse();
    proceed.release();
    for (Conn client : clients) {
      assertThat(readAll(client)).isEqualTo(bytes("bye"));
    }
  }

  private static void offerQuietly(Conn conn, String text) {
    assertThat(catchThrowable(() -> conn.offer(bytes(text), 100))).isNull();
  }

  @Test
  void aHandlerSeesItsServerDrainAndAnAbortGivesItsCause() throws Exception {
    serve(Server.builder().onRequest(ECHO_LINE));
    Conn client = served();
    assertThat(client.draining()).isSameAs(Context.background());
    Conn accepted = server.openConnections().getFirst();
    assertThat(accepted.draining()).isSameAs(server.draining());
    var cause = new IllegalStateException("banned");
    accepted.abort(cause);
    accepted.abort(new IllegalStateException("too late"));
    assertThat(server.openConnections()).isEmpty();
    assertThat(closes.take()).containsSame(cause);
    assertThatThrownBy(() -> accepted.write(new byte[1]))
        .isInstanceOf(ClosedChannelException.class)
        .hasCause(cause);
    assertThatThrownBy(() -> readAll(client)).isInstanceOf(IOException.class);
  }

  @Test
  void aConnectionsOwnIdleTimeoutTakesThePlaceOfTheServers() throws Exception {
    Duration brief = Duration.ofMillis(8);
    serve(Server.builder().onRequest(ECHO_LINE));
    Conn kept = served();
    Conn reprieved = server.openConnections().getFirst();
    reprieved.setIdleTimeout(Duration.ofDays(1));
    reprieved.setIdleTimeout(null);
    Conn dropped = served();
    server.openConnections().getFirst().setIdleTimeout(brief);
    assertThat(readAll(dropped)).isEmpty();
    assertThat(closes.take().orElseThrow()).hasMessageEndingWith("was idle for " + brief);
    assertWorks(kept, kept);
    kept.setIdleTimeout(brief);
    assertThatThrownBy(() -> kept.peek(1))
        .isInstanceOf(ClosedChannelException.class)
        .hasCauseInstanceOf(SocketTimeoutException.class);
  }

  @Test
  void aConnectionsOwnIdleTimeoutMayBeLongerThanTheServers() throws Exception {
    assumeFalse(isTls(), "so brief a timeout may end a handshake");
    serve(
        Server.builder()
            .idleTimeout(Duration.ofMillis(8))
            .onOpen(conn -> conn.setIdleTimeout(Duration.ofDays(1)))
            .onRequest(ECHO_LINE));
    Conn client = served();
    assertThat(closes.poll(40, TimeUnit.MILLISECONDS)).isNull();
    server.openConnections().getFirst().setIdleTimeout(null);
    assertThat(readAll(client)).isEmpty();
  }

  @Test
  void connectionsPastTheLimitWaitTheirTurn() throws Exception {
    serve(Server.builder().maxConnections(2).onRequest(ECHO_LINE));
    Conn first = served();
    served();
    Thread third = blocked(this::served);
    assertThat(third.join(Duration.ofMillis(20))).isFalse();
    assertThat(server.connections()).isEqualTo(2);
    first.close();
    third.join();
    assertThat(server.shutdown(Duration.ofSeconds(40))).isTrue();
  }
}
