package dev.heddle.internal.os;

import static dev.heddle.internal.os.Syscall.word;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.MemorySegment.ofArray;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.internal.jdk.ThreadUsage;
import dev.heddle.testing.Await;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.net.Socket;
import java.net.SocketException;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

@EnabledIf("dev.heddle.internal.os.Syscall#supportsEpoll")
class SyscallTest {
  @Test
  void onlyBindingAndConnectingFailWithSpecialTypes() {
    Map.of(
            Errno.EHOSTUNREACH, NoRouteToHostException.class,
            Errno.ECONNREFUSED, ConnectException.class,
            Errno.ETIMEDOUT, ConnectException.class,
            Errno.EADDRNOTAVAIL, BindException.class)
        .forEach(
            (error, type) -> {
              assertThat(Errno.addressFailure(error)).isExactlyInstanceOf(type);
              assertThatThrownBy(() -> Errno.check(error))
                  .isExactlyInstanceOf(SocketException.class)
                  .hasMessage(Errno.message(error));
            });
  }

  /** A critical call would never be seen in native code, and the collection would wait for it. */
  @Test
  void aCallThatSleepsHoldsUpNoCollectionAndStillFillsItsArrays() throws Exception {
    int listener = Errno.check(Syscall.SOCKET.call(Sockaddr.INET, 1));
    try {
      byte[] address =
          Sockaddr.encode(
              new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0),
              Sockaddr.INET);
      int[] size = {address.length};
      long[] timeout = {20, 0};
      Errno.check(
          Syscall.SETSOCKOPT.call(listener, word(1), word(20), ofArray(timeout), word(16), NULL));
      Errno.check(Syscall.BIND.call(listener, ofArray(address), word(address.length)));
      Errno.check(Syscall.LISTEN.call(listener, 1));
      Errno.check(Syscall.GETSOCKNAME.call(listener, ofArray(address), ofArray(size)));
      byte[] peer = Sockaddr.allocate(Sockaddr.INET);
      var accept =
          new FutureTask<>(() -> Syscall.ACCEPT4.call(listener, ofArray(peer), ofArray(size)));
      Thread acceptor = Thread.ofPlatform().start(accept);
      Await.until("it is in the call", () -> ThreadUsage.isInNative(acceptor));
      System.gc();
      try (var client = new Socket()) {
        client.connect(Sockaddr.decode(address));
        Syscall.CLOSE.call(Errno.check(accept.get()), 0);
        assertThat(Sockaddr.decode(peer)).isEqualTo(client.getLocalSocketAddress());
      }
    } finally {
      Syscall.CLOSE.call(listener, 0);
    }
  }
}
