package dev.heddle.internal.sched;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The preempted goroutines, which run when no short one waits.
 *
 * <p>One that was <i>interrupted</i> for a short goroutine keeps the rest of its slice and resumes
 * first, since it may hold a lock or be nearly done. One whose slice <i>expired</i> waits behind
 * all the others. A goroutine is long only from here to its next block or yield.
 */
final class LongQueue {
  private static final int MOST_SEARCHED = 4096;

  private final GlobalQueue interrupted = new GlobalQueue(16);
  private final GlobalQueue expired = new GlobalQueue(16);

  /** A goroutine with part of its slice left. */
  record Interrupted(Runnable task, long nanosLeft) implements Runnable {
    @Override
    public void run() {
      task.run();
    }
  }

  void add(Runnable task, long nanosLeft) {
    if (nanosLeft > 0) {
      interrupted.add(new Interrupted(task, nanosLeft));
    } else {
      expired.add(task);
    }
  }

  /** The next goroutine, wrapped in {@link Interrupted} if it has only part of a slice. */
  @Nullable Runnable poll(boolean expiredFirst) {
    Runnable task = (expiredFirst ? expired : interrupted).poll();
    return task != null ? task : (expiredFirst ? interrupted : expired).poll();
  }

  /** Whether {@code task} is among the few thousand that have waited longest. */
  boolean holds(Runnable task) {
    Predicate<@Nullable Runnable> isTask =
        entry -> {
          Runnable inner = entry instanceof Interrupted part ? part.task : entry;
          return task == (inner instanceof DelaySampler.Timed timed ? timed.task() : inner);
        };
    return interrupted.anyMatch(MOST_SEARCHED, isTask) || expired.anyMatch(MOST_SEARCHED, isTask);
  }

  int size() {
    return interrupted.size() + expired.size();
  }

  boolean isEmpty() {
    return interrupted.isEmpty() && expired.isEmpty();
  }
}
