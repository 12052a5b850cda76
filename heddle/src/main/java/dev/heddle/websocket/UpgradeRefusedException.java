package dev.heddle.websocket;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Thrown when a server answers an upgrade with a status other than 101. */
public final class UpgradeRefusedException extends IOException {
  private static final long serialVersionUID = 1;

  /** The HTTP status. */
  private final int status;

  private final transient @Nullable HttpHead response;

  UpgradeRefusedException(String address, int status, HttpHead response) {
    super(address + " refused the upgrade: " + response.firstLine().strip());
    this.status = status;
    this.response = response;
  }

  /** The HTTP status. */
  public int status() {
    return status;
  }

  /** The first header of this name, such as {@code Location} or {@code Retry-After}, or null. */
  public @Nullable String header(String name) {
    return response == null ? null : response.first(name);
  }
}
