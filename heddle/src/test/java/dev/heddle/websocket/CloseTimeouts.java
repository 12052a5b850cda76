package dev.heddle.websocket;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.testing.Await;
import dev.heddle.testing.Background;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.function.ThrowingConsumer;

/**
 * The cases that wait out the close handshake's five seconds, to be run beside other long waits.
 */
public final class CloseTimeouts extends Fixture {
  private CloseTimeouts() {}

  /** Starts them all. */
  public static List<DynamicTest> start() {
    return List.of(
        test(
            "a close that is never answered", CloseTimeouts::aCloseThatIsNeverAnsweredEndsByItself),
        test(
            "a close behind a blocked send",
            CloseTimeouts::aCloseReleasesASendThatThePeerNeverTakes),
        test("a message never received", CloseTimeouts::aClientEndsThoughAMessageIsNeverReceived));
  }

  private static DynamicTest test(String name, ThrowingConsumer<CloseTimeouts> body) {
    return Background.test(
        name,
        () -> {
          var fixture = new CloseTimeouts();
          try {
            body.accept(fixture);
          } finally {
            fixture.closeAll();
          }
        });
  }

  private void aCloseThatIsNeverAnsweredEndsByItself() throws Exception {
    start(echo());
    Peer peer = connect();
    opened.take().close();
    peer.expectClose(1000);
    peer.expectEnd();
    assertThat(closes.take().cause()).isInstanceOf(SocketTimeoutException.class);
  }

  private void aCloseReleasesASendThatThePeerNeverTakes() throws Exception {
    start(echo().onText((socket, text) -> socket.send(new byte[32 << 20])));
    connect().send(Peer.TEXT, "").conn.peek(1);
    opened.take().close();
    assertThat(closes.take().cause()).isInstanceOf(SocketTimeoutException.class);
  }

  private void aClientEndsThoughAMessageIsNeverReceived() throws Exception {
    Dialled dialled = dial(WebSocketClient.builder(), UnaryOperator.identity());
    dialled.peer().send(Peer.TEXT, "unwanted");
    var group = new Group();
    group.add(dialled.socket());
    dialled.socket().close();
    dialled.peer().expectClose(1000);
    dialled.peer().expectEnd();
    Await.until("the socket has ended", group::isEmpty);
  }
}
