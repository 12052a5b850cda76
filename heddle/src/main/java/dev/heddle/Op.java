package dev.heddle;

import dev.heddle.internal.timer.Clock;
import org.jspecify.annotations.Nullable;

/**
 * One case of a {@link Select}: a send, a receive, a context's end or a timeout. Making it does
 * nothing; a select performs it. One thread at a time may reuse it, in any number of selects.
 */
public sealed class Op permits ReceiveOp {
  /** The channel that this op sends on or receives from, or null for a timeout. */
  final @Nullable Channel channel;

  /** What a send sends, and null for any other op. */
  final @Nullable Object outgoing;

  /** How long a timeout waits. {@link Clock#NEVER} for any other op. */
  final long timeoutNanos;

  // This field and those below it are written by the one thread that is using the op.
  boolean enabled = true;

  /** What the latest select received through this op. */
  @Nullable Object received;

  /** The waiter that the last blocking select used, kept for the next. */
  Selection.@Nullable Case spareCase;

  Op(@Nullable Channel channel, @Nullable Object outgoing, long timeoutNanos) {
    this.channel = channel;
    this.outgoing = outgoing;
    this.timeoutNanos = timeoutNanos;
  }

  static Op send(Channel channel, Object value) {
    return new Op(channel, value, Clock.NEVER);
  }

  static Op timeout(long nanos) {
    return new Op(null, null, nanos);
  }

  /**
   * Switches this op on or off until the next call, and returns it. Selects ignore an op that is
   * off, as Go's ignore a nil channel.
   */
  public Op when(boolean enabled) {
    this.enabled = enabled;
    return this;
  }

  /** The {@link Channel#epoch} of this op's direction, which is odd while it may be ready. */
  final int epoch() {
    if (!enabled) {
      return 0;
    }
    if (channel == null) {
      return timeoutNanos <= 0 ? 1 : 0;
    }
    return channel.epoch(outgoing != null);
  }

  /** Performs an op whose epoch was odd, or returns false if it is not ready after all. */
  final boolean attempt() {
    if (channel == null) {
      return true;
    }
    if (outgoing != null) {
      return channel.offer(outgoing);
    }
    Object value = channel.poll();
    if (value == Channel.NOTHING) {
      return false;
    }
    received = value;
    return true;
  }
}
