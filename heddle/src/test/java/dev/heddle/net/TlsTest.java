package dev.heddle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.heddle.internal.timer.Clock;
import dev.heddle.testing.Await;
import dev.heddle.testing.Certificates;
import dev.heddle.testing.Jvm;
import dev.heddle.testing.Programs;
import java.io.ByteArrayOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SNIMatcher;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.StandardConstants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What is particular to TLS, and other implementations as peers. */
@ParameterizedClass(name = "{0}")
@MethodSource("secure")
final class TlsTest extends NetFixture {
  private static final Path DESCRIPTORS = Path.of("/proc/self/fd");

  private final BlockingQueue<Optional<Throwable>> closes = new LinkedBlockingQueue<>();

  private int serve(Consumer<SSLParameters> customizer, Server.Builder builder) throws IOException {
    builder.tls(keyed(), customizer);
    builder.onClose((conn, cause) -> closes.add(Optional.ofNullable(cause)));
    return own(builder.start(listen())).port();
  }

  private int echo(Consumer<SSLParameters> customizer) throws IOException {
    return serve(
        customizer,
        Server.builder().onRequest(conn -> conn.write(conn.readExactly(conn.buffered()))));
  }

  @Test
  void anUntrustedCertificateOrAnotherHostsIsRefused() throws Exception {
    String address = "127.0.0.1:" + echo(unused -> {});
    for (Dialer.Builder dialer :
        List.of(
            Dialer.builder().tls(SSLContext.getDefault()),
            dialer().serverName("other.invalid"),
            dialer().serverName("127.0.0.2"))) {
      assertThatThrownBy(() -> dialer.build().dial(address))
          .isInstanceOf(SSLHandshakeException.class);
      assertThat(closes.take()).isPresent();
    }
    Conn conn = own(dialer().serverName("localhost.").build().dial(address));
    assertWorks(conn, conn);
  }

  @Test
  void theServerSeesTheNameTheProtocolAndTheClientsCertificate() throws Exception {
    Handler describe =
        conn -> {
          var session = (ExtendedSSLSession) conn.tlsSession();
          String name = ((SNIHostName) session.getRequestedServerNames().getFirst()).getAsciiName();
          String client = session.getPeerPrincipal().getName();
          conn.write(bytes(name + " " + conn.applicationProtocol() + " " + client + "\n"));
        };
    int port =
        serve(
            parameters -> {
              parameters.setApplicationProtocols(new String[] {"two", "one"});
              parameters.setNeedClientAuth(true);
            },
            Server.builder().onConnection(describe));
    Dialer keyed =
        Dialer.builder()
            .tls(keyed(), offer -> offer.setApplicationProtocols(new String[] {"one"}))
            .build();
    Conn conn = own(keyed.dial("localhost:" + port));
    assertThat(conn.applicationProtocol()).isEqualTo("one");
    assertThat(readLine(conn)).isEqualTo("localhost one CN=localhost");
    assertThat(closes.take()).isEmpty();
    conn.close();
    assertThat(conn.applicationProtocol()).isEqualTo("one");
    assertThat(conn.tlsSession().getPeerPrincipal().getName()).isEqualTo("CN=localhost");
    assertThatThrownBy(() -> readAll(own(dialer().build().dial("127.0.0.1:" + port))))
        .isInstanceOf(IOException.class);
    assertThat(closes.take().orElseThrow()).isInstanceOf(SSLHandshakeException.class);
  }

  @Test
  void aSilentPeerTimesOutOnEitherSideAndPlainTextIsRefused() throws Exception {
    Duration brief = Duration.ofMillis(20);
    own(
        Conn.dial(
            ":"
                + serve(
                    unused -> {},
                    Server.builder().handshakeTimeout(brief).onRequest(unused -> {}))));
    assertThat(closes.take().orElseThrow()).isInstanceOf(SocketTimeoutException.class);
    String silent = listen().toString();
    assertThatThrownBy(() -> dialer().handshakeTimeout(brief).build().dial(silent))
        .isInstanceOf(SocketTimeoutException.class)
        .hasMessageStartingWith("TLS handshake 127.0.0.1:");
    own(Conn.dial(":" + echo(unused -> {}))).write(bytes("GET / HTTP/1.1\r\n\r\n"));
    assertThat(closes.take().orElseThrow()).isInstanceOf(SSLException.class);
  }

  @Test
  void aTruncatedStreamGivesItsDataAndThenFailsEveryTime() throws Exception {
    Handler truncate =
        conn -> {
          conn.write(bytes("partial\n"));
          ((SocketConn) conn).socket.close();
        };
    int port = serve(unused -> {}, Server.builder().onConnection(truncate));
    Conn conn = own(dialer().build().dial("127.0.0.1:" + port));
    assertThat(readLine(conn)).isEqualTo("partial");
    for (int attempt = 0; attempt < 2; attempt++) {
      assertThatThrownBy(() -> conn.read(new byte[1]))
          .isInstanceOf(SSLException.class)
          .hasMessageContaining("truncated");
    }
  }

  @Test
  void aClientThatOnlyWritesAndClosesLosesNothing() throws Exception {
    byte[] sent = random(MEGABYTE);
    Handler slowReader =
        conn -> {
          Thread.sleep(50);
          assertSame(readAll(conn), sent);
        };
    int port = serve(unused -> {}, Server.builder().onConnection(slowReader));
    try (Conn conn = dialer().build().dial("127.0.0.1:" + port)) {
      conn.write(sent);
    }
    assertThat(closes.take()).isEmpty();
  }

  private SSLSocket jdkClient(int port, String protocol) throws IOException {
    var client =
        (SSLSocket) Certificates.TRUSTING.getSocketFactory().createSocket("127.0.0.1", port);
    client.setTcpNoDelay(true);
    client.setEnabledProtocols(new String[] {protocol});
    return own(client);
  }

  private static void assertEchoes(SSLSocket client) throws IOException {
    byte[] sent = random(40_000);
    client.getOutputStream().write(sent);
    assertSame(client.getInputStream().readNBytes(sent.length), sent);
  }

  @Test
  void theJdksClientWorksAndMayUpdateKeysButNotRenegotiate() throws Exception {
    int port = echo(unused -> {});
    SSLSocket modern = jdkClient(port, "TLSv1.3");
    for (int round = 0; round < 3; round++) {
      modern.startHandshake();
      assertEchoes(modern);
    }
    modern.shutdownOutput();
    assertThat(modern.getInputStream().read()).isEqualTo(-1);
    assertThat(closes.take()).isEmpty();
    SSLSocket leaving = jdkClient(port, "TLSv1.2");
    assertEchoes(leaving);
    leaving.close();
    assertThat(closes.take()).isEmpty();
    SSLSocket older = jdkClient(port, "TLSv1.2");
    assertEchoes(older);
    older.startHandshake();
    assertThat(closes.take().orElseThrow())
        .hasMessageContaining(isConscrypt() ? "NO_RENEGOTIATION" : "renegotiate");
  }

  /** Full records that are aligned with the reads take another path than those that are not. */
  @Test
  void recordsOfAnySizeArriveWholeInBuffersOfAnySize() throws Exception {
    byte[] sent = random(2 * MEGABYTE);
    int[] sizes = {1, 9, 600, 16_383, 16_384, 16_385, 32_768, 65_536, 70_000, 300_000};
    Handler reader =
        conn -> {
          var choices = new Random(1);
          var received = new ByteArrayOutputStream();
          for (int count = 0; count >= 0; ) {
            var buffer = new byte[sizes[choices.nextInt(sizes.length)]];
            count = conn.read(buffer);
            received.write(buffer, 0, Math.max(count, 0));
          }
          assertSame(received.toByteArray(), sent);
        };
    int port = serve(unused -> {}, Server.builder().onConnection(reader));
    for (String protocol : new String[] {"TLSv1.2", "TLSv1.3"}) {
      SSLSocket client = jdkClient(port, protocol);
      var choices = new Random(2);
      for (int start = 0, count; start < sent.length; start += count) {
        count = Math.min(sizes[choices.nextInt(sizes.length)], sent.length - start);
        client.getOutputStream().write(sent, start, count);
      }
      client.shutdownOutput();
      assertThat(closes.take()).isEmpty();
    }
  }

  /** A key update is a short read that yields nothing, and the byte arrives as it is handled. */
  @Test
  void inputRightBehindARecordWithNoDataWakesTheHandler() throws Exception {
    SSLSocket client = jdkClient(echo(unused -> {}), "TLSv1.3");
    client.setSoTimeout(20_000);
    var gaps = new Random(7);
    var talk =
        new FutureTask<Void>(
            () -> {
              for (int round = 0; round < 2_000; round++) {
                client.startHandshake();
                LockSupport.parkNanos(gaps.nextInt(200_000));
                client.getOutputStream().write(round);
                assertThat(client.getInputStream().read()).isEqualTo(round & 0xff);
              }
              return null;
            });
    Thread.ofPlatform().start(talk);
    while (!talk.isDone()) {
      Thread.yield(); // Keeps a worker polling while another runs the handler.
    }
    talk.get();
  }

  @Test
  void shutdownWaitsForARequestWhoseRecordHasPartlyCome() throws Exception {
    Server server =
        start(
            Server.builder().tls(keyed()).onRequest(conn -> conn.write(conn.readExactly(1))),
            listen());
    var holdBack = new AtomicBoolean();
    var held = new ByteArrayOutputStream();
    Socket plain =
        new Socket(InetAddress.getLoopbackAddress(), server.port()) {
          @Override
          public OutputStream getOutputStream() throws IOException {
            return new FilterOutputStream(super.getOutputStream()) {
              @Override
              public void write(byte[] bytes, int offset, int length) throws IOException {
                int now = holdBack.get() ? 3 : length;
                out.write(bytes, offset, now);
                held.write(bytes, offset + now, length - now);
              }
            };
          }
        };
    plain.setTcpNoDelay(true);
    Socket client =
        own(Certificates.TRUSTING.getSocketFactory().createSocket(plain, "localhost", 0, true));
    client.getOutputStream().write(1);
    assertThat(client.getInputStream().read()).isEqualTo(1);
    holdBack.set(true);
    client.getOutputStream().write(2);
    holdBack.set(false);
    Thread stopping = go(() -> assertThat(server.shutdown(Duration.ofSeconds(30))).isTrue());
    assertThat(stopping.join(Duration.ofMillis(200))).isFalse();
    plain.getOutputStream().write(held.toByteArray());
    assertThat(client.getInputStream().read()).isEqualTo(2);
    client.close();
  }

  @Test
  void aDamagedRecordFailsAndNeverLooksLikeAnEnd() throws Exception {
    Conn conn = own(dialer().build().dial("127.0.0.1:" + echo(unused -> {})));
    assertWorks(conn, conn);
    ((SocketConn) conn)
        .socket.write(ByteBuffer.allocate(45).put(new byte[] {23, 3, 3, 0, 40}).clear());
    assertThat(closes.take().orElseThrow()).isInstanceOf(SSLException.class);
  }

  @Test
  void howeverAConnectionEndsItsEngineKeepsNoDescriptor() throws Exception {
    assumeTrue(
        isConscrypt() && Files.isDirectory(DESCRIPTORS), "only Conscrypt's engines have any");
    String address = "127.0.0.1:" + echo(unused -> {});
    int rounds = 10;
    long before = countPipes();
    for (int round = 0; round < rounds; round++) {
      dialer().build().dial(address).close();
      dialer().build().dial(address).abort();
      Conn.dial(address).close();
      assertThatThrownBy(() -> dialer().serverName("other.invalid").build().dial(address))
          .isInstanceOf(SSLException.class);
      assertThatThrownBy(
              () ->
                  dialer().serverName("localhost").build().dial("unix:" + folder.resolve("absent")))
          .isInstanceOf(IOException.class);
    }
    for (int count = 0; count < 4 * rounds; count++) {
      closes.take();
    }
    Await.until("the pipes are closed", () -> countPipes() <= before);
  }

  private static long countPipes() throws IOException {
    long count = 0;
    try (var links = Files.newDirectoryStream(DESCRIPTORS)) {
      for (Path link : links) {
        try {
          count += Files.readSymbolicLink(link).toString().startsWith("pipe:") ? 1 : 0;
        } catch (IOException closedMeanwhile) {
          // It no longer counts.
        }
      }
    }
    return count;
  }

  @Test
  void aRequestOvertakesACrowdOfHandshakes() throws Exception {
    int crowd = 120;
    var begun = new AtomicInteger();
    var overtaken = new AtomicBoolean();
    var established = new CompletableFuture<Conn>();
    var counter =
        new SNIMatcher(StandardConstants.SNI_HOST_NAME) {
          @Override
          public boolean matches(SNIServerName name) {
            if (begun.incrementAndGet() == 5) {
              assertThat(catchThrowable(() -> established.join().offer(new byte[1], 1))).isNull();
            }
            // Slow handshakes leave a busy machine time to run the request's goroutine.
            Clock.spin(overtaken.get() ? 0 : 8_000_000);
            return true;
          }
        };
    Handler tell = conn -> conn.write(new byte[] {(byte) (conn.readExactly(1)[0] + begun.get())});
    Server.Builder builder = Server.builder().onRequest(tell);
    int port = serve(parameters -> parameters.setSNIMatchers(List.of(counter)), builder);
    established.complete(own(dialer().build().dial("127.0.0.1:" + port)));
    var hello = ByteBuffer.allocate(MEGABYTE);
    new TlsSettings(Certificates.TRUSTING, unused -> {})
        .clientEngine(Address.parse("localhost:1"))
        .wrap(ByteBuffer.allocate(0), hello);
    var peers = new ArrayList<Conn>();
    while (peers.size() < crowd) {
      peers.add(own(Conn.dial("127.0.0.1:" + port)));
    }
    for (Conn peer : peers) {
      peer.write(hello.array(), 0, hello.position());
    }
    assertThat(established.join().readExactly(1)[0]).isBetween((byte) 5, (byte) (crowd - 10));
    overtaken.set(true);
    for (Conn peer : peers) {
      assertThat(peer.readExactly(1)).as("the type of a handshake record").containsExactly(22);
    }
  }

  @Test
  void theJdksServerWorks() throws Exception {
    ServerSocket listener =
        own(
            Certificates.KEYED
                .getServerSocketFactory()
                .createServerSocket(0, 1, InetAddress.getLoopbackAddress()));
    go(
        () -> {
          try (Socket accepted = listener.accept()) {
            accepted.getOutputStream().write(accepted.getInputStream().readNBytes(6));
          }
        });
    Conn conn = own(dialer().build().dial("127.0.0.1:" + listener.getLocalPort()));
    assertWorks(conn, conn);
    assertThat(conn.read(new byte[1])).isEqualTo(-1);
    conn.close();
  }

  @Test
  void curlAndOpensslWork() throws Exception {
    Handler page =
        conn -> {
          while (!readLine(conn).isEmpty()) {
            // Headers.
          }
          conn.write(bytes("HTTP/1.0 200 OK\r\n\r\nserved"));
          conn.close();
        };
    int port = serve(unused -> {}, Server.builder().onRequest(page));
    String pem = Files.writeString(folder.resolve("trusted.pem"), Certificates.pem()).toString();
    Path request = Files.writeString(folder.resolve("request"), "GET / HTTP/1.0\r\n\r\n");
    Programs.assumeInstalled("curl");
    Programs.assumeInstalled("openssl");
    var curl =
        new ProcessBuilder(
            "curl", "-sS", "--noproxy", "*", "--cacert", pem, "https://127.0.0.1:" + port);
    assertThat(Jvm.finish(curl).succeeded().out()).isEqualTo("served");
    for (String version : List.of("-tls1_2", "-tls1_3")) {
      var openssl =
          new ProcessBuilder("openssl", "s_client", "-quiet", "-verify_return_error", version);
      openssl.command().addAll(List.of("-CAfile", pem, "-connect", "127.0.0.1:" + port));
      Jvm.Result result = Jvm.finish(openssl.redirectInput(request.toFile())).succeeded();
      assertThat(result.out()).endsWith("served");
    }
  }
}
