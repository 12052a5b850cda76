package dev.heddle.internal.sched;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The preempted goroutines, which run when no short one waits.
 *
 * <p>One that was <i>interrupted</i> for a short goroutine keeps the rest of its slice and resumes
 * first, since it may hold a lock or be nearly done. One whose slice <i>expired</i> waits behind
 * all the others. A goroutine is long only from here to its next block or yield.
 */
final class LongQueue {
  private final GlobalQueue interrupted = new GlobalQueue(16);
  private final GlobalQueue expired = new GlobalQueue(16);

  /** What the JDK submitted for each entry. Only workers change it, between goroutines. */
  private final Set<Runnable> members = ConcurrentHashMap.newKeySet();

  /** A goroutine with part of its slice left. */
  record Interrupted(Runnable task, long nanosLeft) implements Runnable {
    @Override
    public void run() {
      task.run();
    }
  }

  void add(Runnable task, long nanosLeft) {
    if (!members.add(unwrap(task))) {
      return;
    }
    try {
      (nanosLeft > 0 ? interrupted : expired)
          .add(nanosLeft > 0 ? new Interrupted(task, nanosLeft) : task);
    } catch (OutOfMemoryError full) {
      members.remove(unwrap(task)); // The JDK submits it again.
      throw full;
    }
  }

  /** The next goroutine, wrapped in {@link Interrupted} if it has only part of a slice. */
  @Nullable Runnable poll(boolean expiredFirst) {
    Runnable task = (expiredFirst ? expired : interrupted).poll();
    task = task != null ? task : (expiredFirst ? interrupted : expired).poll();
    if (task != null) {
      members.remove(unwrap(task));
    }
    return task;
  }

  /**
   * Whether {@code task} is yet to be taken from here. Reading a queued thread's stack makes the
   * JDK submit it once more, and a goroutine that never blocks would keep both places for good.
   */
  boolean holds(Runnable task) {
    return !isEmpty() && members.contains(task);
  }

  private static Runnable unwrap(Runnable entry) {
    Runnable inner = entry instanceof Interrupted part ? part.task : entry;
    return inner instanceof DelaySampler.Timed timed ? timed.task() : inner;
  }

  int size() {
    return interrupted.size() + expired.size();
  }

  boolean isEmpty() {
    return interrupted.isEmpty() && expired.isEmpty();
  }
}
