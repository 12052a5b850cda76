package dev.heddle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import jdk.net.ExtendedSocketOptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{0}")
@MethodSource("everyProcessorCount")
final class ListenerTest extends NetFixture {
  @Test
  void bothEndsAgreeOnTheirAddressesInEitherFamily() throws Exception {
    Listener everywhere = own(Listener.listen(":0"));
    Listener six = own(Listener.listen("[::1]:0"));
    Listener named = own(Listener.listen("localhost:0"));
    assertReaches(everywhere, "127.0.0.1");
    assertReaches(everywhere, "[::1]");
    assertReaches(everywhere, "127.0.0.1");
    assertReaches(six, "[::1]");
    assertReaches(named, "127.0.0.1");
  }

  private void assertReaches(Listener listener, String host) throws IOException {
    Conn near = own(Conn.dial(host + ":" + listener.port()));
    Conn far = own(listener.accept());
    assertThat(far.localAddress())
        .isEqualTo(near.remoteAddress())
        .isEqualTo(new InetSocketAddress(InetAddress.getByName(host), listener.port()));
    assertThat(far.remoteAddress()).isEqualTo(near.localAddress());
    assertWorks(near, far);
  }

  @Test
  void bothEndsHaveNoDelayAndKeepAlive() throws Exception {
    Pair pair = pair();
    for (Conn conn : List.of(pair.near(), pair.far())) {
      assertThat(conn.getOption(StandardSocketOptions.TCP_NODELAY)).isTrue();
      assertThat(conn.getOption(StandardSocketOptions.SO_KEEPALIVE)).isTrue();
      assertThat(conn.getOption(ExtendedSocketOptions.TCP_KEEPIDLE)).isEqualTo(15);
      assertThat(conn.getOption(ExtendedSocketOptions.TCP_KEEPINTERVAL)).isEqualTo(15);
      assertThat(conn.getOption(ExtendedSocketOptions.TCP_KEEPCOUNT)).isEqualTo(9);
      assertThat(conn.getOption(StandardSocketOptions.SO_SNDBUF)).isEqualTo(64 << 10);
      assertThatThrownBy(() -> conn.setOption(StandardSocketOptions.SO_LINGER, 1))
          .isInstanceOf(UnsupportedOperationException.class);
    }
  }

  @Test
  void aListenersOptionsPassToItsConnections() throws Exception {
    Listener listener =
        own(
            Listener.listen(
                "127.0.0.1:0",
                Map.of(
                    StandardSocketOptions.SO_REUSEPORT,
                    true,
                    StandardSocketOptions.TCP_NODELAY,
                    false)));
    Listener.listen(listener.toString(), Map.of(StandardSocketOptions.SO_REUSEPORT, true)).close();
    dial(listener);
    assertThat(accept(listener).getOption(StandardSocketOptions.TCP_NODELAY)).isFalse();
  }

  @Test
  void aTakenAddressIsRefusedByName() throws Exception {
    for (Listener listener :
        List.of(listen(), own(Listener.listen("unix:" + folder.resolve("s"))))) {
      assertThatThrownBy(() -> Listener.listen(listener.toString()))
          .isInstanceOf(BindException.class)
          .hasMessageStartingWith("listen " + listener + ": ");
      assertWorks(dial(listener), accept(listener));
    }
  }

  @Test
  void aUnixListenerRemovesItsFileOnce() throws Exception {
    Path path = folder.resolve("s");
    Listener first = Listener.listen("unix:" + path);
    assertThat(first.port()).isEqualTo(-1);
    first.close();
    assertThat(path).doesNotExist();
    own(Listener.listen("unix://" + path));
    first.close();
    assertThat(path).exists();
    assertThatThrownBy(() -> Listener.listen("unix:" + folder.resolve("x".repeat(120))))
        .isInstanceOf(SocketException.class)
        .hasMessageContaining("too long");
  }

  @Test
  void anExpiredDeadlineBeatsAQueuedConnection() throws Exception {
    Listener listener = listen();
    listener.setDeadline(inMillis(5));
    assertThatThrownBy(listener::accept).isInstanceOf(SocketTimeoutException.class);
    Conn near = dial(listener);
    assertThatThrownBy(listener::accept).isInstanceOf(SocketTimeoutException.class);
    listener.setDeadline(null);
    assertWorks(near, accept(listener));
  }

  @Test
  void closingEndsAcceptsButNotConnections() throws Exception {
    Listener listener = listen();
    Pair pair = new Pair(dial(listener), accept(listener));
    Thread waiting =
        blocked(
            () ->
                assertThatThrownBy(listener::accept)
                    .isInstanceOf(ClosedByInterruptException.class));
    waiting.interrupt();
    waiting.join();
    assertThatThrownBy(listener::accept).isInstanceOf(ClosedChannelException.class);
    assertThatThrownBy(() -> dial(listener)).isInstanceOf(ConnectException.class);
    assertWorks(pair.near(), pair.far());
  }

  @Test
  void aPortIsFreeAsSoonAsItsListenerIsClosedDuringAccept() throws Exception {
    // An address of its own, so that no other program's connection can take the port in between.
    String address = "127.0.0.24:0";
    for (int round = 0; round < 10_000; round++) {
      Listener listener = Listener.listen(address);
      address = listener.toString();
      Thread accepting =
          go(
              () ->
                  assertThat(catchThrowable(listener::accept))
                      .isInstanceOf(ClosedChannelException.class));
      for (int turns = round % 3; turns > 0; turns--) {
        Thread.yield();
      }
      listener.close();
      if (round % 2 == 0) {
        accepting.join();
      }
    }
  }

  @Test
  void aClosedConnectionCannotTouchTheNextOwnerOfItsDescriptor() throws Exception {
    Listener listener = listen();
    for (int round = 0; round < 200; round++) {
      Conn old = dial(listener);
      Conn oldPeer = accept(listener);
      Thread meddler =
          go(
              () -> {
                for (int attempt = 0; attempt < 10; attempt++) {
                  var unused = catchThrowable(() -> old.write(bytes("stray")));
                  Thread.yield();
                }
                var unused = catchThrowable(old::closeWrite);
              });
      Thread.yield();
      old.close();
      try (Conn fresh = dial(listener);
          Conn freshPeer = accept(listener)) {
        assertThatThrownBy(() -> old.write(bytes("stray")))
            .isInstanceOf(ClosedChannelException.class);
        old.setDeadline(PAST);
        old.abort();
        old.close();
        meddler.join();
        assertWorks(fresh, freshPeer);
        assertWorks(freshPeer, fresh);
      }
      oldPeer.close();
    }
  }

  @Test
  void bytesBehindUrgentDataAreRead() throws Exception {
    Listener listener = listen();
    Socket client = own(new Socket(InetAddress.getLoopbackAddress(), listener.port()));
    client.setTcpNoDelay(true);
    Conn conn = accept(listener);
    client.getOutputStream().write(bytes("first\n"));
    assertThat(readLine(conn)).isEqualTo("first");
    client.getOutputStream().write(bytes("before "));
    client.sendUrgentData('!');
    client.getOutputStream().write(bytes("after\n"));
    assertThat(readLine(conn)).isEqualTo("before after");
  }
}
