package dev.heddle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.heddle.Context;
import dev.heddle.testing.Await;
import dev.heddle.testing.Native;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{0}")
@MethodSource("withAndWithoutTls")
final class DialerTest extends NetFixture {
  private static final InetAddress FOUR = literal("127.0.0.1");
  private static final InetAddress SIX = literal("::1");
  private static final Duration FOREVER = Duration.ofSeconds(Long.MAX_VALUE);

  /** Greets each connection, and returns its port. */
  private int greeter(String address) throws IOException {
    Handler greet =
        conn -> {
          conn.write(bytes("hello\n"));
          readAll(conn);
        };
    return start(Server.builder().onConnection(greet), Listener.listen(address)).port();
  }

  /** A port that is held, but not listened on. */
  private int refusing(InetAddress host, int port) throws IOException {
    Socket holder = own(new Socket());
    holder.bind(new InetSocketAddress(host, port));
    return holder.getLocalPort();
  }

  /** A port whose queue is full, so that connecting to it hangs. */
  private int hanging(InetAddress host, int port) throws IOException {
    ServerSocket full = own(new ServerSocket(port, 1, host));
    for (int queued = 0; queued < 2; queued++) {
      own(new Socket(host, full.getLocalPort()));
    }
    return full.getLocalPort();
  }

  private Dialer.Builder resolving(InetAddress... hosts) {
    return dialer().resolver(unused -> List.of(hosts));
  }

  private static void assertGreeted(Conn conn, InetAddress host) throws IOException {
    try (conn) {
      assertThat(readLine(conn)).isEqualTo("hello");
      assertThat(((InetSocketAddress) conn.remoteAddress()).getAddress()).isEqualTo(host);
    }
  }

  @Test
  void pastAndShortLimitsTimeOut() throws Exception {
    String address = "127.0.0.1:" + hanging(FOUR, 0);
    for (Duration limit : List.of(FOREVER.negated(), Duration.ZERO, Duration.ofMillis(10))) {
      assertThatThrownBy(() -> dialer().timeout(limit).build().dial(address))
          .isInstanceOf(SocketTimeoutException.class)
          .hasMessageContaining("dial " + address);
      Context context = own(Context.background().withTimeout(limit));
      assertThatThrownBy(() -> dialer().timeout(FOREVER).build().dial(context, address))
          .isInstanceOf(SocketTimeoutException.class);
    }
    assertThat(Thread.interrupted()).isFalse();
  }

  @Test
  void theLargestLimitsDoNotOverflowAndTheContextEndsWithTheDial() throws Exception {
    int port = greeter("127.0.0.1:0");
    Context context = Context.background().withDeadline(Instant.MAX);
    Dialer dialer = resolving(FOUR, FOUR, SIX).timeout(FOREVER).handshakeTimeout(FOREVER).build();
    Conn conn = dialer.dial(context, "localhost:" + port);
    context.cancel();
    assertGreeted(conn, FOUR);
  }

  @Test
  void optionsAndTheLocalAddressApply() throws Exception {
    Dialer dialer =
        dialer()
            .option(StandardSocketOptions.TCP_NODELAY, false)
            .localAddress("127.0.0.2:0")
            .build();
    Conn conn = dialer.dial("localhost:" + greeter("127.0.0.1:0"));
    assertThat(conn.getOption(StandardSocketOptions.TCP_NODELAY)).isFalse();
    assertThat(conn.toString()).startsWith("127.0.0.2:");
    assertGreeted(conn, FOUR);
  }

  @Test
  void aRefusedLeaderStartsTheOtherFamilyAtOnce() throws Exception {
    int port = refusing(SIX, greeter("127.0.0.1:0"));
    assertGreeted(
        resolving(SIX, FOUR).fallbackDelay(FOREVER).build().dial("localhost:" + port), FOUR);
  }

  @Test
  void aHangingLeaderIsOvertakenAndAbandoned() throws Exception {
    int port = hanging(SIX, greeter("127.0.0.1:0"));
    Dialer dialer = resolving(SIX, FOUR).fallbackDelay(Duration.ofMillis(5)).build();
    assertGreeted(dialer.dial("localhost:" + port), FOUR);
    Await.until("only the listener is left", () -> descriptors() == 1);
  }

  @Test
  void aConnectionThatComesSecondIsClosed() throws Exception {
    int port = greeter(":0");
    Dialer dialer = resolving(SIX, FOUR).fallbackDelay(Duration.ZERO).build();
    for (int round = 0; round < 20; round++) {
      try (Conn conn = dialer.dial("localhost:" + port)) {
        assertThat(readLine(conn)).isEqualTo("hello");
      }
    }
    Await.until("only the listener is left", () -> descriptors() == 1);
  }

  /** It takes two seconds, so {@link LongWaitTest} runs it. */
  void aHangingAddressUsesOnlyItsShareOfTheTime() throws Exception {
    var stuck = literal("127.0.0.2");
    int port = hanging(stuck, greeter("127.0.0.1:0"));
    var hosts = new InetAddress[30];
    Arrays.fill(hosts, FOUR);
    hosts[0] = stuck;
    Dialer dialer = resolving(hosts).timeout(Duration.ofSeconds(30)).build();
    assertGreeted(dialer.dial("localhost:" + port), FOUR);
  }

  @Test
  void totalFailureReportsTheFirstAddress() throws Exception {
    int port = refusing(SIX, refusing(FOUR, 0));
    assertThatThrownBy(() -> resolving(FOUR, SIX).build().dial("localhost:" + port))
        .isInstanceOf(ConnectException.class)
        .hasMessageStartingWith("dial 127.0.0.1:" + port + ": ");
    assertThatThrownBy(() -> resolving().build().dial("localhost:" + port))
        .isInstanceOf(UnknownHostException.class);
    Dialer.Resolver failing =
        host -> {
          throw new UnknownHostException(host);
        };
    assertThatThrownBy(() -> dialer().resolver(failing).build().dial("absent.invalid:" + port))
        .isInstanceOf(UnknownHostException.class)
        .hasMessage("absent.invalid");
  }

  @Test
  void cancellingEndsBothFamilies() throws Exception {
    int port = hanging(SIX, hanging(FOUR, 0));
    Context context = Context.background().child();
    Dialer dialer = resolving(FOUR, SIX).fallbackDelay(Duration.ZERO).build();
    var reason = new IllegalStateException("no longer wanted");
    go(
        () ->
            assertThatThrownBy(() -> dialer.dial(context, "localhost:" + port))
                .isInstanceOf(CancellationException.class)
                .hasCause(reason));
    Await.until("both are connecting", () -> descriptors() == 2);
    context.cancel(reason);
  }

  @Test
  void aHangingLookupEndsAtTheDeadlineAndHoldsUpNoOtherDial() throws Exception {
    int port = greeter("127.0.0.1:0");
    var released = new AtomicBoolean();
    own(() -> released.set(true));
    Dialer.Resolver resolver =
        host -> {
          while (host.equals("hangs.invalid") && !released.get()) {
            Native.sleepMicros(10_000);
          }
          return List.of(FOUR);
        };
    Dialer hasty = dialer().resolver(resolver).timeout(Duration.ofMillis(20)).build();
    together(
        2 * setup.procs(),
        () ->
            assertThatThrownBy(() -> hasty.dial("hangs.invalid:" + port))
                .isInstanceOf(SocketTimeoutException.class));
    assertGreeted(dialer().resolver(resolver).build().dial("localhost:" + port), FOUR);
  }

  @Test
  void refusedDialsRaceCancellationWhileHealthyConnectionsChurn() throws Exception {
    String healthy = "127.0.0.1:" + greeter("127.0.0.1:0");
    String refused = "127.0.0.1:" + refusing(FOUR, 0);
    Dialer dialer = dialer().build();
    go(
        () ->
            together(
                4,
                () -> {
                  for (int round = 0; round < (isTls() ? 10 : 150); round++) {
                    assertGreeted(dialer.dial(healthy), FOUR);
                  }
                }));
    together(
        4,
        () -> {
          for (int round = 0; round < 150; round++) {
            Context context = Context.background().child();
            go(context::cancel);
            if (round % 2 == 0) {
              Thread.yield();
            }
            assertThat(catchThrowable(() -> dialer.dial(context, refused)))
                .isInstanceOfAny(ConnectException.class, CancellationException.class);
            assertThat(Thread.interrupted()).isFalse();
          }
        });
  }

  private static InetAddress literal(String host) {
    return new InetSocketAddress(host, 0).getAddress();
  }
}
