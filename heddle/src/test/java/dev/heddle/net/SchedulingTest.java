package dev.heddle.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.heddle.Context;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Sockets wake their goroutines whatever else the scheduler is doing. */
@ParameterizedClass(name = "{0}")
@MethodSource("everyProcessorCount")
final class SchedulingTest extends NetFixture {
  @Test
  void yieldLoopsDoNotStarveAGoroutineThatASocketWakes() throws Exception {
    Pair pair = pair();
    var flag = new AtomicBoolean();
    blocked(() -> flag.set(pair.far().read(new byte[1]) == 1));
    var looping = new CountDownLatch(setup.procs());
    go(
        () -> {
          looping.await();
          pair.near().write(new byte[1]);
        });
    together(
        setup.procs(),
        () -> {
          for (looping.countDown(); !flag.get(); ) {
            Thread.yield();
          }
        });
    assertThat(flag).isTrue();
  }

  @Test
  void goroutinesStartFromHandlersTimersAndThreadsAtOnceWhileLogging() throws Exception {
    var log = new ByteArrayOutputStream();
    var handler = new StreamHandler(log, new SimpleFormatter());
    var done = new CountDownLatch(4 * 200);
    Runnable spawn =
        () ->
            go(
                () -> {
                  handler.publish(new LogRecord(Level.INFO, "up"));
                  done.countDown();
                });
    Listener listener = listen();
    start(
        Server.builder()
            .onRequest(
                conn -> {
                  conn.write(conn.readExactly(1));
                  spawn.run();
                }),
        listener);
    Conn client = dial(listener);
    Thread.ofPlatform().start(() -> IntStream.range(0, 200).forEach(unused -> spawn.run()));
    for (int round = 0; round < 200; round++) {
      own(Context.background().withTimeout(Duration.ofNanos(round * 5_000L))).onCancel(spawn);
      spawn.run();
      client.write(new byte[1]);
      client.skip(1);
    }
    done.await();
    handler.flush();
    assertThat(log.toString(UTF_8).lines().filter(line -> line.endsWith(": up"))).hasSize(800);
  }

  @Test
  void messagesRacingTimedReadsAreNeverLeftUnread() throws Exception {
    together(
        8,
        () -> {
          Pair pair = pair();
          go(() -> pair.far().inputStream().transferTo(pair.far().outputStream()));
          for (int round = 0; round < 400; round++) {
            pair.near().write(new byte[] {(byte) round});
            long nanos = 1000L << ThreadLocalRandom.current().nextInt(10);
            pair.near().setReadDeadline(Instant.now().plusNanos(nanos));
            var unused = catchThrowable(() -> pair.near().peek(1));
            pair.near().setReadDeadline(null);
            assertThat(pair.near().readExactly(1)[0]).isEqualTo((byte) round);
          }
          pair.near().closeWrite();
        });
  }
}
