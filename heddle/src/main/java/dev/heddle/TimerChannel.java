package dev.heddle;

import dev.heddle.internal.jdk.Unparker;
import dev.heddle.internal.sched.Timers;
import dev.heddle.internal.sched.observe.WaitReason;
import dev.heddle.internal.timer.Clock;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The channel of an {@link Alarm} or a {@link Ticker}, which holds one tick at most.
 *
 * <p>Whoever looks at it first delivers any tick that is due. So it is in a timer heap only while
 * somebody is queued on it, and one that is dropped costs nothing. Ticks are delivered and
 * discarded under the channel's lock, so none survives {@link #set}.
 */
final class TimerChannel extends Channel {
  /** The value of {@link #due} while no tick is to come. {@link Clock#NEVER} is a pending one. */
  private static final long STOPPED = -1;

  /**
   * An instant is made here because a carrier must not be the first to load the classes behind it.
   */
  @SuppressWarnings({"TimeInStaticInitializer", "UnusedVariable"})
  private static final Instant PRELOAD = Instant.now().minusNanos(1);

  private final String role;

  /** When the next tick is. Written under the lock. */
  private volatile long due = STOPPED;

  /** The time between ticks, or zero for a single tick. Guarded by the lock. */
  private long period;

  /** The timer for the next tick, while a receiver is queued. Written under the lock. */
  private volatile @Nullable Entry entry;

  TimerChannel(String role) {
    super(1);
    this.role = role;
  }

  /** As {@link #set}, with the first tick {@code nanos} from now. */
  boolean start(long nanos, long period) {
    return set(Clock.after(nanos), period);
  }

  /** As {@link #set}, with no tick to come. */
  boolean stop() {
    return set(STOPPED, 0);
  }

  /** Replaces the schedule. Returns whether a tick was still to come, or to be received. */
  private boolean set(long firstTick, long newPeriod) {
    boolean pending;
    lock();
    try {
      pending = due != STOPPED || count > 0;
      if (count > 0) {
        pop();
        updateEpochs();
      }
      due = firstTick;
      period = newPeriod;
    } finally {
      locked = false;
    }
    updateEntry();
    return pending;
  }

  @Override
  int epoch(boolean sending) {
    deliverIfDue();
    return super.epoch(sending);
  }

  @Override
  @Nullable Object receive(long nanos) throws InterruptedException {
    Wait.throwIfInterrupted();
    while (true) {
      Object tick = poll();
      if (tick != NOTHING || nanos <= 0) {
        return tick;
      }
      var waiter = new Waiter(this, null);
      if (tryEnqueue(waiter)) {
        return awaitIfQueued(waiter, nanos);
      }
    }
  }

  @Override
  boolean tryEnqueue(Waiter waiter) {
    if (!super.tryEnqueue(waiter)) {
      return false;
    }
    try {
      updateEntry();
    } catch (VirtualMachineError exhausted) {
      if (waiter.owner().abandon()) {
        throw exhausted;
      }
    }
    return true;
  }

  @Override
  void withdraw(Waiter waiter) {
    super.withdraw(waiter);
    updateEntry();
  }

  private void deliverIfDue() {
    for (long tick, late; (tick = due) != STOPPED && (late = Clock.now() - tick) >= 0; ) {
      if (deliver(tick, late)) {
        return;
      }
    }
  }

  /** Delivers a tick that is due, or returns false if the schedule no longer has it. */
  private boolean deliver(long tick, long late) {
    Instant instant = Instant.now().minusNanos(late);
    Thread receiver;
    lock();
    try {
      if (due != tick) {
        return false;
      }
      receiver = giveToReceiver(instant);
      if (receiver == null) {
        tryBuffer(instant);
      }
      updateEpochs();
      // The last tick that has passed keeps the phase. Those before it are dropped.
      long next = period == 0 ? STOPPED : tick + late - late % period + period;
      due = period != 0 && next < 0 ? Clock.NEVER : next;
    } finally {
      locked = false;
    }
    Unparker.unpark(receiver);
    updateEntry();
    return true;
  }

  /** Puts the next tick in a heap, or takes it out. Heaps are touched outside the lock. */
  private void updateEntry() {
    Entry stale;
    Entry wanted;
    lock();
    try {
      stale = entry;
      if (!isTimed() || !hasReceivers()) {
        wanted = null;
      } else if (stale != null && stale.deadline == due && !stale.fired) {
        return;
      } else {
        wanted = new Entry(due);
      }
      entry = wanted;
    } finally {
      locked = false;
    }
    if (stale != null) {
      stale.cancel();
    }
    if (wanted != null) {
      Timers.start(wanted, wanted.deadline);
      if (entry != wanted) {
        wanted.cancel(); // Whoever replaced it may have looked before it started.
      }
    }
  }

  @Override
  WaitReason.Kind receiveKind() {
    return WaitReason.Kind.TIMER;
  }

  @Override
  boolean isTimed() {
    long tick = due;
    return tick != STOPPED && tick != Clock.NEVER;
  }

  @Override
  String role() {
    return role;
  }

  /** The timer of one tick. If it fires although it was being cancelled, it finds nothing due. */
  private final class Entry extends PersistentTimer {
    final long deadline;

    /**
     * Set by the firing thread. On a coarse clock a reset can ask for the same deadline again, and
     * must then get a new timer.
     */
    volatile boolean fired;

    Entry(long deadline) {
      this.deadline = deadline;
    }

    @Override
    void expire() {
      fired = true;
      deliverIfDue();
    }
  }
}
