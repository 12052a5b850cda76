package dev.heddle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.heddle.Task;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What a connection does with bytes, on every back end and transport. */
@ParameterizedClass(name = "{0}")
@MethodSource("everyTransport")
final class ConnTest extends NetFixture {
  @Test
  void aMegabyteInRandomPiecesArrivesWholeBeforeTheEnd() throws Exception {
    Pair pair = pair();
    byte[] sent = random(MEGABYTE);
    go(
        () -> {
          var sizes = new Random(1);
          for (int at = 0, size; at < sent.length; at += size) {
            size = Math.min(1 << sizes.nextInt(17), sent.length - at);
            pair.near().write(sent, at, size);
          }
          pair.near().close();
        });
    var received = new ByteArrayOutputStream();
    var choice = new Random(2);
    for (Conn conn = pair.far(); received.size() < sent.length; ) {
      int size =
          Math.min(1 + choice.nextInt(1 << choice.nextInt(17)), sent.length - received.size());
      var piece = new byte[size];
      switch (choice.nextInt(4)) {
        case 0 -> received.write(piece, 0, conn.read(piece));
        case 1 -> received.write(conn.readExactly(size));
        case 2 -> {
          ByteBuffer direct = ByteBuffer.allocateDirect(size);
          int count = conn.read(direct);
          direct.get(0, piece, 0, count);
          received.write(piece, 0, count);
        }
        default -> {
          conn.peek(size).get(piece);
          conn.skip(size);
          received.write(piece);
        }
      }
    }
    assertSame(received.toByteArray(), sent);
    assertThat(pair.far().read(new byte[1])).isEqualTo(-1);
    assertThat(pair.far().read(new byte[8192])).isEqualTo(-1);
  }

  @Test
  void aCounterAlternatesBetweenAGoroutineAndAPlatformThread() throws Exception {
    Pair pair = pair();
    var last = new CompletableFuture<Integer>();
    Thread.ofPlatform().start(() -> last.completeAsync(() -> bounce(pair.far()), Runnable::run));
    pair.near().write(new byte[4]);
    assertThat(bounce(pair.near())).isEqualTo(1001);
    assertThat(last.get()).isEqualTo(1000);
  }

  private static int bounce(Conn conn) {
    try {
      int value;
      do {
        value = ByteBuffer.wrap(conn.readExactly(4)).getInt();
        conn.write(ByteBuffer.allocate(4).putInt(0, value + 1));
      } while (value < 1000);
      return value;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  @Test
  void aRequestThatEndsAtOnceIsSeenWholeAndGetsItsLargeReply() throws Exception {
    assumeFalse(isConscrypt(), "it cannot write once it has read the end");
    byte[] reply = random(2 * MEGABYTE);
    for (int size : new int[] {1, 1, 1, 1, MEGABYTE}) {
      Pair pair = pair();
      byte[] request = random(size);
      go(
          () -> {
            assertSame(readAll(pair.far()), request);
            pair.far().write(reply);
            pair.far().close();
          });
      pair.near().write(request);
      pair.near().closeWrite();
      assertSame(readAll(pair.near()), reply);
    }
  }

  @Test
  void anEndThatWasReportedTogetherWithTheDataIsStillRead() throws Exception {
    Pair pair = pair();
    pair.far().setReadDeadline(inMillis(2));
    assertThatThrownBy(() -> pair.far().peek(1)).isInstanceOf(SocketTimeoutException.class);
    pair.far().setReadDeadline(null);
    pair.near().write(bytes("first\n"));
    assertThat(readLine(pair.far())).isEqualTo("first");
    pair.near().write(bytes("last"));
    pair.near().closeWrite();
    Thread.sleep(20);
    assertThat(readAll(pair.far())).isEqualTo(bytes("last"));
  }

  @Test
  void afterCloseWriteWritesFailAndReadsGoOn() throws Exception {
    assumeFalse(isConscrypt(), "it cannot write once it has read the end");
    Pair pair = pair();
    pair.near().setWriteDeadline(PAST);
    pair.near().closeWrite();
    pair.near().closeWrite();
    pair.near().setWriteDeadline(null);
    assertThat(pair.far().read(new byte[1])).isEqualTo(-1);
    assertThatThrownBy(() -> pair.near().write(new byte[1]))
        .isExactlyInstanceOf(SocketException.class)
        .hasMessageStartingWith("write " + pair.near());
    assertThatThrownBy(() -> pair.near().offer(new byte[1], 1)).isInstanceOf(SocketException.class);
    assertWorks(pair.far(), pair.near());
  }

  @Test
  void aShortStreamLeavesItsBytesToBeRead() throws Exception {
    Pair pair = pair();
    pair.near().write(bytes("abc"));
    pair.near().closeWrite();
    Conn conn = pair.far();
    assertThatThrownBy(() -> conn.readExactly(4)).isInstanceOf(EOFException.class);
    assertThatThrownBy(() -> conn.peek(4)).isInstanceOf(EOFException.class);
    assertThatThrownBy(() -> conn.skip(4)).isInstanceOf(EOFException.class);
    assertThatThrownBy(() -> conn.readUntil((byte) 0, 9)).isInstanceOf(EOFException.class);
    assertThat(conn.buffered()).isEqualTo(3);
    assertThat(conn.inputStream().read()).isEqualTo('a');
    assertThat(conn.readExactly(2)).isEqualTo(bytes("bc"));
  }

  @Test
  void framesPastALimitAreRefusedAndNothingIsConsumed() throws Exception {
    Pair pair = pair();
    Conn conn = pair.far();
    conn.setMaxBuffered(8);
    pair.near().write(bytes("0123456789;"));
    assertThatThrownBy(() -> conn.readExactly(9))
        .isInstanceOf(ProtocolException.class)
        .hasMessageContainingAll("9 bytes", "maxBuffered, 8");
    assertThatThrownBy(() -> conn.readUntil((byte) ';', 100)).isInstanceOf(ProtocolException.class);
    assertThat(conn.buffered()).isEqualTo(8);
    conn.setMaxBuffered(100);
    assertThatThrownBy(() -> conn.readUntil((byte) ';', 10)).isInstanceOf(ProtocolException.class);
    assertThat(conn.readUntil((byte) ';', 11)).isEqualTo(bytes("0123456789;"));
  }

  @Test
  void aViewIsReadOnlyAndIsEmptiedByTheNextRead() throws Exception {
    Pair pair = pair();
    pair.near().write(bytes("secret"));
    ByteBuffer view = pair.far().peek(3);
    assertThat(view.isReadOnly()).isTrue();
    assertThat(view.capacity()).isEqualTo(3);
    assertThat(view.get(2)).isEqualTo((byte) 'c');
    assertThatThrownBy(() -> pair.far().read(view)).isInstanceOf(IllegalArgumentException.class);
    assertThat(pair.far().readExactly(6)).isEqualTo(bytes("secret"));
    assertThat(view.limit()).isZero();
  }

  @Test
  void concurrentWritesOfEveryKindNeverInterleave() throws Exception {
    Pair pair = pair();
    int size = 150_000;
    var next = new AtomicInteger();
    go(
        () ->
            together(
                24,
                () -> {
                  var frame = new byte[size];
                  int mark = next.getAndIncrement();
                  Arrays.fill(frame, (byte) mark);
                  switch (mark % 3) {
                    case 0 -> pair.near().write(frame);
                    case 1 -> assertThat(pair.near().offer(frame, 24 * size)).isTrue();
                    default ->
                        pair.near()
                            .write(
                                ByteBuffer.wrap(frame, 0, 9), ByteBuffer.wrap(frame, 9, size - 9));
                  }
                }));
    var marks = new ArrayList<Byte>();
    while (marks.size() < 24) {
      byte[] frame = pair.far().readExactly(size);
      assertThat(Arrays.mismatch(frame, 0, size - 1, frame, 1, size)).isEqualTo(-1);
      marks.add(frame[0]);
    }
    assertThat(marks).doesNotHaveDuplicates();
  }

  @Test
  void aGatheringWriteSendsPartsOfAnySizeInOrder() throws Exception {
    Pair pair = pair();
    var parts = new byte[200][];
    var whole = new ByteArrayOutputStream();
    var sizes = new Random(3);
    for (int index = 0; index < parts.length; index++) {
      parts[index] = random(sizes.nextInt(1 << sizes.nextInt(18)));
      whole.write(parts[index]);
    }
    go(() -> pair.near().write(parts));
    assertSame(pair.far().readExactly(whole.size()), whole.toByteArray());
  }

  @Test
  void aFileIsSentWholeOrInPart() throws Exception {
    Pair pair = pair();
    byte[] content = random(MEGABYTE + 7);
    Path file = Files.write(folder.resolve("content"), content);
    FileSystem archive =
        own(FileSystems.newFileSystem(folder.resolve("a.zip"), Map.of("create", true)));
    Path zipped = Files.writeString(archive.getPath("entry"), "zipped\n");
    assertThatThrownBy(() -> pair.near().sendFile(folder.resolve("absent")))
        .isInstanceOf(NoSuchFileException.class);
    go(
        () -> {
          assertThat(pair.near().sendFile(file)).isEqualTo(content.length);
          assertThat(pair.near().sendFile(file, 5, 10)).isEqualTo(10);
          assertThat(pair.near().sendFile(file, MEGABYTE, 100)).isEqualTo(7);
          assertThat(pair.near().sendFile(file, 2L * MEGABYTE, 1)).isZero();
          assertThat(pair.near().sendFile(zipped)).isEqualTo(7);
        });
    assertSame(pair.far().readExactly(content.length), content);
    assertSame(pair.far().readExactly(10), Arrays.copyOfRange(content, 5, 15));
    assertSame(pair.far().readExactly(7), Arrays.copyOfRange(content, MEGABYTE, MEGABYTE + 7));
    assertThat(readLine(pair.far())).isEqualTo("zipped");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aFileWhoseStatedSizeIsWrongIsSentWhole() throws Exception {
    Pair pair = pair();
    for (String name : List.of("/proc/self/cmdline", "/sys/devices/system/cpu/possible")) {
      byte[] content = Files.readAllBytes(Path.of(name));
      assertThat(pair.near().sendFile(Path.of(name))).isEqualTo(content.length);
      assertSame(pair.far().readExactly(content.length), content);
    }
  }

  @Test
  void anUnreadableFileIsNamedAndLeavesTheConnectionWhole() throws Exception {
    Pair pair = pair();
    assertThatThrownBy(() -> pair.near().sendFile(folder)).hasMessageContaining(folder.toString());
    pair.far().closeWrite();
    assertThat(pair.near().read(new byte[1])).isEqualTo(-1);
  }

  @Test
  void closeReleasesAReaderAndEveryWriter() throws Exception {
    Conn conn = pair().near();
    var parked = new ArrayList<Thread>();
    for (int index = 0; index < 2; index++) {
      parked.add(blocked(() -> assertClosed(() -> conn.read(new byte[1]))));
      parked.add(blocked(() -> assertClosed(() -> conn.write(new byte[4 * MEGABYTE]))));
    }
    conn.close();
    for (Thread goroutine : parked) {
      goroutine.join();
    }
    assertThat(conn.isOpen()).isFalse();
    assertClosed(() -> conn.read(new byte[0]));
    assertClosed(() -> conn.offer(new byte[1], 1));
    assertClosed(conn::closeWrite);
    assertClosed(() -> conn.getOption(StandardSocketOptions.SO_SNDBUF));
    assertThat(conn.localAddress()).isNotNull();
    assertThat(conn.remoteAddress()).isNotNull();
  }

  private static void assertClosed(Task operation) {
    assertThatThrownBy(operation::run).isInstanceOf(ClosedChannelException.class);
  }

  @Test
  void anInterruptClosesTheConnectionAndKeepsItsFlag() throws Exception {
    Pair pair = pair();
    Thread reader =
        blocked(
            () -> {
              assertThatThrownBy(() -> pair.far().peek(1))
                  .isInstanceOf(ClosedByInterruptException.class);
              assertThat(Thread.interrupted()).isTrue();
            });
    reader.interrupt();
    reader.join();
    assertThat(pair.far().isOpen()).isFalse();
    assertThat(pair.near().read(new byte[1])).isEqualTo(-1);
  }

  @Test
  void anAbortNeverLooksLikeAnOrderlyEnd() throws Exception {
    assumeTrue(setup.transport() != Transport.UNIX, "a Unix socket has no reset");
    Pair pair = pair();
    pair.near().abort();
    for (int attempt = 0; attempt < 2; attempt++) {
      assertThatThrownBy(() -> pair.far().read(new byte[1]))
          .isInstanceOf(SocketException.class)
          .hasMessageContainingAll("read " + pair.far(), "reset");
    }
  }

  @Test
  void aResetThatTheWriterMeetsFirstIsNoOrderlyEndForTheReader() throws Exception {
    assumeTrue(setup.transport() == Transport.TCP, "only TCP relies on the reset alone");
    for (int round = 0; round < 100; round++) {
      Pair pair = pair();
      Thread writer =
          go(
              () -> {
                while (catchThrowable(() -> pair.far().write(new byte[64])) == null) {
                  Thread.yield();
                }
              });
      go(pair.near()::abort);
      if (round % 2 == 0) {
        writer.join();
      }
      assertThatThrownBy(() -> readAll(pair.far())).isInstanceOf(SocketException.class);
    }
  }

  @Test
  void closingWithInputUnreadOrStillToComeLosesNoOutput() throws Exception {
    assumeTrue(
        setup.transport() != Transport.UNIX, "a Unix socket's output is with its peer already");
    for (int size : new int[] {10, 200_000}) {
      Pair pair = pair();
      pair.far().setOption(StandardSocketOptions.SO_SNDBUF, size * 100);
      byte[] reply = random(size);
      pair.near().write(bytes("never read"));
      pair.far().write(reply);
      pair.far().close();
      Thread.sleep(5);
      pair.near().write(bytes("nor this"));
      assertSame(readAll(pair.near()), reply);
    }
  }

  @Test
  void sevenHundredConcurrentCallsLeaveItWorking() throws Exception {
    Pair pair = pair();
    Conn conn = pair.near();
    go(() -> pair.far().inputStream().transferTo(pair.far().outputStream()));
    var turn = new AtomicInteger();
    together(
        700,
        () -> {
          try {
            switch (turn.getAndIncrement() % 7) {
              case 0 -> conn.read(new byte[1024]);
              case 1 -> conn.write(new byte[1024]);
              case 2 -> conn.setDeadline(inMillis(10));
              case 3 -> conn.setReadDeadline(inMillis(10));
              case 4 -> conn.setWriteDeadline(inMillis(10));
              case 5 -> assertThat(conn.localAddress()).isNotNull();
              default -> assertThat(conn.remoteAddress()).isNotNull();
            }
          } catch (SocketTimeoutException expected) {
            // Any of the deadlines may end a call.
          }
        });
    conn.setDeadline(null);
    conn.write(bytes("\1"));
    assertThat(conn.readUntil((byte) 1, MEGABYTE)).endsWith(1);
    conn.closeWrite();
  }

  @Test
  void aStackOverflowInAnOperationLeavesNoLaneHeld() throws Exception {
    Pair pair = pair();
    pair.near().write(bytes("kept\n"));
    pair.far().peek(5);
    pair.far().skip(0);
    var overflows = new AtomicInteger();
    together(1, () -> descend(pair.far(), overflows));
    assertThat(overflows).hasPositiveValue();
    assertThat(readLine(pair.far())).isEqualTo("kept");
  }

  /** Tries the operation at each depth on the way back from an overflow, until it fits. */
  @SuppressWarnings("InfiniteRecursion")
  private static void descend(Conn conn, AtomicInteger overflows) throws IOException {
    try {
      descend(conn, overflows);
    } catch (StackOverflowError overflow) {
      overflows.incrementAndGet();
      conn.peek(1);
    }
  }
}
