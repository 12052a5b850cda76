package dev.heddle.net;

import java.io.IOException;

/**
 * Thrown by a read when the server has no room to buffer more of a frame: see {@link
 * Server.Builder#maxTotalBuffered}. The read has consumed nothing.
 */
public final class OverloadException extends IOException {
  private static final long serialVersionUID = 1;

  OverloadException(String message) {
    super(message);
  }
}
