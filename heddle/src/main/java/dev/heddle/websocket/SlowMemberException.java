package dev.heddle.websocket;

import java.io.IOException;

/** The cause in the {@link CloseStatus} of a member that fell too far behind its {@link Group}. */
public final class SlowMemberException extends IOException {
  private static final long serialVersionUID = 1;

  SlowMemberException(String message) {
    super(message);
  }
}
