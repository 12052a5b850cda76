package dev.heddle.websocket;

import org.jspecify.annotations.Nullable;

/** One whole message, either text or binary. */
public final class Message {
  private final @Nullable String text;
  private final byte[] bytes;

  /** A text message has its {@code text} as well as its bytes. */
  Message(@Nullable String text, byte[] bytes) {
    this.text = text;
    this.bytes = bytes;
  }

  /** Whether it was sent as text. */
  public boolean isText() {
    return text != null;
  }

  /**
   * The text.
   *
   * @throws IllegalStateException if the message is binary
   */
  public String text() {
    if (text == null) {
      throw new IllegalStateException("the message is binary");
    }
    return text;
  }

  /** The bytes, which for text are its UTF-8. The array is the caller's to keep. */
  public byte[] bytes() {
    return bytes;
  }

  @Override
  public String toString() {
    return text == null ? bytes.length + " bytes" : text;
  }
}
