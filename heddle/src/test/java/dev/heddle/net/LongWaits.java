package dev.heddle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.testing.Await;
import dev.heddle.testing.Native;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.time.Duration;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** Cases that spend seconds in waiting. {@link LongWaitTest} runs them all at once. */
final class LongWaits extends NetFixture {
  private static final int RELAYED_MEGABYTES = 32;

  /** Longer than a spare worker or a pooled goroutine is kept. */
  private static final Duration SILENCE = Duration.ofMillis(6500);

  void aRelayWhoseSinkStopsForTenSecondsHoldsLittleIdlesAndLosesNothing() throws Exception {
    Pair upstream = pair();
    Pair downstream = pair();
    byte[] block = random(MEGABYTE);
    var written = new AtomicInteger();
    go(
        () -> {
          for (; written.get() < RELAYED_MEGABYTES; written.incrementAndGet()) {
            upstream.near().write(new byte[] {(byte) written.get()}, block);
          }
          upstream.near().closeWrite();
        });
    go(
        () -> {
          upstream.far().inputStream().transferTo(downstream.near().outputStream());
          downstream.near().closeWrite();
        });
    Await.until("the relay has stalled", () -> dispatchesDuring(Duration.ofMillis(200)) < 3);

    assertThat(dispatchesDuring(Duration.ofSeconds(10))).isLessThan(100);
    assertThat(written).hasValueLessThan(4);

    for (int index = 0; index < RELAYED_MEGABYTES; index++) {
      assertThat(downstream.far().readExactly(1)).containsExactly(index);
      assertSame(downstream.far().readExactly(MEGABYTE), block);
    }
    assertThat(readAll(downstream.far())).isEmpty();
  }

  private long dispatchesDuring(Duration time) throws InterruptedException {
    long before = core.snapshot().dispatches();
    Thread.sleep(time);
    return core.snapshot().dispatches() - before;
  }

  void closingOnPeersThatNeverReadDelaysNobodyAndEndsByItself() throws Exception {
    Pair stuck = pair();
    OfferTest.fill(stuck.near(), MEGABYTE);
    // The kernel's buffer must have no room left, which would count as progress.
    stuck.near().setOption(StandardSocketOptions.SO_SNDBUF, 1);
    stuck.near().close();
    Pair healthy = pair();
    assertWorks(healthy.near(), healthy.far());
    assertThat(descriptors()).isEqualTo(4);
    Await.until("the descriptor is closed", () -> descriptors() == 3);
    assertThatThrownBy(() -> readAll(stuck.far())).isInstanceOf(IOException.class);
  }

  void aRequestIsAnsweredAfterALongSilenceWithEveryProcessorsGoroutineBlocked() throws Exception {
    Listener listener = listen();
    start(Server.builder().onRequest(conn -> conn.write(conn.readExactly(6))), listener);
    var released = new AtomicBoolean();
    own(() -> released.set(true));
    // The client is on no scheduler of the test's, so that nothing of its own wakes this one.
    var client =
        new FutureTask<Void>(
            () -> {
              try (Conn conn = Conn.dial(listener.toString())) {
                assertWorks(conn, conn);
                for (int index = 0; index < setup.procs(); index++) {
                  core.start(null, () -> blockUntil(released));
                }
                Thread.sleep(SILENCE);
                assertWorks(conn, conn);
              }
              return null;
            });
    Thread.ofPlatform().start(client);
    client.get();
  }

  private static void blockUntil(AtomicBoolean released) {
    while (!released.get()) {
      Native.sleepMicros(900_000);
    }
  }

  void aDownloadIsIdleOnlyOnceItStopsMoving() throws Exception {
    Duration timeout = Duration.ofSeconds(2);
    var closes = new LinkedBlockingQueue<Throwable>();
    Listener listener = listen();
    byte[] download = new byte[16 * MEGABYTE];
    start(
        Server.builder()
            .idleTimeout(timeout)
            .onConnection(conn -> conn.write(download))
            .onClose((conn, cause) -> closes.add(cause)),
        listener);
    Dialer dialer = dialer().option(StandardSocketOptions.SO_RCVBUF, 32 << 10).build();
    while (!readSlowly(own(dialer.dial(listener.toString())), timeout)) {
      closes.take(); // The machine stalled for so long that the download was idle after all.
    }
    assertThat(closes).isEmpty();
    assertThat(closes.take()).isInstanceOf(SocketTimeoutException.class);
  }

  /** Reads for twice {@code timeout}. Returns false if a pause came near to it. */
  private static boolean readSlowly(Conn conn, Duration timeout) throws Exception {
    long began = System.nanoTime();
    for (long last = began; last - began < 2 * timeout.toNanos(); ) {
      conn.skip(16 << 10);
      Thread.sleep(50);
      long now = System.nanoTime();
      if (now - last > timeout.toNanos() / 4) {
        return false;
      }
      last = now;
    }
    return true;
  }

  /** Serves with the smallest budget, and collects the causes of the connections that fail. */
  private Listener serveTightly(Handler handler, Queue<Throwable> failures) throws IOException {
    Listener listener = listen();
    start(
        Server.builder()
            .maxTotalBuffered(MEGABYTE)
            .onRequest(handler)
            .onClose((conn, cause) -> Optional.ofNullable(cause).ifPresent(failures::add)),
        listener);
    return listener;
  }

  void aFrameThatWaitsBehindABusyHandlerIsRefusedAndSmallOnesGoOn() throws Exception {
    var failures = new LinkedBlockingQueue<Throwable>();
    var holding = new Semaphore(0);
    var release = new Semaphore(0);
    Listener listener =
        serveTightly(
            conn -> {
              byte[] line = conn.readUntil((byte) '\n', 8 * MEGABYTE);
              if (line.length > MEGABYTE) {
                holding.release();
                release.acquire();
              }
              conn.write(line);
            },
            failures);
    Conn first = dial(listener);
    first.write(new byte[MEGABYTE], bytes("\n"));
    holding.acquire();
    assertThat(dial(listener).offer(new byte[MEGABYTE], MEGABYTE)).isTrue();
    Conn small = dial(listener);
    assertWorks(small, small);
    assertThat(failures.take())
        .isInstanceOf(OverloadException.class)
        .hasMessageContaining("maxTotalBuffered, 1048576, is reached, and no room");
    assertWorks(small, small);
    release.release();
    first.skip(MEGABYTE + 1);
    assertThat(failures).isEmpty();
  }

  void aPeerThatTricklesKeepsItsRoomOnlyUntilAnotherNeedsIt() throws Exception {
    var failures = new LinkedBlockingQueue<Throwable>();
    var holding = new Semaphore(0);
    Listener listener =
        serveTightly(
            conn -> {
              conn.peek(MEGABYTE / 2);
              holding.release();
              try {
                conn.write(conn.readExactly(MEGABYTE));
              } catch (OverloadException evicted) {
                // What follows the input that was dropped must not pass for a new frame.
                assertThatThrownBy(() -> conn.peek(1)).isInstanceOf(OverloadException.class);
                throw evicted;
              }
            },
            failures);
    Conn trickling = dial(listener);
    trickling.write(new byte[MEGABYTE / 2]);
    holding.acquire();
    Thread.sleep(1500);
    assertThat(failures).isEmpty();
    go(
        () ->
            assertThatThrownBy(
                    () -> {
                      while (true) {
                        trickling.write(new byte[1]);
                        Thread.sleep(20);
                      }
                    })
                .isInstanceOf(IOException.class));
    assertEchoes(dial(listener), MEGABYTE);
    assertThat(failures.take())
        .isInstanceOf(OverloadException.class)
        .hasMessageContaining("this peer has stalled");
  }

  void aPeerThatReadsNoReplyLosesItsRoomToAnother() throws Exception {
    var failures = new LinkedBlockingQueue<Throwable>();
    Listener listener =
        serveTightly(conn -> narrow(conn).write(conn.readExactly(2 * MEGABYTE)), failures);
    Conn deaf = narrow(dial(listener));
    deaf.write(new byte[2 * MEGABYTE]);
    deaf.peek(1);
    assertEchoes(dial(listener), 2 * MEGABYTE);
    assertThat(failures.take())
        .isInstanceOf(OverloadException.class)
        .hasMessageContaining("this peer has stalled");
  }

  private static void assertEchoes(Conn conn, int length) throws IOException {
    byte[] frame = random(length);
    conn.write(frame);
    assertSame(conn.readExactly(length), frame);
  }

  void aHandlerThatOnlyWritesAfterALargeFrameGivesItsRoomBack() throws Exception {
    Listener listener = listen();
    Handler uploadThenStream =
        conn -> {
          conn.readExactly(MEGABYTE);
          for (int tick = 0; conn.isOpen(); tick++) {
            conn.write(new byte[] {(byte) tick});
            Thread.sleep(100);
          }
        };
    start(
        Server.builder()
            .maxTotalBuffered(MEGABYTE)
            .onConnection(uploadThenStream)
            .onClose((conn, cause) -> {}),
        listener);
    Conn first = dial(listener);
    first.write(new byte[MEGABYTE]);
    first.skip(55);
    Conn second = dial(listener);
    second.write(new byte[MEGABYTE]);
    assertThat(second.readExactly(1)).containsExactly(0);
  }
}
