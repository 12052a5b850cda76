package dev.heddle.net;

import java.io.IOException;

/**
 * Thrown by a read when the server has no room to buffer more of a frame: see {@link
 * Server.Builder#maxTotalBuffered}. A read that could not get room has consumed nothing. If the
 * peer had stalled and its room went to others, the unfinished frame is gone and every later read
 * fails.
 */
public final class OverloadException extends IOException {
  private static final long serialVersionUID = 1;

  OverloadException(String message) {
    super(message);
  }
}
