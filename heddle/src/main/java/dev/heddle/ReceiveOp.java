package dev.heddle;

import dev.heddle.internal.timer.Clock;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Select} case that receives.
 *
 * @param <T> what is received
 */
public final class ReceiveOp<T> extends Op {
  ReceiveOp(Channel channel) {
    super(channel, null, Clock.NEVER);
  }

  /**
   * What this op received in the latest select that it was switched on for. Null if the channel was
   * drained, or another op was chosen.
   */
  @SuppressWarnings("unchecked") // The channel carries nothing but T.
  public @Nullable T value() {
    return (T) received;
  }

  @Override
  public ReceiveOp<T> when(boolean enabled) {
    super.when(enabled);
    return this;
  }
}
