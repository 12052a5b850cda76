package dev.heddle.websocket;

import dev.heddle.net.Conn;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Reads one message, and the control frames among its fragments. A new one is made for each, so an
 * idle socket has none.
 *
 * <p>The frames stay in the connection's buffer until the message is whole. That way the server's
 * limit on what it buffers in all covers messages that peers leave unfinished.
 */
final class FrameReader {
  /** Takes each control frame as it comes. */
  @FunctionalInterface
  interface ControlHandler {
    void handle(int opcode, byte[] payload) throws IOException;
  }

  private static final byte[] NONE = {};

  private final Conn conn;
  private final boolean masked;
  private final Limits limits;
  private @Nullable ByteBuffer view;

  // The frame in hand: its first byte, and where in the connection's buffer its payload lies.
  private int first;
  private int start;
  private int end;

  // The message so far.
  private int type = Frames.CONTINUATION;
  private byte[] bytes = NONE;
  private int size;
  private @Nullable Utf8 utf8;

  /** A reader of frames that must all be {@code masked}, or none of them. */
  FrameReader(Conn conn, boolean masked, Limits limits) {
    this.conn = conn;
    this.masked = masked;
    this.limits = limits;
  }

  /** Waits for the message. Returns null after a close, or a control frame outside any message. */
  @Nullable Message read(ControlHandler controls) throws IOException {
    while (true) {
      readHeader();
      int opcode = first & Frames.OPCODE;
      if (opcode < Frames.CLOSE) {
        if (append(opcode)) {
          conn.skip(end);
          return message();
        }
      } else {
        var payload = new byte[end - start];
        copyPayload(payload, 0);
        if (type == Frames.CONTINUATION || opcode == Frames.CLOSE) {
          conn.skip(end);
          controls.handle(opcode, payload);
          return null;
        }
        controls.handle(opcode, payload);
      }
    }
  }

  /** Checks the next frame's header before any of its payload is waited for. */
  private void readHeader() throws IOException {
    int at = end;
    ByteBuffer input = peekAtLeast(at + 2);
    first = input.get(at);
    int second = input.get(at + 1);
    at += 2;
    long length = second & Frames.LENGTH;
    checkFlags(second);
    if (length >= Frames.SHORT_FOLLOWS) {
      int count = length == Frames.SHORT_FOLLOWS ? Short.BYTES : Long.BYTES;
      input = peekAtLeast(at + count);
      length = count == Short.BYTES ? input.getChar(at) : input.getLong(at);
      at += count;
      if (length < 0 || Frames.lengthBytes(length) != count) {
        throw malformed("a frame's length is not in its shortest form");
      }
    }
    if ((first & Frames.OPCODE) < Frames.CLOSE && length > limits.maxMessageBytes() - size) {
      throw new Violation(
          CloseStatus.TOO_BIG,
          "a message is past the limit of " + limits.maxMessageBytes() + " bytes");
    }
    start = at + (masked ? Integer.BYTES : 0);
    end = start + (int) length;
  }

  private void checkFlags(int second) throws Violation {
    int opcode = first & Frames.OPCODE;
    if ((first & Frames.RESERVED) != 0) {
      throw malformed("a frame has a reserved bit set");
    } else if (opcode > Frames.PONG || (opcode > Frames.BINARY && opcode < Frames.CLOSE)) {
      throw malformed("a frame has the reserved opcode " + opcode);
    } else if (((second & Frames.MASKED) != 0) != masked) {
      throw malformed(masked ? "a client's frame is not masked" : "a server's frame is masked");
    } else if (opcode >= Frames.CLOSE) {
      if ((first & Frames.FINAL) == 0 || (second & Frames.LENGTH) > Frames.LARGEST_CONTROL) {
        throw malformed("a control frame is fragmented or too long");
      }
    } else if (opcode == Frames.CONTINUATION && type == Frames.CONTINUATION) {
      throw malformed("a fragment continues no message");
    } else if (opcode != Frames.CONTINUATION && type != Frames.CONTINUATION) {
      throw malformed("a message begins inside another");
    }
  }

  /** Adds the frame in hand to the message, and returns whether it was the last. */
  private boolean append(int opcode) throws IOException {
    boolean last = (first & Frames.FINAL) != 0;
    int total = size + end - start;
    peekAtLeast(end); // A length that is only claimed must take no memory.
    if (total > bytes.length) {
      int doubled = Math.min(2 * bytes.length, limits.maxMessageBytes());
      bytes = Arrays.copyOf(bytes, last ? total : Math.max(total, doubled));
    }
    copyPayload(bytes, size);
    size = total;
    if (opcode != Frames.CONTINUATION) {
      type = opcode;
      utf8 = opcode == Frames.TEXT && !last ? new Utf8() : null;
    }
    if (utf8 != null && !last && !utf8.accepts(bytes, size, false)) {
      throw notText();
    }
    return last;
  }

  private Message message() throws Violation {
    byte[] whole = size == bytes.length ? bytes : Arrays.copyOf(bytes, size);
    return new Message(type == Frames.TEXT ? text(whole) : null, whole);
  }

  private void copyPayload(byte[] target, int offset) throws IOException {
    ByteBuffer input = peekAtLeast(end);
    input.get(start, target, offset, end - start);
    if (masked) {
      Frames.mask(target, offset, offset + end - start, input.getInt(start - Integer.BYTES));
    }
  }

  /** A view of the connection's buffer, once that holds {@code count} bytes. */
  private ByteBuffer peekAtLeast(int count) throws IOException {
    if (view == null || view.limit() < count) {
      if (count > limits.maxFramedBytes()) {
        throw new Violation(CloseStatus.TOO_BIG, "a message has too many frames");
      }
      view = conn.peek(Math.max(count, conn.buffered()));
    }
    return view;
  }

  /** What a close frame says. */
  static CloseStatus parseClose(byte[] payload) throws Violation {
    if (payload.length == 0) {
      return new CloseStatus(CloseStatus.NO_CODE, "", null);
    }
    if (payload.length == 1) {
      throw malformed("a close frame has half a code");
    }
    int code = ByteBuffer.wrap(payload).getChar();
    if (!CloseStatus.isSendable(code)) {
      throw malformed("a close frame has the reserved code " + code);
    }
    return new CloseStatus(
        code, text(Arrays.copyOfRange(payload, Short.BYTES, payload.length)), null);
  }

  private static String text(byte[] encoded) throws Violation {
    String text = Utf8.decode(encoded);
    if (text == null) {
      throw notText();
    }
    return text;
  }

  private static Violation notText() {
    return new Violation(CloseStatus.INVALID_TEXT, "text is not UTF-8");
  }

  private static Violation malformed(String fault) {
    return new Violation(CloseStatus.PROTOCOL_ERROR, fault);
  }
}
