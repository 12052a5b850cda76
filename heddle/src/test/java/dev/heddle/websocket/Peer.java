package dev.heddle.websocket;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.net.Conn;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * The other end of a socket, which sends whatever a test wants. It shares no code with the product.
 */
final class Peer implements AutoCloseable {
  // First bytes: the final frame of each kind, and the fragments that are not final.
  static final int TEXT = 0x81;
  static final int BINARY = 0x82;
  static final int CLOSE = 0x88;
  static final int PING = 0x89;
  static final int PONG = 0x8a;
  static final int LAST = 0x80;
  static final int TEXT_BEGINS = 0x01;
  static final int BINARY_BEGINS = 0x02;
  static final int MORE = 0x00;

  /** The example of RFC 6455. */
  static final String UPGRADE =
      """
      GET / HTTP/1.1\r
      Host: here.test\r
      Upgrade: websocket\r
      Connection: Upgrade\r
      Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r
      Sec-WebSocket-Version: 13\r
      \r
      """;

  final Conn conn;
  private final boolean client;

  @SuppressWarnings("ArrayRecordComponent") // Frames are never compared whole.
  record Frame(int first, byte[] payload) {}

  Peer(Conn conn, boolean client) {
    this.conn = conn;
    this.client = client;
  }

  /** A client whose upgrade has been accepted. */
  static Peer connect(int port) throws IOException {
    var peer = new Peer(Conn.dial("127.0.0.1:" + port), true);
    peer.conn.write(UPGRADE.getBytes(ISO_8859_1));
    assertThat(peer.readHead()).startsWith("HTTP/1.1 101 ");
    return peer;
  }

  String readHead() throws IOException {
    var head = new StringBuilder();
    while (head.indexOf("\r\n\r\n") < 0) {
      head.append(new String(conn.readUntil((byte) '\n', 1 << 16), UTF_8));
    }
    return head.toString();
  }

  static byte[] frame(int first, byte[] payload, boolean masked) {
    ByteBuffer frame = ByteBuffer.allocate(payload.length + 14).put((byte) first);
    int flag = masked ? 0x80 : 0;
    if (payload.length < 126) {
      frame.put((byte) (flag | payload.length));
    } else if (payload.length < 65536) {
      frame.put((byte) (flag | 126)).putShort((short) payload.length);
    } else {
      frame.put((byte) (flag | 127)).putLong(payload.length);
    }
    byte[] key = masked ? new byte[] {0x37, (byte) 0xfa, 0x21, (byte) payload.length} : new byte[0];
    frame.put(key);
    for (int index = 0; index < payload.length; index++) {
      frame.put((byte) (payload[index] ^ (masked ? key[index % 4] : 0)));
    }
    return Arrays.copyOf(frame.array(), frame.position());
  }

  byte[] frame(int first, byte[] payload) {
    return frame(first, payload, client);
  }

  Peer send(int first, byte[] payload) throws IOException {
    conn.write(frame(first, payload));
    return this;
  }

  Peer send(int first, String text) throws IOException {
    return send(first, text.getBytes(UTF_8));
  }

  static byte[] closing(int code, byte[] reason) {
    return join(new byte[] {(byte) (code >> 8), (byte) code}, reason);
  }

  static byte[] join(byte[]... parts) {
    var all = new ByteArrayOutputStream();
    Arrays.stream(parts).forEach(all::writeBytes);
    return all.toByteArray();
  }

  Frame read() throws IOException {
    byte[] header = conn.readExactly(2);
    assertThat(header[1] < 0).as("masked").isEqualTo(!client);
    int length = header[1] & 0x7f;
    if (length == 126) {
      length = ByteBuffer.wrap(conn.readExactly(2)).getChar();
      assertThat(length).isGreaterThan(125);
    } else if (length == 127) {
      length = Math.toIntExact(ByteBuffer.wrap(conn.readExactly(8)).getLong());
      assertThat(length).isGreaterThan(65535);
    }
    byte[] key = client ? new byte[4] : conn.readExactly(4);
    byte[] payload = conn.readExactly(length);
    for (int index = 0; index < length; index++) {
      payload[index] ^= key[index % 4];
    }
    return new Frame(header[0] & 0xff, payload);
  }

  Peer expect(int first, byte[] payload) throws IOException {
    Frame frame = read();
    assertThat(frame.first()).as("the first byte").isEqualTo(first);
    assertThat(Arrays.mismatch(frame.payload(), payload)).as("the first difference").isEqualTo(-1);
    return this;
  }

  Peer expect(int first, String text) throws IOException {
    return expect(first, text.getBytes(UTF_8));
  }

  /** Reads a close frame, and returns its reason. */
  String expectClose(int code) throws IOException {
    Frame frame = read();
    assertThat(frame.first()).as("the first byte").isEqualTo(CLOSE);
    assertThat((int) ByteBuffer.wrap(frame.payload()).getChar()).as("the code").isEqualTo(code);
    return new String(frame.payload(), 2, frame.payload().length - 2, UTF_8);
  }

  /** Asserts that no byte follows. Input that met the closed connection makes its end a reset. */
  void expectEnd() {
    int next;
    try {
      next = conn.inputStream().read();
    } catch (IOException reset) {
      next = -1;
    }
    assertThat(next).as("the byte after the end").isEqualTo(-1);
  }

  @Override
  public void close() {
    conn.close();
  }
}
