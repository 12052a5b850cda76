package dev.heddle.internal.sched.queue;

import dev.heddle.internal.jdk.PaddedSpinLock;
import dev.heddle.internal.jdk.StackRoom;
import org.jspecify.annotations.Nullable;

/**
 * An unbounded queue of runnable goroutines that all workers share, first in and first out.
 *
 * <p>Invariant: room is made before a task leaves its old place, so running out of memory or stack
 * loses none. The array shrinks again as the queue drains.
 */
public final class GlobalQueue extends PaddedSpinLock {
  private final int minimumCapacity;

  // Guarded by the lock. The capacity is a power of two.
  private @Nullable Runnable[] tasks;
  private int head;

  /** Written under the lock, read by anyone. */
  private volatile int size;

  public GlobalQueue(int minimumCapacity) {
    this.minimumCapacity = minimumCapacity;
    this.tasks = new Runnable[minimumCapacity];
  }

  public int size() {
    return size;
  }

  public boolean isEmpty() {
    return size == 0;
  }

  public void add(Runnable task) {
    lock();
    try {
      makeRoom(1);
      int count = size;
      tasks[(head + count) & (tasks.length - 1)] = task;
      size = count + 1;
    } finally {
      locked = false;
    }
  }

  /** Moves every task of {@code source} here. */
  public void absorbAll(RunQueue source) {
    if (source.size() > 0) {
      absorb(source, source.capacity() + 1);
    }
  }

  /** Moves up to {@code limit} tasks here: the oldest of the ring, and then {@code runnext}. */
  public void absorb(RunQueue source, int limit) {
    StackRoom.require();
    lock();
    int count = size;
    try {
      makeRoom(limit);
      for (int end = count + limit; count < end; count++) {
        Runnable task = source.pollRing();
        if (task == null && (task = source.pollNext()) == null) {
          break;
        }
        tasks[(head + count) & (tasks.length - 1)] = task;
      }
    } finally {
      size = count;
      locked = false;
    }
  }

  /**
   * Moves up to {@code limit} tasks to the caller's own ring, and returns how many (globrunqget).
   */
  public int refill(RunQueue ring, int limit) {
    if (size == 0) {
      return 0;
    }
    lock();
    try {
      int count = size;
      int moved = 0;
      for (Runnable task; moved < limit && (task = tasks[head]) != null && ring.offer(task); ) {
        dropHead();
        moved++;
      }
      shrinkTo(count - moved);
      return moved;
    } finally {
      locked = false;
    }
  }

  public @Nullable Runnable poll() {
    if (size == 0) {
      return null;
    }
    lock();
    try {
      Runnable task = tasks[head];
      if (task != null) {
        dropHead();
        shrinkTo(size - 1);
      }
      return task;
    } finally {
      locked = false;
    }
  }

  private void dropHead() {
    tasks[head] = null;
    head = (head + 1) & (tasks.length - 1);
  }

  private void shrinkTo(int count) {
    size = count;
    if (count == 0 && tasks.length > minimumCapacity) {
      try {
        resize(Math.max(tasks.length / 4, minimumCapacity));
      } catch (OutOfMemoryError full) {
        // The large array serves until the next chance.
      }
    }
  }

  private void makeRoom(int more) {
    if (size + more > tasks.length) {
      resize(Integer.highestOneBit(size + more - 1) * 2);
    }
  }

  private void resize(int capacity) {
    var resized = new Runnable[capacity];
    int beforeWrap = Math.min(size, tasks.length - head);
    System.arraycopy(tasks, head, resized, 0, beforeWrap);
    System.arraycopy(tasks, 0, resized, beforeWrap, size - beforeWrap);
    tasks = resized;
    head = 0;
  }
}
