package dev.heddle;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * One attempt of a {@link Select} to block. It queues a {@link Case} on each channel in turn, and
 * can be claimed through any of them from then on. If it meets a channel that is ready, it abandons
 * itself and the select starts over, so no transfer ever has two waits to settle. It parks only
 * once every channel has been seen, under its lock, not to be ready.
 */
final class Selection extends Wait {
  /** The chain of cases, newest first. Written by this wait's thread; dumps read it racily. */
  private @Nullable Case cases;

  private int size;

  /** Whether the ops are queued from the last to the first. */
  private final boolean backwards;

  Selection(boolean backwards) {
    this.backwards = backwards;
  }

  /** A waiter that settles a selection. Its op keeps it, so a loop of selects makes no new ones. */
  static final class Case extends Waiter {
    private final Op op;

    // Written by the case's thread while it is outside any queue. Null while the case is spare.
    private @Nullable Selection selection;
    private @Nullable Case sibling;
    private int ticket;

    /** How many ops this case stands for in its queue. Guarded by the channel's lock. */
    private int represented;

    private Case(Op op, Channel channel) {
      super(channel, op.outgoing);
      this.op = op;
    }

    @Override
    @SuppressWarnings("NullAway") // A queued case has a selection.
    Wait owner() {
      return selection;
    }

    @Override
    boolean claim() {
      return owner().settle(ticket);
    }

    /**
     * Joins the queue. Of one select's several ops on a channel the first would always win, so they
     * share one place, whose holder is drawn by lot.
     */
    @Override
    Waiter join(@Nullable Waiter first) {
      represented = 1;
      if (first != null && first.previous instanceof Case twin && twin.selection == selection) {
        represented = ++twin.represented;
        boolean replaces = ThreadLocalRandom.current().nextInt(represented) == 0;
        return replaces ? super.join(twin.leave(first)) : first;
      }
      return super.join(first);
    }
  }

  /**
   * Returns the op that another thread performed for this one. Returns null, having performed
   * nothing, if an op turned out ready, the deadline passed or the thread is interrupted.
   */
  @Nullable Op await(List<? extends Op> ops, long deadline) {
    try {
      if (tryEnqueueAll(ops)) {
        park(deadline);
      }
    } catch (RuntimeException | Error failure) {
      if (outcome == ABANDONED || abandon()) {
        release();
        throw failure;
      }
    }
    Case winner = release();
    if (winner == null) {
      return null;
    }
    Object item = winner.item;
    winner.item = null;
    if (winner.sending && item != null) {
      throw new ChanClosedException();
    }
    winner.op.received = item;
    return winner.op;
  }

  private boolean tryEnqueueAll(List<? extends Op> ops) {
    for (int step = 0, count = ops.size(); step < count; step++) {
      Op op = ops.get(backwards ? count - 1 - step : step);
      Channel channel = op.channel;
      if (channel != null && op.enabled && !channel.tryEnqueue(addCase(op, channel))) {
        abandon();
        return false;
      }
    }
    return true;
  }

  private Case addCase(Op op, Channel channel) {
    Case added = op.spareCase;
    // An op that is listed twice, or wrongly used by two threads, must not corrupt a queue.
    if (added == null || added.thread != thread || added.selection != null) {
      added = new Case(op, channel);
      op.spareCase = added;
    }
    added.item = op.outgoing;
    added.selection = this;
    added.ticket = ++size;
    added.sibling = cases;
    cases = added;
    return added;
  }

  /** Withdraws the cases of a settled selection, and returns the one that was claimed. */
  private @Nullable Case release() {
    int winningTicket = outcome;
    Case winner = null;
    for (Case each; (each = cases) != null; ) {
      if (each.ticket == winningTicket) {
        winner = each;
      } else {
        each.channel.withdraw(each);
        each.item = null;
      }
      cases = each.sibling;
      each.sibling = null;
      each.selection = null;
    }
    return winner;
  }

  @Override
  public Kind kind() {
    return Kind.SELECT;
  }

  @Override
  public boolean isTimed() {
    return hasTimeout || channels().stream().anyMatch(Channel::isTimed);
  }

  @Override
  public List<Object> awaited() {
    return List.copyOf(channels());
  }

  private List<Channel> channels() {
    var channels = new ArrayList<Channel>();
    for (Case each = cases; each != null && channels.size() < size; each = each.sibling) {
      channels.add(each.channel);
    }
    return backwards ? channels : channels.reversed();
  }
}
