package dev.heddle.internal.sched.queue;

import dev.heddle.internal.jdk.StackRoom;
import dev.heddle.internal.sched.policy.Admission;
import dev.heddle.internal.sched.policy.LongRun;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.timer.Clock;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Goroutines that are set aside while a crowd of long runs arrives, so that others go first and
 * admission can hold them back. Starters of new ones are spread over queues, which take turns. One
 * that has grown long holds a <i>burst</i> until it is empty, as does the queue of those whose
 * starter is no longer known. Every other turn of a burst goes to the oldest, since a starter that
 * keeps ahead of the processors fills one queue after another. Woken goroutines have three queues
 * of their own, so that sleepers, a crowd that sockets or locks woke together, and those that they
 * woke alone do not wait for the whole of each other.
 *
 * <p>The count follows each change to a queue, and whoever adds then looks for a worker. A choice
 * of {@code kinds} is a union of {@link Admission}'s bits.
 */
public final class Backlog {
  private static final int STARTERS = 31;

  private static final int UNKNOWN_STARTER = STARTERS;
  private static final int WOKEN = STARTERS + 1;
  private static final int WOKEN_ALONE = STARTERS + 2;
  private static final int TIMED_OUT = STARTERS + 3;

  private final GlobalQueue[] queues = new GlobalQueue[TIMED_OUT + 1];

  // Whoever adds or takes writes these. A race on any but the size misjudges a queue for a moment.
  private final AtomicInteger size = new AtomicInteger();
  private final long[] starterIds = new long[STARTERS];
  private final long[] burstAt = new long[STARTERS];
  private int burstTurns;

  /** The queue that was served last, for each choice of kinds, so that each has its own turns. */
  private final int[] cursors = new int[Admission.EVERY_KIND + 1];

  /** Makes an empty backlog. */
  public Backlog() {
    for (int index = 0; index < queues.length; index++) {
      queues[index] = new GlobalQueue(8);
    }
  }

  /** The number of goroutines. */
  public int size() {
    return Math.max(size.get(), 0);
  }

  /** The number of them that were woken. */
  public int wokenSize() {
    return queues[WOKEN].size() + queues[WOKEN_ALONE].size() + queues[TIMED_OUT].size();
  }

  /** Whether what {@code starter} has here is few enough to be no burst. */
  public boolean hasFewOf(Thread starter) {
    return queues[indexOf(starter)].size() < Tuning.BURST;
  }

  /** Adds a new goroutine. */
  public void addNew(Runnable task, Thread starter) {
    StackRoom.require();
    int index = indexOf(starter);
    int waiting = queues[index].size();
    if (waiting >= Tuning.BURST || holdsBurst(index)) {
      starterIds[index] = starter.threadId();
      burstAt[index] = Clock.now();
    } else if (burstAt[index] != 0) {
      burstAt[index] = 0;
    }
    queues[index].add(task);
    size.incrementAndGet();
  }

  /** Adds a goroutine that a worker found in a queue, {@code amidABurst} or with few others. */
  public void addFound(Runnable task, boolean isNew, boolean hasTimedOut, boolean amidABurst) {
    int woken = hasTimedOut ? TIMED_OUT : amidABurst ? WOKEN : WOKEN_ALONE;
    queues[isNew ? UNKNOWN_STARTER : woken].add(task);
    size.incrementAndGet();
  }

  /** The first queue from the starter's that holds no burst, or one to which it has just added. */
  private int indexOf(Thread starter) {
    long id = starter.threadId();
    int index = (int) (id % STARTERS);
    for (int left = STARTERS; left > 0 && holdsBurst(index); left--) {
      if (starterIds[index] == id && Clock.now() - burstAt[index] < Tuning.BURST_GAP) {
        break;
      }
      index = (index + 1) % STARTERS;
    }
    return index;
  }

  private boolean holdsBurst(int index) {
    return burstAt[index] != 0 && !queues[index].isEmpty();
  }

  /** Whether {@link #poll} would find a goroutine. */
  public boolean has(int kinds) {
    return size.get() > 0 && nextQueue(kinds) >= 0;
  }

  /** Takes the oldest goroutine of the next queue, and tells its run whether that held a burst. */
  public @Nullable Runnable poll(int kinds, LongRun run) {
    for (int index; size.get() > 0 && (index = nextQueue(kinds)) >= 0; ) {
      int kind = kindOf(index);
      if (kind == Admission.BURST && (burstTurns++ & 1) == 0) {
        index = oldestBurst(index);
      } else {
        cursors[kinds] = index;
      }
      run.isFromBurst = kind != Admission.OTHERS;
      Runnable task = queues[index].poll();
      if (task != null) {
        size.decrementAndGet();
        return task;
      }
    }
    return null;
  }

  /** Those of an unknown starter come from the global queue, where they waited before any here. */
  private int oldestBurst(int any) {
    if (any == UNKNOWN_STARTER || !queues[UNKNOWN_STARTER].isEmpty()) {
      return UNKNOWN_STARTER;
    }
    int oldest = any;
    for (int index = 0; index < STARTERS; index++) {
      oldest = holdsBurst(index) && burstAt[index] < burstAt[oldest] ? index : oldest;
    }
    return oldest;
  }

  private int nextQueue(int kinds) {
    int last = cursors[kinds];
    for (int step = 1; step <= queues.length; step++) {
      int index = (last + step) % queues.length;
      if (!queues[index].isEmpty() && (kindOf(index) & kinds) != 0) {
        return index;
      }
    }
    return -1;
  }

  private int kindOf(int index) {
    if (index >= WOKEN) {
      return Admission.WOKEN_CROWD;
    }
    return index == UNKNOWN_STARTER || holdsBurst(index) ? Admission.BURST : Admission.OTHERS;
  }
}
