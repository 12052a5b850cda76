package dev.heddle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.heddle.testing.Await;
import java.io.IOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{0}")
@MethodSource("withAndWithoutTls")
final class OfferTest extends NetFixture {
  private static final int FRAME = 1000;

  /** Offers numbered frames from one reused array until the queue is full, and counts them. */
  static int fill(Conn conn, int limit) throws Exception {
    var frame = new byte[FRAME];
    int accepted = 0;
    for (int refusals = 0; refusals < 3; ) {
      ByteBuffer.wrap(frame).putInt(0, accepted).putInt(FRAME - 4, accepted);
      if (conn.offer(frame, limit)) {
        accepted++;
      } else {
        refusals++;
        Thread.sleep(2);
      }
    }
    return accepted;
  }

  private static void assertFrames(Conn conn, int count) throws IOException {
    for (int index = 0; index < count; index++) {
      ByteBuffer frame = ByteBuffer.wrap(conn.readExactly(FRAME));
      assertThat(List.of(frame.getInt(0), frame.getInt(FRAME - 4))).containsOnly(index);
    }
  }

  @Test
  void framesArriveWholeInOrderAndAheadOfALaterWrite() throws Exception {
    Pair pair = pair();
    assertThat(pair.near().offer(new byte[11], 10)).isFalse();
    int count = fill(pair.near(), 100_000);
    assertThat(count * FRAME).isBetween(100_000, MEGABYTE);
    assertThat(pair.near().queuedBytes()).isBetween(0, 100_000);
    go(() -> pair.near().write(bytes("after\n")));
    assertFrames(pair.far(), count);
    assertThat(readLine(pair.far())).isEqualTo("after");
    assertThat(pair.near().queuedBytes()).isZero();
    assertFrames(pair.far(), fill(pair.near(), FRAME));
  }

  @Test
  void whatWasOfferedIsSentBeforeEitherKindOfEnd() throws Exception {
    for (boolean whole : new boolean[] {true, false}) {
      Pair pair = pair();
      int count = fill(pair.near(), MEGABYTE);
      if (whole) {
        pair.near().close();
        assertThatThrownBy(() -> pair.near().write(new byte[1]))
            .isInstanceOf(ClosedChannelException.class);
      } else {
        go(pair.near()::closeWrite);
      }
      assertFrames(pair.far(), count);
      assertThat(pair.far().read(new byte[1])).isEqualTo(-1);
    }
  }

  @Test
  void theQueuePausesAtTheWriteDeadlineAndResumesWhenItMoves() throws Exception {
    Pair pair = pair();
    int count = fill(pair.near(), MEGABYTE);
    pair.near().setWriteDeadline(inMillis(5));
    var late =
        catchThrowableOfType(SocketTimeoutException.class, () -> pair.near().write(new byte[1]));
    assertThat(late.bytesTransferred).isZero();
    assertThatThrownBy(() -> pair.near().offer(new byte[1], MEGABYTE))
        .isInstanceOf(SocketTimeoutException.class);
    Thread.sleep(5);
    pair.near().setWriteDeadline(null);
    assertFrames(pair.far(), count);
  }

  @Test
  void aQueueThatCannotBeSentClosesTheConnection() throws Exception {
    Pair pair = pair();
    fill(pair.near(), MEGABYTE);
    pair.far().abort();
    Await.until("it is closed", () -> !pair.near().isOpen());
    assertThat(((SocketConn) pair.near()).closeCause()).isInstanceOf(SocketException.class);
  }
}
