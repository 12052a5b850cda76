package dev.heddle.websocket;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** Checks text that arrives in pieces, with the JDK's strict decoder. */
final class Utf8 {
  private static final char REPLACEMENT = '\uFFFD';
  private static final int CHARS_AT_ONCE = 512;

  private final CharsetDecoder decoder = StandardCharsets.UTF_8.newDecoder();
  private final CharBuffer discarded = CharBuffer.allocate(CHARS_AT_ONCE);
  private int checked;

  /** The text, or null if {@code bytes} are not UTF-8. */
  static @Nullable String decode(byte[] bytes) {
    // The lenient decoder is several times faster, and leaves this mark wherever it was lenient.
    var text = new String(bytes, StandardCharsets.UTF_8);
    return text.indexOf(REPLACEMENT) < 0 || new Utf8().accepts(bytes, bytes.length, true)
        ? text
        : null;
  }

  /**
   * Whether the first {@code length} bytes are UTF-8, or unless they are {@code whole}, could begin
   * it. They start with those of the previous call.
   */
  boolean accepts(byte[] bytes, int length, boolean whole) {
    ByteBuffer input = ByteBuffer.wrap(bytes, checked, length - checked);
    CoderResult result;
    do {
      result = decoder.decode(input, discarded.clear(), whole);
    } while (result.isOverflow());
    checked = input.position();
    return !result.isError();
  }
}
