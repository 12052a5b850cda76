package dev.heddle.internal.timer;

import dev.heddle.internal.jdk.SpinLock;
import org.jspecify.annotations.Nullable;

/**
 * A 4-ary heap of timers that any thread may add to, cancel from and fire.
 *
 * <p>Invariants, under the lock: {@code timers[i].index == i}, no deadline precedes its parent's,
 * and {@link #earliest} is the root's. Unlike Go's, a cancelled timer leaves at once. Each change
 * is made by one method that calls nothing, so a stack overflow cannot leave it half done.
 */
public final class TimerHeap extends SpinLock {
  private static final int MINIMUM_CAPACITY = 16;

  // Guarded by the lock.
  private long[] deadlines = new long[MINIMUM_CAPACITY];
  private Timer[] timers = new Timer[MINIMUM_CAPACITY];
  private int size;

  /** Written under the lock, read by anyone. */
  private volatile long earliest = Clock.NEVER;

  /** The first deadline, or {@link Clock#NEVER}. */
  public long earliest() {
    return earliest;
  }

  /** The number of pending timers. */
  public int size() {
    lock();
    int count = size;
    locked = false;
    return count;
  }

  /** Adds a timer that is at rest. */
  public void add(Timer timer, long deadline) {
    lock();
    try {
      if (timer.heap != null) {
        throw new IllegalStateException("the timer is already pending");
      }
      if (size == timers.length) {
        resize(size * 2);
      }
      rearrange(timer, deadline, true);
    } finally {
      locked = false;
    }
  }

  boolean remove(Timer timer) {
    lock();
    try {
      if (timer.heap != this) {
        return false;
      }
      withdraw(timer);
      return true;
    } finally {
      locked = false;
    }
  }

  /** Fires up to {@code limit} timers due at {@code now}, in order. */
  public void fireDue(long now, int limit) {
    int fired = 0;
    for (Timer due; fired < limit && earliest <= now && (due = takeDue(now)) != null; fired++) {
      due.fire();
    }
  }

  private @Nullable Timer takeDue(long now) {
    lock();
    try {
      if (earliest > now) {
        return null;
      }
      Timer first = timers[0];
      withdraw(first);
      return first;
    } finally {
      locked = false;
    }
  }

  private void withdraw(Timer timer) {
    if (timers.length > MINIMUM_CAPACITY && size < timers.length / 4) {
      try {
        resize(timers.length / 2);
      } catch (OutOfMemoryError full) {
        // Shrinking can wait for a later removal; firing and cancelling cannot.
      }
    }
    rearrange(timer, 0, false);
  }

  private void resize(int capacity) {
    var newDeadlines = new long[capacity];
    var newTimers = new Timer[capacity];
    System.arraycopy(deadlines, 0, newDeadlines, 0, size);
    System.arraycopy(timers, 0, newTimers, 0, size);
    deadlines = newDeadlines;
    timers = newTimers;
  }

  /** Adds or removes {@code timer}: either way one hole opens, and one entry settles into it. */
  @SuppressWarnings("NullAway") // Slots from size onward hold null.
  private void rearrange(Timer timer, long deadline, boolean adding) {
    long[] deadlines = this.deadlines;
    Timer[] timers = this.timers;
    int hole = adding ? size++ : timer.index;
    Timer settling = timer;
    if (!adding) {
      settling = timers[--size];
      deadline = deadlines[size];
      timers[size] = null;
    }
    while (hole < size) {
      int from = (hole - 1) >> 2;
      if (hole == 0 || deadlines[from] <= deadline) {
        long firstChild = 4L * hole + 1;
        from = (int) firstChild;
        for (long child = firstChild + 1; child < firstChild + 4 && child < size; child++) {
          if (deadlines[(int) child] < deadlines[from]) {
            from = (int) child;
          }
        }
        if (firstChild >= size || deadlines[from] >= deadline) {
          deadlines[hole] = deadline;
          timers[hole] = settling;
          settling.index = hole;
          break;
        }
      }
      deadlines[hole] = deadlines[from];
      timers[hole] = timers[from];
      timers[hole].index = hole;
      hole = from;
    }
    timer.heap = adding ? this : null;
    long first = size == 0 ? Clock.NEVER : deadlines[0];
    if (first != earliest) {
      earliest = first;
    }
  }
}
