package dev.heddle;

/** Thrown by a send on a closed channel. The value was not sent. */
public final class ChanClosedException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  /** Makes the exception. */
  public ChanClosedException() {
    super("send on a closed channel");
  }
}
