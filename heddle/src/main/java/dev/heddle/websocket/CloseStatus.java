package dev.heddle.websocket;

import org.jspecify.annotations.Nullable;

/**
 * How a WebSocket ended.
 *
 * @param code the code of the first close frame that either side sent, {@link #NO_CODE} if that had
 *     none, or {@link #LOST} if there was no such frame
 * @param reason the text of that frame, which may be empty
 * @param cause what went wrong, or null if nothing did and both sides sent a close frame
 */
public record CloseStatus(int code, String reason, @Nullable Throwable cause) {
  /** The conversation is over. */
  public static final int NORMAL = 1000;

  /** The server is shutting down, or the browser has left the page. */
  public static final int GOING_AWAY = 1001;

  /** A frame broke the protocol. */
  public static final int PROTOCOL_ERROR = 1002;

  /** A message was text where only binary is handled, or the reverse. */
  public static final int UNSUPPORTED_DATA = 1003;

  /** The peer's close frame had no code. It is never sent. */
  public static final int NO_CODE = 1005;

  /** The connection ended with no close frame. It is never sent. */
  public static final int LOST = 1006;

  /** Text was not UTF-8. */
  public static final int INVALID_TEXT = 1007;

  /** The peer broke a rule of the application's, or fell too far behind its group. */
  public static final int POLICY_VIOLATION = 1008;

  /** A message was past the limit. */
  public static final int TOO_BIG = 1009;

  /** A handler threw. */
  public static final int INTERNAL_ERROR = 1011;

  /** The server had no room for a message. */
  public static final int TRY_AGAIN_LATER = 1013;

  /** Whether a close frame may carry {@code code}. */
  static boolean isSendable(int code) {
    return (code >= 1000 && code <= 1003)
        || (code >= 1007 && code <= 1014)
        || (code >= 3000 && code <= 4999);
  }
}
