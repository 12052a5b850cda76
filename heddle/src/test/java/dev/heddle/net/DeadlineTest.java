package dev.heddle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.heddle.Task;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{0}")
@MethodSource("withAndWithoutTls")
final class DeadlineTest extends NetFixture {
  private static SocketTimeoutException assertTimesOut(Task operation) {
    var late = catchThrowableOfType(SocketTimeoutException.class, operation::run);
    assertThat(late).as("a timeout").isNotNull();
    return late;
  }

  @Test
  void aPastDeadlineBeatsDataAndSpaceInItsOwnDirectionOnly() throws Exception {
    Pair pair = pair();
    Conn conn = pair.near();
    pair.far().write(bytes("waiting\n"));
    conn.peek(1);
    conn.setReadDeadline(PAST);
    for (int attempt = 0; attempt < 3; attempt++) {
      assertThat(assertTimesOut(() -> conn.read(new byte[8]))).hasMessageContaining("read " + conn);
    }
    assertThat(conn.read(new byte[0])).isZero();
    assertWorks(conn, pair.far());
    conn.setReadDeadline(null);
    conn.setWriteDeadline(Instant.MIN);
    for (int attempt = 0; attempt < 3; attempt++) {
      assertThat(assertTimesOut(() -> conn.write(new byte[8])).bytesTransferred).isZero();
    }
    assertThat(readLine(conn)).isEqualTo("waiting");
    conn.setDeadline(null);
    assertWorks(conn, pair.far());
  }

  @Test
  void aBlockedReadFollowsEachChangeOfItsDeadline() throws Exception {
    Pair pair = pair();
    Conn conn = pair.near();
    conn.setReadDeadline(Instant.MAX);
    Thread reader = blocked(() -> assertTimesOut(() -> conn.read(new byte[1])));
    conn.setReadDeadline(inMillis(60_000));
    conn.setReadDeadline(null);
    assertThat(reader.join(Duration.ofMillis(20))).isFalse();
    conn.setReadDeadline(PAST);
    reader.join();
    conn.setReadDeadline(Instant.MAX);
    assertWorks(pair.far(), conn);
  }

  @Test
  void aTimerThatOutlivesItsDeadlineEndsNothing() throws Exception {
    Pair pair = pair();
    Conn conn = pair.near();
    go(() -> pair.far().write(bytes("early\n")));
    conn.setReadDeadline(inMillis(50));
    var unused = catchThrowable(() -> conn.peek(6));
    conn.setReadDeadline(null);
    conn.skip(6);
    long start = System.nanoTime();
    conn.setReadDeadline(inMillis(100));
    assertTimesOut(() -> conn.peek(1));
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(99));
  }

  @Test
  void deadlinesOfEveryLengthFireAndNeverEarly() throws Exception {
    Conn conn = pair().near();
    for (long nanos = 1; nanos <= 50_000_000; nanos *= 4) {
      Instant deadline = Instant.now().plusNanos(nanos);
      conn.setReadDeadline(deadline);
      assertTimesOut(() -> conn.read(new byte[1]));
      assertThat(Instant.now()).isAfter(deadline.minusMillis(1));
    }
  }

  @Test
  void bothDirectionsExpireWhileBlockedWhicheverIsFirst() throws Exception {
    Conn conn = pair().near();
    for (int readMillis : new int[] {10, 30}) {
      conn.setReadDeadline(inMillis(readMillis));
      conn.setWriteDeadline(inMillis(20));
      Thread reader = go(() -> assertTimesOut(() -> conn.read(new byte[1])));
      assertTimesOut(() -> conn.write(new byte[4 * MEGABYTE]));
      reader.join();
    }
  }

  @Test
  void aWriteThatTimesOutCanBeResumedFromWhatItReports() throws Exception {
    Pair pair = pair();
    Conn conn = pair.near();
    byte[] sent = random(3 * MEGABYTE);
    Path file = Files.write(folder.resolve("content"), sent);
    var done = new AtomicInteger();
    List<Task> ways =
        List.of(
            () -> conn.write(sent, done.get(), sent.length - done.get()),
            () -> conn.sendFile(file, done.get(), sent.length),
            () ->
                conn.write(
                    ByteBuffer.wrap(sent, done.get(), 100),
                    ByteBuffer.wrap(sent, done.get() + 100, sent.length - done.get() - 100)));
    for (Task way : ways) {
      int before = done.get();
      Thread writer = blocked(() -> done.addAndGet(assertTimesOut(way).bytesTransferred));
      conn.setWriteDeadline(PAST);
      writer.join();
      conn.setWriteDeadline(null);
      assertThat(done.get()).isGreaterThan(before);
      assertSame(
          pair.far().readExactly(done.get() - before),
          Arrays.copyOfRange(sent, before, done.get()));
    }
    assertWorks(conn, pair.far());
  }

  @Test
  void aFrameThatArrivesByteByByteBetweenTimeoutsIsReadWhole() throws Exception {
    Pair pair = pair();
    byte[] frame = bytes("slow\n");
    for (byte next : frame) {
      pair.near().setReadDeadline(inMillis(2));
      assertTimesOut(() -> pair.near().readExactly(frame.length));
      pair.near().setReadDeadline(inMillis(2));
      assertTimesOut(() -> readLine(pair.near()));
      pair.far().outputStream().write(next);
    }
    pair.near().setReadDeadline(null);
    assertThat(readLine(pair.near())).isEqualTo("slow");
  }

  @Test
  void aBufferIsUntouchedOnceItsReadHasTimedOut() throws Exception {
    Pair pair = pair();
    var buffer = new byte[8192];
    pair.near().setReadDeadline(inMillis(2));
    assertTimesOut(() -> pair.near().read(buffer));
    pair.far().write(bytes("later\n"));
    Thread.sleep(5);
    pair.near().setReadDeadline(null);
    assertThat(readLine(pair.near())).isEqualTo("later");
    assertSame(buffer, new byte[buffer.length]);
  }

  @Test
  void microsecondDeadlinesDuringTrafficLoseNothingAndHangNobody() throws Exception {
    Pair pair = pair();
    byte[] sent = random(200_000);
    Thread writer =
        go(
            () -> {
              for (ByteBuffer rest = ByteBuffer.wrap(sent, 0, 0); rest.position() < sent.length; ) {
                rest.limit(Math.min(rest.position() + 100, sent.length));
                ignoreTimeout(() -> pair.near().write(rest));
              }
            });
    Thread churn =
        go(
            () -> {
              for (int round = 0; round < 2000 && writer.isAlive(); round++) {
                Instant soon = Instant.now().plusNanos(2000L << (round % 8));
                pair.near().setDeadline(soon);
                pair.far().setDeadline(soon);
                Thread.yield();
              }
              pair.near().setDeadline(null);
              pair.far().setDeadline(null);
            });
    ByteBuffer received = ByteBuffer.allocate(sent.length);
    while (received.hasRemaining()) {
      ignoreTimeout(() -> pair.far().read(received));
    }
    churn.join();
    assertSame(received.array(), sent);
  }

  private static void ignoreTimeout(Task operation) throws Exception {
    try {
      operation.run();
    } catch (SocketTimeoutException expected) {
      Thread.yield();
    }
  }
}
