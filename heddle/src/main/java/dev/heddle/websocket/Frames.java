package dev.heddle.websocket;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.security.SecureRandom;

/** The layout of a frame, and how to write one. */
final class Frames {
  static final int CONTINUATION = 0;
  static final int TEXT = 1;
  static final int BINARY = 2;
  static final int CLOSE = 8;
  static final int PING = 9;
  static final int PONG = 10;

  // The bits of the first byte, and of the second.
  static final int FINAL = 0x80;
  static final int RESERVED = 0x70;
  static final int OPCODE = 0x0f;
  static final int MASKED = 0x80;
  static final int LENGTH = 0x7f;

  // Lengths that stand for a length in the next two bytes, or in the next eight.
  static final int SHORT_FOLLOWS = 126;
  static final int LONG_FOLLOWS = 127;

  static final int LARGEST_CONTROL = 125;
  static final int LONGEST_REASON = LARGEST_CONTROL - Short.BYTES;

  private static final int LONGEST_HEADER = 14;
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  /** Made on first use, which a server never comes to. */
  static final class Entropy {
    static final SecureRandom SOURCE = new SecureRandom();

    private Entropy() {}
  }

  private Frames() {}

  /** The number of bytes after the second that hold a length of {@code length}. */
  static int lengthBytes(long length) {
    return length < SHORT_FOLLOWS ? 0 : length <= Character.MAX_VALUE ? Short.BYTES : Long.BYTES;
  }

  /** A whole frame. A client's is {@code masked}. */
  static byte[] encode(int opcode, byte[] payload, boolean masked) {
    if (payload.length > Integer.MAX_VALUE - 2 * LONGEST_HEADER) {
      throw new IllegalArgumentException("a message of " + payload.length + " bytes is too large");
    }
    int start = 2 + lengthBytes(payload.length) + (masked ? Integer.BYTES : 0);
    var frame = new byte[start + payload.length];
    putHeader(frame, opcode, payload.length);
    System.arraycopy(payload, 0, frame, start, payload.length);
    if (masked) {
      int key = Entropy.SOURCE.nextInt();
      frame[1] |= (byte) MASKED;
      ByteBuffer.wrap(frame).putInt(start - Integer.BYTES, key);
      mask(frame, start, frame.length, key);
    }
    return frame;
  }

  /** What precedes a payload of {@code length} in a frame that is not masked. */
  static byte[] header(int opcode, int length) {
    var header = new byte[2 + lengthBytes(length)];
    putHeader(header, opcode, length);
    return header;
  }

  private static void putHeader(byte[] frame, int opcode, int length) {
    int count = lengthBytes(length);
    frame[0] = (byte) (FINAL | opcode);
    frame[1] = (byte) (count == 0 ? length : count == Short.BYTES ? SHORT_FOLLOWS : LONG_FOLLOWS);
    for (int index = 0; index < count; index++) {
      frame[1 + count - index] = (byte) ((long) length >>> (Byte.SIZE * index));
    }
  }

  /** The payload of a close frame. */
  static byte[] closePayload(int code, String reason) {
    if (code == CloseStatus.NO_CODE) {
      return new byte[0];
    }
    byte[] text = reason.getBytes(StandardCharsets.UTF_8);
    if (text.length > LONGEST_REASON) {
      throw new IllegalArgumentException(
          "the reason has " + text.length + " bytes, and may have " + LONGEST_REASON);
    }
    return ByteBuffer.allocate(Short.BYTES + text.length).putShort((short) code).put(text).array();
  }

  /** Masks or unmasks the payload that lies from {@code start} and before {@code end}. */
  static void mask(byte[] bytes, int start, int end, int key) {
    long wide = (long) key << Integer.SIZE | Integer.toUnsignedLong(key);
    int at = start;
    for (; at <= end - Long.BYTES; at += Long.BYTES) {
      LONGS.set(bytes, at, (long) LONGS.get(bytes, at) ^ wide);
    }
    for (; at < end; at++) {
      wide = Long.rotateLeft(wide, Byte.SIZE);
      bytes[at] ^= (byte) wide;
    }
  }
}
