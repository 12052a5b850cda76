package dev.heddle.internal.poll;

import dev.heddle.internal.jdk.Handles;
import dev.heddle.internal.timer.Clock;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.net.SocketTimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * One direction of a {@link PollDescriptor}: its slot, its deadline, and the lock that gives the
 * slot a single waiter (half of Go's {@code fdMutex}).
 *
 * <p>The lock has no owner and costs one byte until it is contended. From then on contenders queue
 * in a turnstile, and the first of them parks until the holder leaves. A holder ends with {@code
 * finally { lane.held = false; descriptor.released(lane); }}: a field write, unlike a call, cannot
 * overflow the stack.
 */
public final class Lane extends PollSlot {
  private static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
  private static final VarHandle HELD = Handles.field(LOOKUP, "held", boolean.class);
  private static final VarHandle DEADLINE = Handles.field(LOOKUP, "deadline", long.class);
  private static final VarHandle TURNSTILE = Handles.field(LOOKUP, "turnstile", Turnstile.class);

  /** Set by {@link #lock} and {@link #tryLock}, cleared by the holder. */
  public volatile boolean held;

  /** On {@link Clock}. Written by any thread. */
  volatile long deadline = Clock.NEVER;

  /** Set once, by the first contender. */
  private volatile @Nullable Turnstile turnstile;

  Lane() {}

  /** Sets the deadline of the present and future operations. */
  public void setDeadline(long newDeadline) {
    // A waiter's timer is due no later than the old deadline; it finds a later one when that fires.
    if (newDeadline < (long) DEADLINE.getAndSet(this, newDeadline)) {
      signal(false);
    }
  }

  /** Whether the deadline has passed. */
  public boolean isExpired() {
    long due = deadline;
    return due != Clock.NEVER && due <= Clock.now();
  }

  /** Throws if the deadline has passed. */
  public void checkDeadline() throws SocketTimeoutException {
    if (isExpired()) {
      throw new SocketTimeoutException("the deadline has passed");
    }
  }

  /** Takes the lock if it is free. */
  public boolean tryLock() {
    return HELD.compareAndSet(this, false, true);
  }

  /** Takes the lock. Returns false, with the caller's interrupt flag set, if interrupted first. */
  public boolean lock() {
    return (contender() == null && tryLock()) || contend();
  }

  private boolean contend() {
    Turnstile queue = turnstile;
    if (queue == null) {
      TURNSTILE.compareAndSet(this, null, new Turnstile());
      return contend();
    }
    Thread current = Thread.currentThread();
    try {
      queue.lockInterruptibly();
    } catch (InterruptedException interrupt) {
      current.interrupt();
      return false;
    }
    boolean acquired = false;
    try {
      try {
        queue.first = current;
        while (!acquired && !current.isInterrupted()) {
          acquired = tryLock();
          if (!acquired) {
            LockSupport.park(queue);
          }
        }
      } finally {
        queue.first = null;
        queue.unlock();
      }
    } catch (Error overflow) {
      if (acquired) {
        held = false;
      }
      throw overflow;
    }
    return acquired;
  }

  /** The thread that is next in line for the lock. */
  @Nullable Thread contender() {
    Turnstile queue = turnstile;
    return queue == null ? null : queue.first;
  }

  private static final class Turnstile extends ReentrantLock {
    private static final long serialVersionUID = 1;

    /** Written by the turnstile's holder, which then reads {@link Lane#held}. */
    transient volatile @Nullable Thread first;

    Turnstile() {
      super(true);
    }

    @Override
    public String toString() {
      return "another operation on the socket";
    }
  }
}
