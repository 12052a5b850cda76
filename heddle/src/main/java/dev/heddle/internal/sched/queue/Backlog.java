package dev.heddle.internal.sched.queue;

import dev.heddle.internal.jdk.StackRoom;
import dev.heddle.internal.sched.policy.Tuning;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * New goroutines that are set aside while a crowd of long runs arrives, so that woken ones go first
 * and admission can hold them back. Each starter has a queue, and the queues take turns. One that
 * is long holds a <i>burst</i>, as does the queue of those whose starter is no longer known.
 *
 * <p>The count follows each change to a queue, and whoever adds then looks for a worker.
 */
public final class Backlog {
  /** Threads that were made one after another share no queue. */
  private static final int STARTERS = 31;

  private final GlobalQueue[] queues = new GlobalQueue[STARTERS + 1];

  // Changed by whoever adds or takes.
  private final AtomicInteger size = new AtomicInteger();
  private volatile int cursor;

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

  /** Adds a goroutine, whose starter may be unknown. */
  public void add(Runnable task, @Nullable Thread starter) {
    StackRoom.require();
    queues[starter == null ? STARTERS : (int) (starter.threadId() % STARTERS)].add(task);
    size.incrementAndGet();
  }

  /** Whether {@link #poll} would find a goroutine. */
  public boolean has(boolean evenOfBurst) {
    return size.get() > 0 && (evenOfBurst || nextQueue(false) >= 0);
  }

  /** Takes the oldest goroutine of the next starter. */
  public @Nullable Runnable poll(boolean evenOfBurst) {
    for (int index; size.get() > 0 && (index = nextQueue(evenOfBurst)) >= 0; ) {
      cursor = index;
      Runnable task = queues[index].poll();
      if (task != null) {
        size.decrementAndGet();
        return task;
      }
    }
    return null;
  }

  private int nextQueue(boolean evenOfBurst) {
    int last = cursor;
    for (int step = 1; step <= queues.length; step++) {
      int index = (last + step) % queues.length;
      int waiting = queues[index].size();
      if (waiting > 0 && (evenOfBurst || (index < STARTERS && waiting <= Tuning.BURST))) {
        return index;
      }
    }
    return -1;
  }
}
