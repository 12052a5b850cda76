package dev.heddle.internal.timer;

import dev.heddle.internal.jdk.SpinLock;
import org.jspecify.annotations.Nullable;

/**
 * A 4-ary heap of timers that any thread may add to, cancel from and fire.
 *
 * <p>A cancelled timer is let go at once, and leaves a <i>gap</i>: its deadline with no timer. That
 * spares it a walk through memory that is not in the cache. A gap goes when it reaches the root, or
 * with all the others once they are most of the heap.
 *
 * <p>Invariants, under the lock: {@code timers[i].index == i}, no deadline precedes its parent's,
 * and {@link #earliest} is the root's. Each change is made by one method that calls nothing, so a
 * stack overflow cannot leave it half done. It can leave a gap at the root, which costs an early
 * wake-up.
 */
public final class TimerHeap extends SpinLock {
  private static final int MINIMUM_CAPACITY = 16;

  /** Removing one gap from the root takes about as long as passing over this many entries. */
  private static final int ROOT_COST = 32;

  // Guarded by the lock.
  private long[] deadlines = new long[MINIMUM_CAPACITY];
  private @Nullable Timer[] timers = new Timer[MINIMUM_CAPACITY];
  private int size;
  private int gaps;

  /** The root's deadline. Written under the lock, and read by anyone. */
  private volatile long earliest = Clock.NEVER;

  /** The first deadline, or {@link Clock#NEVER}. */
  public long earliest() {
    return earliest;
  }

  /** The number of pending timers. */
  public int size() {
    lock();
    int count = size - gaps;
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
        if (gaps > size / 2) {
          removeGaps(true);
        } else {
          resize(size * 2);
        }
      }
      insert(timer, deadline);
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
      if (size > 0 && timers[0] == null) {
        compact();
      }
      Timer first = earliest > now ? null : timers[0];
      if (first != null) {
        withdraw(first);
      }
      return first;
    } finally {
      locked = false;
    }
  }

  private void withdraw(Timer timer) {
    timers[timer.index] = null;
    timer.heap = null;
    gaps++;
    try {
      compact();
    } catch (StackOverflowError | OutOfMemoryError later) {
      // Compacting can wait for the next change; the caller must learn that the timer has left.
    }
  }

  /**
   * Removes the gaps at the root, or all of them, and gives back memory that is no longer needed.
   */
  private void compact() {
    for (int removed = 0; size > 0 && timers[0] == null; removed++) {
      removeGaps(removed > size / ROOT_COST);
    }
    if (gaps > size - size / 4) {
      removeGaps(true);
    }
    if (timers.length > MINIMUM_CAPACITY && size < timers.length / 4) {
      resize(Math.max(2 * Integer.highestOneBit(size + size / 2), MINIMUM_CAPACITY));
    }
  }

  private void resize(int capacity) {
    var newDeadlines = new long[capacity];
    var newTimers = new Timer[capacity];
    System.arraycopy(deadlines, 0, newDeadlines, 0, size);
    System.arraycopy(timers, 0, newTimers, 0, size);
    deadlines = newDeadlines;
    timers = newTimers;
  }

  private void insert(Timer timer, long deadline) {
    int hole = size++;
    while (hole > 0 && deadlines[(hole - 1) >> 2] > deadline) {
      int parent = (hole - 1) >> 2;
      Timer moved = timers[parent];
      deadlines[hole] = deadlines[parent];
      timers[hole] = moved;
      if (moved != null) {
        moved.index = hole;
      }
      hole = parent;
    }
    deadlines[hole] = deadline;
    timers[hole] = timer;
    timer.index = hole;
    timer.heap = this;
    if (hole == 0) {
      earliest = deadline;
    }
  }

  /**
   * Removes {@code all} the gaps, or else the one at the root. Either way some entries are then out
   * of order, and sink to their places from the last to the first.
   */
  private void removeGaps(boolean all) {
    long[] deadlines = this.deadlines;
    @Nullable Timer[] timers = this.timers;
    int kept = all ? 0 : size - 1;
    for (int from = all ? 0 : kept, to = 0; from < size; from++) {
      Timer moved = timers[from];
      if (moved != null || !all) {
        timers[from] = null;
        timers[to] = moved;
        deadlines[to] = deadlines[from];
        if (moved != null) {
          moved.index = to;
        }
        to++;
        kept = all ? to : kept;
      }
    }
    gaps -= size - kept;
    size = kept;
    for (int start = all ? (kept - 2) >> 2 : 0; start >= 0; start--) {
      Timer sinking = timers[start];
      long deadline = deadlines[start];
      int hole = start;
      for (long firstChild; (firstChild = 4L * hole + 1) < kept; ) {
        int least = (int) firstChild;
        for (int child = least + 1; child < firstChild + 4 && child < kept; child++) {
          least = deadlines[child] < deadlines[least] ? child : least;
        }
        if (deadlines[least] >= deadline) {
          break;
        }
        Timer raised = timers[least];
        deadlines[hole] = deadlines[least];
        timers[hole] = raised;
        if (raised != null) {
          raised.index = hole;
        }
        hole = least;
      }
      deadlines[hole] = deadline;
      timers[hole] = sinking;
      if (sinking != null) {
        sinking.index = hole;
      }
    }
    long first = kept == 0 ? Clock.NEVER : deadlines[0];
    if (first != earliest) {
      earliest = first;
    }
  }
}
