package dev.heddle.agent;

import static dev.heddle.agent.VirtualThreads.call;
import static dev.heddle.agent.VirtualThreads.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.heddle.Scheduler;
import dev.heddle.agent.VirtualThreads.Body;
import dev.heddle.testing.AtEachProcessorCount;
import dev.heddle.testing.Await;
import java.io.Closeable;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The JDK's sockets behave as on a stock JDK while they wait in Heddle's poller. */
class SocketsUnderAgent {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final InetSocketAddress ANY_PORT = new InetSocketAddress(LOOPBACK, 0);

  /** An end that waits, what ends its wait, and the other end. */
  record Ends(Closeable waiting, Body await, Body satisfy, Closeable other) implements Closeable {
    @Override
    public void close() throws IOException {
      waiting.close();
      other.close();
    }
  }

  enum Kind {
    SOCKET(
        () -> {
          try (var listener = new ServerSocket(0, 1, LOOPBACK)) {
            var client = new Socket(LOOPBACK, listener.getLocalPort());
            Socket server = listener.accept();
            return new Ends(
                server,
                () -> assertThat(server.getInputStream().read()).isEqualTo(7),
                () -> client.getOutputStream().write(7),
                client);
          }
        }),
    SERVER_SOCKET(
        () -> {
          var listener = new ServerSocket(0, 1, LOOPBACK);
          return new Ends(
              listener,
              () -> listener.accept().close(),
              () -> new Socket(LOOPBACK, listener.getLocalPort()).close(),
              () -> {});
        }),
    SOCKET_CHANNEL(
        () -> {
          try (var listener = ServerSocketChannel.open().bind(ANY_PORT)) {
            var client = SocketChannel.open(listener.getLocalAddress());
            SocketChannel server = listener.accept();
            return new Ends(
                server,
                () -> assertThat(server.read(ByteBuffer.allocate(1))).isOne(),
                () -> client.write(ByteBuffer.allocate(1)),
                client);
          }
        }),
    DATAGRAM_CHANNEL(
        () -> {
          var receiver = DatagramChannel.open().bind(ANY_PORT);
          var sender = DatagramChannel.open().bind(ANY_PORT);
          return new Ends(
              receiver,
              () -> assertThat(receiver.receive(ByteBuffer.allocate(1))).isNotNull(),
              () -> sender.send(ByteBuffer.allocate(1), receiver.getLocalAddress()),
              sender);
        }),
    PIPE(
        () -> {
          Pipe pipe = Pipe.open();
          return new Ends(
              pipe.source(),
              () -> assertThat(pipe.source().read(ByteBuffer.allocate(1))).isOne(),
              () -> pipe.sink().write(ByteBuffer.allocate(1)),
              pipe.sink());
        });

    @SuppressWarnings("ImmutableEnumChecker") // The lambdas hold no state.
    final Callable<Ends> open;

    Kind(Callable<Ends> open) {
      this.open = open;
    }

    boolean isChannel() {
      return this != SOCKET && this != SERVER_SOCKET;
    }
  }

  /** Each round gets the descriptor numbers that the round before closed. */
  @ParameterizedTest
  @EnumSource
  void aWaitEndsByInputCloseOrInterrupt(Kind kind) throws Exception {
    int registered = Scheduler.global().stats().descriptors();
    for (int round = 0; round < 30; round++) {
      try (var unused = new VirtualThreads(new int[] {1, 2, 8}[round / 10]);
          Ends ends = kind.open.call()) {
        var satisfied = run(ends.await()).parked();
        ends.satisfy().run();
        satisfied.get();

        var cut = run(ends.await()).parked();
        Class<? extends IOException> expected;
        if (round % 2 == 0) {
          ends.waiting().close();
          expected = kind.isChannel() ? AsynchronousCloseException.class : SocketException.class;
        } else {
          cut.thread().interrupt();
          expected = kind.isChannel() ? ClosedByInterruptException.class : SocketException.class;
        }
        assertThatExceptionOfType(expected).isThrownBy(cut::get);
      }
    }
    Await.until(
        "no registration is left", () -> Scheduler.global().stats().descriptors() <= registered);
  }

  @Test
  @EnabledForJreRange(minVersion = 25) // Earlier, the JDK keeps its poller.
  void aTimeoutLeavesTheSocketUsableAndNoPollerThreadExists() throws Exception {
    try (Ends ends = Kind.SOCKET.open.call()) {
      var socket = (Socket) ends.waiting();
      socket.setSoTimeout(20);
      assertThatExceptionOfType(SocketTimeoutException.class).isThrownBy(run(ends.await())::get);
      assertThat(Scheduler.global().stats().descriptors()).isPositive();
      socket.setSoTimeout(0);
      var reader = run(ends.await()).parked();
      ends.satisfy().run();
      reader.get();

      var shutOut = call(() -> socket.getInputStream().read()).parked();
      socket.shutdownInput();
      assertThat(shutOut.get()).isEqualTo(-1);
    }
    assertThat(Thread.getAllStackTraces().keySet())
        .noneMatch(thread -> thread.getName().contains("Poller"));
  }

  /** Each of these leaves something behind a short read, with no further event to announce it. */
  @Test
  void whatFollowsAShortReadIsNotMissed() throws Exception {
    for (int round = 0; round < 20; round++) {
      try (Ends ends = Kind.SOCKET.open.call()) {
        var server = (Socket) ends.waiting();
        var client = (Socket) ends.other();
        Callable<Integer> read = () -> server.getInputStream().read(new byte[100]);
        var first = call(read).parked();
        client.getOutputStream().write(new byte[3]);
        assertThat(first.get()).isEqualTo(3);

        server.setSoTimeout(30_000);
        var partial = call(() -> server.getInputStream().read()).parked();
        client.getOutputStream().write(new byte[3]);
        assertThat(partial.get()).isZero();
        server.setSoTimeout(0);
        assertThat(call(read).get()).isEqualTo(2);

        client.setTcpNoDelay(true);
        client.getOutputStream().write(new byte[3]);
        if (round % 2 == 0) {
          client.sendUrgentData(1);
        }
        client.getOutputStream().write(new byte[4]);
        if (round % 4 < 2) {
          client.shutdownOutput();
        }
        Thread.sleep(2);
        int wanted = round % 4 < 2 ? 8 : 7;
        assertThat(call(() -> server.getInputStream().readNBytes(new byte[8], 0, wanted)).get())
            .isEqualTo(7);
      }
    }
  }

  @Test
  void aReadWhoseDataIsThereLeavesTheParkPermit() throws Exception {
    try (var unused = new VirtualThreads(1);
        Ends ends = Kind.SOCKET.open.call()) {
      var server = (Socket) ends.waiting();
      ((Socket) ends.other()).setTcpNoDelay(true);
      var reader =
          run(() -> {
                for (int round = 0; round < 200; round++) {
                  assertThat(server.getInputStream().read(new byte[100])).isOne();
                  if (round > 0) {
                    LockSupport.park();
                  }
                  ends.satisfy().run();
                  while (server.getInputStream().available() == 0) {
                    Thread.yield();
                  }
                  LockSupport.unpark(Thread.currentThread());
                }
              })
              .parked();
      ends.satisfy().run();
      reader.get();
    }
  }

  /** The unpark comes just as the poller has woken the reader, when the two could count as one. */
  @Test
  @EnabledForJreRange(minVersion = 25)
  void anUnparkDuringAReadWhoseDataIsThereIsKept() throws Exception {
    try (var unused = new VirtualThreads(1);
        Ends ends = Kind.SOCKET.open.call()) {
      var input = ((Socket) ends.waiting()).getInputStream();
      ((Socket) ends.other()).setTcpNoDelay(true);
      Body rounds =
          () -> {
            Thread reader = Thread.currentThread();
            assertThat(input.read(new byte[100])).isOne();
            for (int round = 0; round < 50; round++) {
              ends.satisfy().run();
              while (input.available() == 0) {
                Thread.onSpinWait();
              }
              var hasRead = new AtomicBoolean();
              var unparker =
                  run(
                      () -> {
                        while (!hasRead.get() && reader.getState() == Thread.State.WAITING) {
                          Thread.onSpinWait();
                        }
                        LockSupport.unpark(reader);
                      });
              assertThat(input.read(new byte[100])).isOne();
              hasRead.set(true);
              LockSupport.park();
              unparker.get();
              LockSupport.unpark(reader); // This pair leaves no permit for the next round.
              LockSupport.park();
            }
          };
      var reading = run(rounds).parked();
      ends.satisfy().run();
      assertThat(reading.thread().join(Duration.ofSeconds(20))).as("no unpark was lost").isTrue();
      reading.get();
    }
  }

  @Test
  void aResetFailsReadsAndWritesInTheJdksWords() throws Exception {
    try (Ends ends = Kind.SOCKET.open.call()) {
      var server = (Socket) ends.waiting();
      var reader = run(ends.await()).parked();
      ((Socket) ends.other()).setSoLinger(true, 0);
      ends.other().close();
      for (var read : List.of(reader, run(ends.await()))) {
        assertThatExceptionOfType(SocketException.class)
            .isThrownBy(read::get)
            .withMessage("Connection reset");
      }
      assertThatExceptionOfType(SocketException.class)
          .isThrownBy(run(() -> server.getOutputStream().write(1))::get)
          .withMessage("Broken pipe");
    }
  }

  @Test
  void aDatagramChannelStillWakesAfterDisconnecting() throws Exception {
    try (Ends ends = Kind.DATAGRAM_CHANNEL.open.call()) {
      var receiver = (DatagramChannel) ends.waiting();
      receiver.socket().setSoTimeout(5);
      var timed = run(() -> receiver.socket().receive(new DatagramPacket(new byte[1], 1)));
      assertThatExceptionOfType(SocketTimeoutException.class).isThrownBy(timed::get);
      receiver.connect(((DatagramChannel) ends.other()).getLocalAddress()).disconnect();
      var reader = run(ends.await()).parked();
      ends.satisfy().run();
      reader.get();
    }
  }

  @Test
  @EnabledForJreRange(minVersion = 25) // Earlier, a selector keeps its carrier.
  void aSelectorWakesByEventTimeoutWakeupAndClose() throws Exception {
    for (int round = 0; round < 10; round++) {
      try (Ends ends = Kind.PIPE.open.call();
          var selector = Selector.open()) {
        var source = (Pipe.SourceChannel) ends.waiting();
        source.configureBlocking(false).register(selector, SelectionKey.OP_READ);
        assertThat(call(() -> selector.select(5)).get()).isZero();

        var woken = call(selector::select).parked();
        selector.wakeup();
        assertThat(woken.get()).isZero();

        var ready = call(selector::select).parked();
        ends.satisfy().run();
        assertThat(ready.get()).isOne();
        ends.await().run();

        var closed = call(selector::select).parked();
        selector.close();
        assertThat(closed.get()).isZero();
      }
    }
  }

  @AtEachProcessorCount
  void megabytesCrossIntactInBothDirectionsAtOnce(int procs) throws Exception {
    var sent = new byte[4 << 20];
    new Random(procs).nextBytes(sent);
    try (var threads = new VirtualThreads(procs)) {
      threads.start(
          4,
          () -> {
            try (Ends ends = Kind.SOCKET.open.call()) {
              var server = (Socket) ends.waiting();
              var client = (Socket) ends.other();
              run(
                  () -> {
                    server.getInputStream().transferTo(server.getOutputStream());
                    server.shutdownOutput();
                  });
              run(
                  () -> {
                    client.getOutputStream().write(sent);
                    client.shutdownOutput();
                  });
              assertThat(
                      ByteBuffer.wrap(client.getInputStream().readAllBytes())
                          .mismatch(ByteBuffer.wrap(sent)))
                  .isEqualTo(-1);
            }
          });
    }
  }
}
