package dev.heddle;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A place in a channel's queue of senders or receivers (Go's sudog). For a plain send or receive it
 * is also the {@link Wait}, so that blocking allocates one object.
 *
 * <p>From {@link Channel#tryEnqueue} until it is claimed or withdrawn, its fields are guarded by
 * the channel's lock. Otherwise they belong to its thread.
 */
class Waiter extends Wait {
  final Channel channel;
  final boolean sending;

  /** The value that a sender offers, until it is taken, or that a receiver has been given. */
  @Nullable Object item;

  // The neighbours in the queue. Both are null outside one.
  private @Nullable Waiter next;
  @Nullable Waiter previous;

  /** A sender of {@code value}, or a receiver if that is null. */
  Waiter(Channel channel, @Nullable Object value) {
    this.channel = channel;
    this.sending = value != null;
    this.item = value;
  }

  /** The wait that a transfer here ends. */
  Wait owner() {
    return this;
  }

  /** Makes the transfer already written to {@link #item} count, unless this waiter is dead. */
  boolean claim() {
    if (outcome != PENDING) {
      return false;
    }
    outcome = 1;
    return true;
  }

  /**
   * Abandons the wait under the channel's lock, so that {@link #claim} needs no compare-and-set.
   */
  @Override
  final boolean abandon() {
    channel.lock();
    try {
      return super.abandon();
    } finally {
      channel.locked = false;
    }
  }

  final boolean isQueued() {
    return next != null;
  }

  /** Joins the end of the ring that starts at {@code first}, and returns the ring's start. */
  @SuppressWarnings("NullAway") // A ring has no null link.
  Waiter join(@Nullable Waiter first) {
    if (first == null) {
      next = this;
      previous = this;
      return this;
    }
    next = first;
    previous = first.previous;
    previous.next = this;
    first.previous = this;
    return first;
  }

  /** Leaves the ring that starts at {@code first}, and returns the start of what remains. */
  @SuppressWarnings("NullAway") // A ring has no null link.
  final @Nullable Waiter leave(@Nullable Waiter first) {
    Waiter remaining = null;
    if (next != this) {
      previous.next = next;
      next.previous = previous;
      remaining = first == this ? next : first;
    }
    next = null;
    previous = null;
    return remaining;
  }

  /** Whether the ring that starts at {@code first} holds a live waiter of another thread. */
  final boolean hasPartnerIn(@Nullable Waiter first) {
    for (Waiter other = first; other != null; other = other.next == first ? null : other.next) {
      if (other.thread != thread && other.owner().outcome == PENDING) {
        return true;
      }
    }
    return false;
  }

  @Override
  public final Kind kind() {
    return sending ? Kind.CHANNEL_SEND : channel.receiveKind();
  }

  @Override
  public final boolean isTimed() {
    return hasTimeout || channel.isTimed();
  }

  @Override
  public final List<Object> awaited() {
    return List.of(channel);
  }
}
