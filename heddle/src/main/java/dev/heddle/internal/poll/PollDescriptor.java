package dev.heddle.internal.poll;

import dev.heddle.internal.jdk.Handles;
import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.timer.Clock;
import dev.heddle.internal.timer.Timer;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Waiting, deadlines and closing for one descriptor (Go's {@code pollDesc} and {@code fdMutex}).
 *
 * <p>Phases: <i>open</i>; <i>closed</i>, in which every operation fails; <i>destroying</i>, once
 * the last user has left; <i>gone</i>. A user holds a {@link Lane} or has called {@link #retain},
 * and has seen the descriptor open since. Only users make system calls, so none can reach a
 * descriptor number that has been reused.
 *
 * <p>Setting a deadline starts no timer. A waiter makes sure that one is due no later than its
 * deadline, and that timer outlives the wait, so a deadline that keeps moving away costs one timer
 * a period, not one a request.
 */
public abstract class PollDescriptor {
  private static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
  private static final VarHandle STATE = Handles.field(LOOKUP, "state", int.class);
  private static final VarHandle TIMER = Handles.field(LOOKUP, "timer", DeadlineTimer.class);

  // The state is a phase, plus RETAINED for each call of retain that is outstanding.
  private static final int OPEN = 0;
  private static final int CLOSED = 1;
  private static final int DESTROYING = 2;
  private static final int GONE = 3;
  private static final int PHASE = 3;
  private static final int RETAINED = 4;

  private static final long LONGEST_NAP_NANOS = 1_000_000;
  private static final long LINGER_STEP_NANOS = 500_000_000;

  public final Lane reading = new Lane();
  public final Lane writing = new Lane();

  /** Run by the last user of a closed descriptor. Set before the descriptor is shared. */
  public @Nullable Runnable afterLastUse;

  /** Changed atomically by any thread. */
  private volatile int state;

  /** The pending timer. Set by waiters, and cleared by itself when it fires. */
  private volatile @Nullable DeadlineTimer timer;

  /** The poller on which this descriptor holds a lease. */
  abstract SocketPoller poller();

  /** Makes sure that the poller will signal {@code lane}, on which a wait has been announced. */
  abstract void arm(Lane lane) throws IOException;

  /**
   * Closes the descriptor, which has no user left, and then calls {@link #destroyed}. It is called
   * again if it runs out of memory, so it allocates nothing once the descriptor is closed.
   */
  abstract void destroy();

  /** Notes that the user of {@code lane} is about to wait, and will then ask the kernel again. */
  abstract void beforeWait(Lane lane);

  public final boolean isOpen() {
    return (state & PHASE) == OPEN;
  }

  /** Throws if the descriptor is closed. */
  public final void checkOpen() throws ClosedChannelException {
    if (!isOpen()) {
      throw new ClosedChannelException();
    }
  }

  /** Throws if the descriptor is closed, the caller is interrupted or the deadline has passed. */
  public final void check(Lane lane) throws IOException {
    checkOpen();
    if (Thread.currentThread().isInterrupted()) {
      throw new ClosedByInterruptException();
    }
    lane.checkDeadline();
  }

  /**
   * Parks the holder of {@code lane} until the descriptor may be ready, or {@link #check} fails.
   */
  public final void await(Lane lane) throws IOException {
    beforeWait(lane);
    boolean ready = false;
    while (!ready && lane.prepare()) {
      try {
        check(lane);
        arm(lane);
        wakeBy(lane.deadline);
        if (lane.commit(Thread.currentThread())) {
          LockSupport.park(this);
        }
      } finally {
        ready = lane.finish();
      }
    }
    check(lane);
  }

  /**
   * Leaves {@code callback} to be run, on a carrier, when there may be input or the descriptor is
   * closed. The caller holds the reading lane and passes it on to whatever the callback starts.
   * Returns false, keeping the lane, if there is no need to wait. Either way {@link #endWatch}
   * comes next.
   */
  public final boolean watch(Runnable callback) throws IOException {
    beforeWait(reading);
    if (!reading.prepare() || !isOpen()) {
      return false;
    }
    arm(reading);
    return reading.commit(callback);
  }

  /** Ends a {@link #watch}. That may consume a signal, so the next read asks the kernel. */
  public final void endWatch() {
    reading.finish();
    beforeWait(reading);
  }

  /**
   * Whether a read or a write is waiting. A writer that {@link #retryWrite} has woken, and that has
   * yet to run, still counts.
   */
  public final boolean isWaitingForPeer() {
    return reading.isAwaited() || writing.isAwaited() || (writing.held && writing.isReady());
  }

  /**
   * Has a waiting writer try again. The kernel wakes one only once much of its buffer is free, but
   * a write takes any room, and so shows that a slow peer is still reading.
   */
  public final void retryWrite() {
    if (writing.isAwaited()) {
      writing.signal(true);
    }
  }

  /**
   * Parks until a closed descriptor may be ready. The caller has retained it, and every other user
   * of {@code lane} has left.
   */
  public final void linger(Lane lane, long deadline) throws IOException {
    long remaining = deadline - Clock.now();
    if (remaining <= 0 || Thread.currentThread().isInterrupted()) {
      throw new SocketTimeoutException("gave up on the peer");
    }
    beforeWait(lane);
    if (lane.prepare()) {
      arm(lane);
      if (lane.commit(Thread.currentThread())) {
        // A peer that reads slowly frees room long before the kernel reports it.
        LockSupport.parkNanos(this, Math.min(remaining, LINGER_STEP_NANOS));
      }
      lane.finish();
    }
  }

  private void wakeBy(long deadline) {
    while (deadline != Clock.NEVER) {
      DeadlineTimer pending = timer;
      if (pending != null && pending.due <= deadline) {
        return;
      }
      var earlier = new DeadlineTimer(deadline);
      // Started before it is published, so that the other lane never relies on a timer at rest.
      poller().start(earlier, deadline);
      if (TIMER.compareAndSet(this, pending, earlier)) {
        if (pending != null) {
          pending.cancel();
        }
        if (!earlier.isPending()) {
          earlier.fire();
        }
        return;
      }
      earlier.cancel();
    }
  }

  /**
   * Wakes the next in line for a lane. The holder calls it right after {@code lane.held = false}.
   */
  public final void released(Lane lane) {
    LockSupport.unpark(lane.contender());
    destroyIfUnused();
  }

  /** Makes the caller a user, until {@link #release}. Returns false if it is closed. */
  public final boolean retain() {
    for (int seen; ((seen = state) & PHASE) == OPEN; ) {
      if (STATE.compareAndSet(this, seen, seen + RETAINED)) {
        return true;
      }
    }
    return false;
  }

  /** Ends a successful {@link #retain}. */
  public final void release() {
    STATE.getAndAdd(this, -RETAINED);
    destroyIfUnused();
  }

  /** Fails present and future operations, without waiting. Returns false if already closed. */
  public final boolean close() {
    for (int seen; ((seen = state) & PHASE) == OPEN; ) {
      if (STATE.compareAndSet(this, seen, seen + CLOSED)) {
        reading.signal(false);
        writing.signal(false);
        destroyIfUnused();
        return true;
      }
    }
    return false;
  }

  /** Waits, even if interrupted, until the kernel has let go of a closed descriptor's address. */
  public final void awaitGone() {
    boolean interrupted = false;
    for (long nap = 1000; state != GONE; nap = Math.min(nap * 2, LONGEST_NAP_NANOS)) {
      interrupted |= Thread.interrupted();
      LockSupport.parkNanos(this, nap);
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void destroyIfUnused() {
    // Whoever takes a lane after these reads sees the phase, and leaves without a system call.
    if (state == CLOSED
        && !reading.held
        && !writing.held
        && STATE.compareAndSet(this, CLOSED, DESTROYING)) {
      DeadlineTimer pending = timer;
      if (pending != null) {
        pending.cancel();
      }
      destroyOnceThereIsMemory();
      if (afterLastUse != null) {
        afterLastUse.run();
      }
    }
  }

  /** Nobody will come here again, so giving up would leave the descriptor open for good. */
  private void destroyOnceThereIsMemory() {
    while (true) {
      try {
        destroy();
        return;
      } catch (OutOfMemoryError full) {
        Warnings.survive(full);
      }
    }
  }

  final void destroyed() {
    poller().release();
    state = GONE;
  }

  private final class DeadlineTimer extends Timer {
    final long due;

    DeadlineTimer(long due) {
      this.due = due;
    }

    /** Has each waiter with a deadline look at it again. Firing twice, or late, is harmless. */
    @Override
    protected void fire() {
      TIMER.compareAndSet(PollDescriptor.this, this, null);
      if (reading.deadline != Clock.NEVER) {
        reading.signal(false);
      }
      if (writing.deadline != Clock.NEVER) {
        writing.signal(false);
      }
    }
  }
}
