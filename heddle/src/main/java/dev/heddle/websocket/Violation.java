package dev.heddle.websocket;

import java.net.ProtocolException;

/** Input that cannot be accepted, with the HTTP status or the close code that says so. */
final class Violation extends ProtocolException {
  private static final long serialVersionUID = 1;

  final int code;

  Violation(int code, String message) {
    super(message);
    this.code = code;
  }
}
