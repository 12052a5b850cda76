package dev.heddle.websocket;

import static dev.heddle.websocket.Peer.BINARY;
import static dev.heddle.websocket.Peer.BINARY_BEGINS;
import static dev.heddle.websocket.Peer.CLOSE;
import static dev.heddle.websocket.Peer.LAST;
import static dev.heddle.websocket.Peer.MORE;
import static dev.heddle.websocket.Peer.PING;
import static dev.heddle.websocket.Peer.PONG;
import static dev.heddle.websocket.Peer.TEXT;
import static dev.heddle.websocket.Peer.TEXT_BEGINS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.heddle.Go;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The frames of RFC 6455, against an echoing server and then an echoing client. */
@ParameterizedClass(name = "the {0}")
@ValueSource(strings = {"server", "client"})
final class FramingTest extends Fixture {
  private static final int LIMIT = 200_000;
  private static final byte[] NONE = {};

  @Parameter String subject;

  private Peer peer() throws Exception {
    if (subject.equals("server")) {
      if (server == null) {
        start(echo().maxMessageBytes(LIMIT));
      }
      return connect();
    }
    Dialled dialled =
        dial(WebSocketClient.builder().maxMessageBytes(LIMIT), UnaryOperator.identity());
    Go.go(() -> echoAll(dialled.socket()));
    return dialled.peer();
  }

  private void echoAll(ClientSocket socket) throws InterruptedException {
    try {
      for (Message message; (message = socket.receive()) != null; ) {
        if (message.isText()) {
          socket.send(message.text());
        } else {
          socket.send(message.bytes());
        }
      }
    } catch (IOException ended) {
      // The status says why.
    }
    closes.add(socket.awaitClose());
  }

  private static byte[] hex(String digits) {
    return HexFormat.of().parseHex(digits.replace(" ", ""));
  }

  private void assertFails(Peer peer, int code) throws Exception {
    String reason = peer.expectClose(code);
    peer.expectEnd();
    CloseStatus status = closes.take();
    assertThat(status.code()).isEqualTo(code);
    assertThat(status.cause()).isInstanceOf(ProtocolException.class).hasMessage(reason);
    peer.close();
  }

  @Test
  void messagesAtEachEdgeOfTheThreeLengthsComeBackWhole() throws Exception {
    Peer peer = peer();
    for (int length : new int[] {0, 1, 7, 8, 9, 125, 126, 127, 65_535, 65_536, 65_537, LIMIT}) {
      peer.send(BINARY, random(length)).expect(BINARY, random(length));
      peer.send(TEXT, "*".repeat(length)).expect(TEXT, "*".repeat(length));
    }
  }

  @Test
  void framesMayComeAByteAtATimeOrManyAtOnce() throws Exception {
    Peer peer = peer();
    for (byte next : Peer.join(peer.frame(BINARY_BEGINS, random(130)), peer.frame(LAST, NONE))) {
      peer.conn.write(new byte[] {next});
    }
    peer.expect(BINARY, random(130));
    var frames = new byte[300][];
    Arrays.setAll(frames, length -> peer.frame(BINARY, random(length)));
    peer.conn.write(frames);
    for (int length = 0; length < frames.length; length++) {
      peer.expect(BINARY, random(length));
    }
  }

  @Test
  void eachPingIsAnsweredInOrderAndAStrayPongIsIgnored() throws Exception {
    Peer peer = peer();
    peer.send(PONG, "unasked").send(PING, NONE).send(PING, hex("00ff fe")).send(PING, random(125));
    peer.expect(PONG, NONE).expect(PONG, hex("00ff fe")).expect(PONG, random(125));
  }

  @Test
  void fragmentsAreJoinedAndAPingAmongThemIsAnsweredAtOnce() throws Exception {
    Peer peer = peer();
    peer.send(TEXT_BEGINS, "one ").send(PING, "now").expect(PONG, "now");
    peer.send(MORE, "").send(PONG, "").send(MORE, "two ").send(LAST, "three");
    peer.expect(TEXT, "one two three");
    peer.send(TEXT_BEGINS, "").send(MORE, "").send(LAST, "").expect(TEXT, "");
    byte[] whole = random(LIMIT);
    var frames = new byte[LIMIT][];
    Arrays.setAll(
        frames,
        at ->
            peer.frame(
                at == 0 ? BINARY_BEGINS : at == LIMIT - 1 ? LAST : MORE, new byte[] {whole[at]}));
    peer.conn.write(Peer.join(frames));
    peer.expect(BINARY, whole);
  }

  @Test
  void textMayBeSplitInsideAnyCharacter() throws Exception {
    Peer peer = peer();
    String text =
        "\0\u007f\u0080\u07ff\u0800\ud7ff\ue000\ufeff\ufffd\uffff\ud800\udc00\udbff\udfff";
    byte[] bytes = text.getBytes(UTF_8);
    peer.send(TEXT, bytes).expect(TEXT, bytes);
    for (int cut = 0; cut <= bytes.length; cut++) {
      peer.send(TEXT_BEGINS, Arrays.copyOf(bytes, cut));
      peer.send(LAST, Arrays.copyOfRange(bytes, cut, bytes.length)).expect(TEXT, bytes);
    }
  }

  @Test
  void textThatIsNotUtf8GetsItsCodeAsSoonAsThatIsCertain() throws Exception {
    List<String> wrong =
        List.of(
            "80",
            "bf",
            "c0af",
            "c1bf",
            "e080af",
            "f08080af",
            "eda080",
            "edbfbf",
            "eda080edb080",
            "f4908080",
            "f888808080",
            "fe",
            "ff",
            "c328",
            "e28228");
    for (String digits : wrong) {
      assertFails(peer().send(TEXT, hex("6f6b" + digits + "6f6b")), 1007);
      assertFails(peer().send(TEXT_BEGINS, "ok").send(MORE, hex(digits + "6f6b")), 1007);
    }
    for (String unfinished : List.of("c3", "e282", "f09f98")) {
      assertFails(peer().send(TEXT, hex(unfinished)), 1007);
      assertFails(peer().send(TEXT_BEGINS, hex(unfinished)).send(LAST, NONE), 1007);
    }
  }

  @Test
  void reservedBitsAndOpcodesAreProtocolErrorsAndNothingLaterIsHandled() throws Exception {
    int[] firsts = {
      0x91, 0xa1, 0xc1, 0xf2, 0xc9, 0x98, 0x83, 0x84, 0x85, 0x86, 0x87, 0x8b, 0x8c, 0x8d, 0x8e, 0x8f
    };
    for (int first : firsts) {
      Peer peer = peer();
      peer.send(TEXT, "before").expect(TEXT, "before");
      peer.conn.write(peer.frame(first, NONE), peer.frame(PING, NONE), peer.frame(TEXT, NONE));
      assertFails(peer, 1002);
    }
  }

  @Test
  void misplacedFragmentsAndOddControlFramesAreProtocolErrors() throws Exception {
    assertFails(peer().send(LAST, "continues nothing"), 1002);
    assertFails(peer().send(MORE, "continues nothing"), 1002);
    assertFails(peer().send(TEXT_BEGINS, "one").send(TEXT, "inside"), 1002);
    assertFails(peer().send(BINARY_BEGINS, "one").send(BINARY_BEGINS, "inside"), 1002);
    for (int control : new int[] {PING, PONG, CLOSE}) {
      assertFails(peer().send(control & ~LAST, NONE), 1002);
      assertFails(peer().send(control, Peer.closing(1000, new byte[124])), 1002);
    }
    Peer wronglyMasked = peer();
    wronglyMasked.conn.write(Peer.frame(TEXT, NONE, subject.equals("client")));
    assertFails(wronglyMasked, 1002);
  }

  private Peer claiming(String length) throws Exception {
    Peer peer = peer();
    byte[] header = hex("82" + length);
    header[1] |= (byte) (subject.equals("server") ? 0x80 : 0);
    peer.conn.write(header);
    return peer;
  }

  @Test
  void aLengthIsJudgedBeforeItsPayloadComes() throws Exception {
    assertFails(claiming("7e 007d"), 1002);
    assertFails(claiming("7f 0000 0000 0000 ffff"), 1002);
    assertFails(claiming("7f 8000 0000 0000 0001"), 1002);
    assertFails(claiming("7f 7fff ffff ffff ffff"), 1009);
    assertFails(claiming("7f 0000 0001 0000 0001"), 1009);
    assertFails(claiming("7f" + HexFormat.of().toHexDigits(LIMIT + 1L)), 1009);
    assertFails(peer().send(BINARY_BEGINS, new byte[LIMIT]).send(LAST, new byte[1]), 1009);
  }

  @Test
  void endlessEmptyFragmentsAreRefused() throws Exception {
    Peer peer = peer().send(TEXT_BEGINS, "");
    var frames = new byte[5 * LIMIT][];
    Arrays.fill(frames, peer.frame(MORE, NONE));
    byte[] flood = Peer.join(frames);
    Go.go(
        () -> {
          var unused = catchThrowable(() -> peer.conn.write(flood));
        });
    assertFails(peer, 1009);
  }

  @Test
  void aCloseIsAnsweredWithItsCodeAndNothingAfterItIsHandled() throws Exception {
    String longest = "é".repeat(61) + "!";
    for (int code :
        new int[] {1000, 1001, 1002, 1003, 1007, 1008, 1009, 1010, 1011, 1014, 3000, 4999}) {
      Peer peer = peer().send(TEXT_BEGINS, "unfinished");
      byte[] close = peer.frame(CLOSE, Peer.closing(code, longest.getBytes(UTF_8)));
      peer.conn.write(close, peer.frame(LAST, NONE), peer.frame(PING, NONE), close);
      peer.expectClose(code);
      peer.expectEnd();
      assertThat(closes.take()).isEqualTo(new CloseStatus(code, longest, null));
    }
    peer().send(CLOSE, NONE).expect(CLOSE, NONE).expectEnd();
    assertThat(closes.take()).isEqualTo(new CloseStatus(1005, "", null));
  }

  @Test
  void aMalformedCloseIsAnError() throws Exception {
    for (int code :
        new int[] {0, 999, 1004, 1005, 1006, 1015, 1016, 1100, 2000, 2999, 5000, 65_535}) {
      assertFails(peer().send(CLOSE, Peer.closing(code, NONE)), 1002);
    }
    assertFails(peer().send(CLOSE, new byte[1]), 1002);
    assertFails(peer().send(CLOSE, Peer.closing(1000, hex("eda080"))), 1007);
  }

  @Test
  void anEndWithNoCloseFrameIsALossEvenInsideAMessage() throws Exception {
    peer().close();
    peer().send(TEXT_BEGINS, "half").close();
    claiming("05").close();
    for (int count = 0; count < 3; count++) {
      CloseStatus status = closes.take();
      assertThat(status.code()).isEqualTo(1006);
      assertThat(status.cause()).isInstanceOf(EOFException.class);
    }
  }
}
