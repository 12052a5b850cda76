package dev.heddle.websocket;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.net.Conn;
import java.io.EOFException;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** Feeds the two parsers damaged input. {@code -Dseed=N} tries other input. */
final class FuzzTest {
  private static final int ROUNDS = 20_000;
  private static final int LIMIT = 300;
  private static final String ENDED = "ended";

  private final Random random = new Random(Long.getLong("seed", 6455));

  /** A connection that gives {@code bytes}, of which some random part seems to have arrived. */
  private Conn giving(byte[] bytes) {
    ByteBuffer input = ByteBuffer.wrap(bytes);
    return (Conn)
        Proxy.newProxyInstance(
            Conn.class.getClassLoader(),
            new Class<?>[] {Conn.class},
            (proxy, method, arguments) ->
                switch (method.getName()) {
                  case "buffered" -> random.nextInt(input.remaining() + 1);
                  case "peek" -> ByteBuffer.wrap(take(input.duplicate(), (int) arguments[0]));
                  case "skip" -> take(input, (int) arguments[0]);
                  case "readUntil" -> takeLine(input, (int) arguments[1]);
                  default -> throw new UnsupportedOperationException(method.getName());
                });
  }

  private static byte[] take(ByteBuffer input, int count) throws EOFException {
    if (count > input.remaining()) {
      throw new EOFException();
    }
    var bytes = new byte[count];
    input.get(bytes);
    return bytes;
  }

  private static byte[] takeLine(ByteBuffer input, int limit) throws IOException {
    for (int count = 1; count <= limit; count++) {
      if (count > input.remaining() || input.get(input.position() + count - 1) == '\n') {
        return take(input, count);
      }
    }
    throw new ProtocolException();
  }

  private byte[] damage(byte[] whole) {
    byte[] bytes = whole.clone();
    for (int left = random.nextInt(4); left > 0 && bytes.length > 0; left--) {
      int at = random.nextInt(bytes.length);
      int to = random.nextInt(at, Math.min(at + 12, bytes.length) + 1);
      switch (random.nextInt(4)) {
        case 0 -> bytes[at] ^= (byte) (1 << random.nextInt(8));
        case 1 -> bytes[at] = (byte) "\r\n\t :%?\0~\u007f\u00fe\u00ff".charAt(random.nextInt(12));
        case 2 ->
            bytes =
                Peer.join(Arrays.copyOf(bytes, at), Arrays.copyOfRange(bytes, to, bytes.length));
        default ->
            bytes =
                Peer.join(Arrays.copyOf(bytes, to), Arrays.copyOfRange(bytes, at, bytes.length));
      }
    }
    return bytes;
  }

  private byte[] conversation(boolean masked) {
    var frames = new ArrayList<byte[]>();
    for (int messages = random.nextInt(1, 4); messages > 0; messages--) {
      byte[] text =
          "a\u00e9\u20ac\ud83d\ude00"
              .repeat(random.nextInt(random.nextBoolean() ? 3 : 33))
              .getBytes(UTF_8);
      int opcode = random.nextInt(1, 3);
      for (int at = 0, to = -1; to < text.length; at = to, opcode = 0) {
        to = random.nextBoolean() ? text.length : random.nextInt(at, text.length + 1);
        frames.add(
            Peer.frame(
                opcode | (to == text.length ? 0x80 : 0), Arrays.copyOfRange(text, at, to), masked));
        if (random.nextInt(4) == 0) {
          frames.add(Peer.frame(Peer.PING, Fixture.random(random.nextInt(4)), masked));
        }
      }
    }
    return Peer.join(frames.toArray(byte[][]::new));
  }

  @Test
  void theFrameReaderAgreesWithAPlainOne() throws Exception {
    var endings = new TreeSet<String>();
    for (int round = 0; round < ROUNDS; round++) {
      boolean masked = random.nextBoolean();
      byte[] input = damage(conversation(masked));
      List<String> events = read(giving(input), masked);
      List<String> expected = readPlainly(ByteBuffer.wrap(input), masked);
      // Bad text may be refused at any time before its message would have been given out.
      boolean early = expected.removeIf("bad text"::equals) && events.getLast().equals("1007");
      int compared = early ? events.size() - 1 : Math.max(events.size(), expected.size());
      assertThat(events.stream().limit(compared))
          .as(() -> HexFormat.of().formatHex(input))
          .isEqualTo(expected.stream().limit(compared).toList());
      endings.add(events.getLast());
    }
    assertThat(endings).containsExactly("1002", "1007", "1009", "close", ENDED);
  }

  private static String event(int opcode, byte[] payload) {
    return opcode == 8 ? "close" : opcode + ":" + HexFormat.of().formatHex(payload);
  }

  private static List<String> read(Conn conn, boolean masked) throws IOException {
    var events = new ArrayList<String>();
    try {
      while (!events.contains("close")) {
        Message message =
            new FrameReader(conn, masked, Limits.DEFAULT.withMaxMessageBytes(LIMIT))
                .read((opcode, payload) -> events.add(event(opcode, payload)));
        if (message != null) {
          events.add(
              message.isText()
                  ? event(1, message.text().getBytes(UTF_8))
                  : event(2, message.bytes()));
        }
      }
    } catch (Violation violation) {
      events.add(Integer.toString(violation.code));
    } catch (EOFException end) {
      events.add(ENDED);
    }
    return events;
  }

  /** The same events, by the most direct reading of the RFC. */
  private static List<String> readPlainly(ByteBuffer input, boolean masked) {
    var events = new ArrayList<String>();
    try {
      byte[] message = {};
      for (int type = 0; !events.contains("close"); ) {
        byte[] header = take(input, 2);
        boolean last = header[0] < 0;
        int opcode = header[0] & 0x7f;
        long length = header[1] & 0x7f;
        boolean data = opcode <= 2 && (opcode == 0) == (type != 0);
        boolean control = opcode >= 8 && opcode <= 10 && last && length < 126;
        if (!(data || control) || (header[1] < 0) != masked) {
          events.add("1002");
          break;
        }
        long least = length == 127 ? 65_536 : length == 126 ? 126 : 0;
        if (least > 0) {
          length =
              least == 126
                  ? ByteBuffer.wrap(take(input, 2)).getChar()
                  : ByteBuffer.wrap(take(input, 8)).getLong();
        }
        if (length < least || (data && length > LIMIT - message.length)) {
          events.add(length < least ? "1002" : "1009");
          break;
        }
        byte[] key = masked ? take(input, 4) : new byte[4];
        byte[] payload = take(input, (int) length);
        for (int index = 0; index < payload.length; index++) {
          payload[index] ^= key[index % 4];
        }
        if (control) {
          events.add(event(opcode, payload));
          continue;
        }
        type = opcode == 0 ? type : opcode;
        message = Peer.join(message, payload);
        if (type == 1 && !isText(message)) {
          events.add("bad text");
          if (last) {
            events.add("1007");
            break;
          }
        } else if (last) {
          events.removeIf("bad text"::equals);
          events.add(event(type, message));
          type = 0;
          message = new byte[0];
        }
      }
    } catch (EOFException end) {
      events.add(ENDED);
    }
    return events;
  }

  private static boolean isText(byte[] bytes) {
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)) != null;
    } catch (CharacterCodingException malformed) {
      return false;
    }
  }

  @Test
  void aRequestIsRefusedWithAStatusOrElseSurvivesBeingWrittenAgain() throws Exception {
    byte[] whole = Peer.UPGRADE.replace("GET /", "GET /a%20%C3%A9?b=%2f+&c").getBytes(UTF_8);
    var outcomes = new TreeSet<Integer>();
    for (int round = 0; round < ROUNDS; round++) {
      Conn conn = giving(damage(whole));
      try {
        HttpHead head =
            HttpHead.read(conn, random.nextInt(8) == 0 ? random.nextInt(1, LIMIT) : LIMIT);
        var request = new Request(head, conn);
        assertThat(request.path()).startsWith("/");
        assertThat(request.parameters("b")).doesNotContainNull();
        assertThat(head.fields())
            .allMatch(
                field ->
                    field
                        .getValue()
                        .chars()
                        .noneMatch(each -> each == '\r' || each == '\n' || each == 0));
        assertThat(HttpHead.read(giving(head.encode()), 2 * LIMIT)).isEqualTo(head);
        outcomes.add(101);
      } catch (Violation violation) {
        outcomes.add(violation.code);
      } catch (EOFException end) {
        outcomes.add(0);
      }
    }
    assertThat(outcomes).containsExactly(0, 101, 400, 414, 431, 505);
  }
}
