package dev.heddle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.heddle.Scheduler;
import dev.heddle.testing.Await;
import dev.heddle.testing.Jvm;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A server in a JVM of its own, with a small heap or another of the JVM's settings. */
final class SmallServerIT {
  private static final int FILL = 'f';

  @TempDir private Path folder;
  private Process process;
  private int port;

  /** Echoes frames that start with their length. For each byte of its input it prints a line. */
  static final class Echo {
    private static final int ROUNDS_WHILE_FULL = 8;

    @SuppressWarnings("unused") // It holds the memory.
    private static volatile Object[] hog;

    public static void main(String[] arguments) throws Exception {
      Server.Builder builder =
          Server.builder()
              .onRequest(conn -> conn.write(conn.readExactly(4 + conn.peek(4).getInt())));
      if (arguments.length > 1) {
        builder.idleTimeout(Duration.parse(arguments[1]));
      }
      Server server = builder.start(Listener.listen(arguments[0]));
      LockSupport.parkNanos(1); // Links the call while there is memory.
      System.out.println(server.port());
      for (int command; (command = System.in.read()) >= 0; ) {
        for (int round = 0; command == FILL && round < ROUNDS_WHILE_FULL; round++) {
          fillHeap();
          // A little room now and then lets the server's loops fail at other places.
          hog = (Object[]) hog[0];
          LockSupport.parkNanos(30_000_000);
        }
        hog = null;
        System.out.println(server.connections() + " " + Scheduler.global().stats().descriptors());
      }
    }

    private static void fillHeap() {
      for (int size = 1 << 20; size > 0; size /= 32) {
        try {
          while (true) {
            hog = new Object[] {hog, new byte[size]};
          }
        } catch (OutOfMemoryError full) {
          // Smaller pieces may still fit.
        }
      }
    }
  }

  private void start(Jvm jvm, String... arguments) throws IOException {
    ProcessBuilder command = jvm.with(Echo.class.getName()).command(arguments);
    process = command.redirectError(folder.resolve("errors").toFile()).start();
    port = Integer.parseInt(process.inputReader().readLine());
  }

  @AfterEach
  void stop() {
    process.destroyForcibly();
  }

  private void tell(int command) throws IOException {
    process.getOutputStream().write(command);
    process.getOutputStream().flush();
  }

  private boolean echoes(String host, byte[] frame, Duration timeout) throws IOException {
    ByteBuffer.wrap(frame).putInt(frame.length - 4);
    try (Conn conn = Conn.dial(host + ":" + port)) {
      conn.setIdleTimeout(timeout);
      conn.write(frame);
      return Arrays.equals(conn.readExactly(frame.length), frame);
    }
  }

  @Test
  void afterAFullHeapItAcceptsTimesOutAndHasLeakedNothing() throws Exception {
    start(Jvm.library().with("-Xmx16m", "-XX:+UseSerialGC"), "127.0.0.1:0", "PT0.1S");
    Callable<Boolean> served =
        () -> catchThrowable(() -> echoes("127.0.0.1", new byte[8], Duration.ofMillis(30))) == null;
    Await.until("it serves", served);
    tell(FILL);
    Await.until("the heap is free", () -> served.call() != null && process.inputReader().ready());
    process.inputReader().readLine();
    Await.until("it serves again", served);
    try (Conn idle = Conn.dial("127.0.0.1:" + port)) {
      assertThat(idle.read(new byte[1])).isEqualTo(-1);
    }
    Await.until(
        "only the listener is left",
        () -> {
          tell(0);
          return process.inputReader().readLine().equals("0 1");
        });
  }

  @Test
  void fortyFramesOfNineMegabytesDoNotExhaustASmallHeap() throws Exception {
    start(Jvm.library().with("-Xmx256m", "-XX:+ExitOnOutOfMemoryError"), "127.0.0.1:0");
    byte[] frame = NetFixture.random(9 << 20);
    var outcomes = new ArrayList<Future<Boolean>>();
    try (var peers = Executors.newFixedThreadPool(40)) {
      while (outcomes.size() < 40) {
        outcomes.add(peers.submit(() -> echoes("127.0.0.1", frame, Duration.ofDays(1))));
      }
    }
    // On a machine that stalls for seconds, some may be refused.
    assertThat(outcomes.stream().filter(outcome -> outcome.state() == Future.State.SUCCESS))
        .isNotEmpty()
        .allMatch(Future::resultNow);
    assertThat(echoes("127.0.0.1", frame, Duration.ofDays(1))).isTrue();
    assertThat(Files.readString(folder.resolve("errors"))).doesNotContain("OutOfMemoryError");
  }

  @ParameterizedTest
  @ValueSource(strings = {"epoll :0", "nio [::]:0"})
  void preferIPv4StackKeepsAListenerOffIPv6(String pollerAndAddress) throws Exception {
    String[] words = pollerAndAddress.split(" ", -1);
    start(
        Jvm.library().with("-Djava.net.preferIPv4Stack=true", "-Dheddle.poller=" + words[0]),
        words[1]);
    assertThat(echoes("127.0.0.1", new byte[8], Duration.ofDays(1))).isTrue();
    assertThatThrownBy(() -> Conn.dial("[::1]:" + port)).isInstanceOf(ConnectException.class);
  }
}
