package dev.heddle;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.ScopedValues;
import java.nio.channels.ClosedByInterruptException;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Goroutines that succeed or fail together. The first failure cancels the group's context, and
 * cancelling that context, by any route, interrupts every task.
 *
 * <p>Every task sees the {@code ScopedValue} bindings that were in force when the group was opened,
 * whichever thread starts it. Close the group within the scope of those bindings, or its tasks go
 * on seeing them after that scope has ended.
 *
 * {@snippet :
 * try (var group = ErrGroup.open(context, 8)) {
 *   for (Path file : files) {
 *     group.go(() -> upload(file));
 *   }
 *   group.await();
 * }
 * }
 */
public final class ErrGroup implements AutoCloseable {
  private final Context context;
  private final @Nullable Semaphore slots;
  private final WaitGroup running = new WaitGroup();

  /** The opener's scoped values. It is null only in a JVM that cannot start a goroutine. */
  private final @Nullable Object bindings = JdkThreads.ACCESSIBLE ? ScopedValues.capture() : null;

  /** Set by the first task to fail, before it is counted out. */
  private final AtomicReference<@Nullable Throwable> firstFailure = new AtomicReference<>();

  /**
   * Set by {@link #finish}, which then waits again. A starter counts itself in and then reads this,
   * so it is either refused or waited for.
   */
  private volatile boolean finished;

  private ErrGroup(Context parent, int limit) {
    context = Objects.requireNonNull(parent, "the parent context is null").child();
    slots = limit < 0 ? null : new Semaphore(limit);
  }

  /** A group whose context is a child of {@code parent}. */
  public static ErrGroup open(Context parent) {
    return new ErrGroup(parent, -1);
  }

  /** A group that runs up to {@code limit} tasks at a time. A negative limit means none. */
  public static ErrGroup open(Context parent, int limit) {
    return new ErrGroup(parent, limit);
  }

  /**
   * The group's context. The first failure cancels it and is its cause; finishing cancels it too.
   */
  public Context context() {
    return context;
  }

  /**
   * Starts {@code task} in a goroutine, first waiting until the group is below its limit. Tasks may
   * start further tasks. One that starts after cancellation runs with its interrupt flag set.
   *
   * @throws IllegalStateException if {@link #await} or {@link #close} has finished the group
   */
  public void go(Task task) throws InterruptedException {
    Objects.requireNonNull(task, "the task is null");
    if (slots != null) {
      slots.acquire();
    }
    start(task);
  }

  /** As {@link #go}, but returns false if the group is at its limit. */
  public boolean tryGo(Task task) {
    Objects.requireNonNull(task, "the task is null");
    boolean admitted = slots == null || slots.tryAcquire();
    if (admitted) {
      start(task);
    }
    return admitted;
  }

  private void start(Task task) {
    boolean counted = false;
    try {
      running.add(1);
      counted = true;
      if (finished) {
        throw new IllegalStateException("the ErrGroup has finished, and starts no more tasks");
      }
      Go.goWith(bindings, () -> run(task));
    } catch (RuntimeException | Error notStarted) {
      countOut(counted);
      throw notStarted;
    }
  }

  private void run(Task task) {
    try {
      context.call(
          () -> {
            task.run();
            return task;
          });
    } catch (Throwable thrown) {
      Throwable cause = context.cause();
      Throwable failure = cause != null && isEffectOfCancelling(thrown) ? cause : thrown;
      if (firstFailure.compareAndSet(null, failure)) {
        context.cancel(failure);
      }
    } finally {
      countOut(true);
    }
  }

  private static boolean isEffectOfCancelling(Throwable thrown) {
    return thrown instanceof InterruptedException
        || thrown instanceof CancellationException
        || thrown instanceof ClosedByInterruptException;
  }

  private void countOut(boolean counted) {
    if (slots != null) {
      slots.release();
    }
    if (counted) {
      running.done();
    }
  }

  /**
   * Waits for every task, and finishes the group. No task outlives this call, however it ends. A
   * task of the group must not call it.
   *
   * @throws ExecutionException with the first failure as its cause. When a task merely gave way to
   *     the context's cancellation, that is the context's cause, such as a timeout.
   * @throws InterruptedException if the caller was interrupted, which cancels the tasks
   */
  public void await() throws InterruptedException, ExecutionException {
    if (finish()) {
      throw new InterruptedException("interrupted while waiting for an ErrGroup");
    }
    Throwable failure = firstFailure.get();
    if (failure != null) {
      throw new ExecutionException(failure);
    }
  }

  /**
   * Cancels the tasks that remain, waits for them even if interrupted, and finishes the group. Only
   * {@link #await} reports failures.
   */
  @Override
  public void close() {
    context.cancel();
    if (finish()) {
      Thread.currentThread().interrupt();
    }
  }

  /** Waits for every task and refuses further ones. Returns whether it consumed an interrupt. */
  private boolean finish() {
    boolean interrupted = false;
    while (true) {
      try {
        running.await();
        finished = true;
        running.await();
        context.cancel();
        return interrupted;
      } catch (InterruptedException interrupt) {
        interrupted = true;
        context.cancel();
      }
    }
  }
}
