package dev.heddle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.internal.config.Settings.PollerKind;
import java.net.PortUnreachableException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{0}")
@MethodSource("backEnds")
final class PacketConnTest extends NetFixture {
  @Test
  void datagramsOfAnySizeMakeTheRoundTripInEitherFamily() throws Exception {
    PacketConn server = own(PacketConn.listen(":0"));
    for (String host : List.of("127.0.0.1", "[::1]")) {
      PacketConn client = own(PacketConn.dial(host + ":" + server.port()));
      for (int size : new int[] {0, 1, 1400, 65_000}) {
        if (size == 0 && setup.poller() == PollerKind.NIO) {
          assertThatThrownBy(() -> client.send(new byte[0])).hasMessageContaining("empty datagram");
          continue;
        }
        Thread echo =
            go(
                () -> {
                  ByteBuffer buffer = ByteBuffer.allocateDirect(65_000);
                  PacketConn.Packet packet = server.receive(buffer);
                  assertThat(packet)
                      .isEqualTo(new PacketConn.Packet(client.localAddress(), size, false));
                  server.send(buffer.flip(), packet.source());
                });
        client.send(random(size));
        var reply = new byte[size];
        assertThat(client.receive(reply).length()).isEqualTo(size);
        assertSame(reply, random(size));
        echo.join();
      }
    }
  }

  @Test
  void aTruncationIsReportedAndAnOversizedDatagramRefused() throws Exception {
    PacketConn conn = own(PacketConn.listen("127.0.0.1:0"));
    conn.send(bytes("too long"), conn.localAddress());
    conn.send(bytes("fit"), conn.localAddress());
    var buffer = new byte[3];
    assertThat(conn.receive(buffer).truncated()).isTrue();
    assertThat(buffer).isEqualTo(bytes("too"));
    assertThat(conn.receive(buffer).truncated()).isFalse();
    for (int size : new int[] {65_530, MEGABYTE}) {
      assertThatThrownBy(() -> conn.send(new byte[size], conn.localAddress()))
          .isInstanceOf(SocketException.class)
          .hasMessageContaining("too long");
    }
    assertThatThrownBy(() -> conn.send(buffer)).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void deadlinesAndCloseEndAReceiveAndFreeThePort() throws Exception {
    PacketConn conn = own(PacketConn.listen("127.0.0.1:0"));
    conn.setDeadline(inMillis(5));
    assertThatThrownBy(() -> conn.receive(new byte[1])).isInstanceOf(SocketTimeoutException.class);
    conn.setDeadline(null);
    blocked(
        () ->
            assertThatThrownBy(() -> conn.receive(new byte[1]))
                .isInstanceOf(ClosedChannelException.class));
    conn.close();
    PacketConn.listen(conn.toString()).close();
  }

  @Test
  void aDialledSocketLearnsThatNobodyListens() throws Exception {
    PacketConn gone = PacketConn.listen("127.0.0.1:0");
    PacketConn client = own(PacketConn.dial(gone.toString()));
    gone.close();
    client.send(new byte[1]);
    assertThatThrownBy(() -> client.receive(new byte[1]))
        .isInstanceOf(PortUnreachableException.class);
  }
}
