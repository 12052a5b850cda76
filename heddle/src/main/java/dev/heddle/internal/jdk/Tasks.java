package dev.heddle.internal.jdk;

import java.lang.invoke.VarHandle;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import org.jspecify.annotations.Nullable;

/** Reads the virtual thread behind a task that the JDK submitted. Every answer may be stale. */
public final class Tasks {
  private static final Class<?> VIRTUAL = Internals.type("java.lang.VirtualThread");
  static final Runnable SAMPLE = sample();
  private static final Class<?> TASK = SAMPLE.getClass();
  private static final VarHandle THREAD = Internals.field(TASK, "arg$1");
  static final VarHandle STATE = Internals.field(VIRTUAL, "state");
  private static final @Nullable VarHandle TIMEOUT =
      Release.CURRENT.schedulersKeepTimeouts() ? Internals.field(VIRTUAL, "timeoutTask") : null;
  private static final VarHandle BLOCKER = Internals.field(Thread.class, "parkBlocker");
  private static final int STARTED = Internals.intConstant(VIRTUAL, "STARTED");
  private static final int YIELDED = Internals.intConstant(VIRTUAL, "YIELDED");
  private static final int PINNED = Internals.intConstant(VIRTUAL, "PINNED");
  private static final int TIMED_PINNED = Internals.intConstant(VIRTUAL, "TIMED_PINNED");

  /** Where monitors pin, no thread is ever unmounted in this state or the next. */
  private static final int BLOCKED =
      Release.CURRENT.monitorsPin() ? -1 : Internals.intConstant(VIRTUAL, "BLOCKED");

  private static final int UNBLOCKED =
      Release.CURRENT.monitorsPin() ? -1 : Internals.intConstant(VIRTUAL, "UNBLOCKED");

  static {
    // Links the reads.
    var unused =
        isNew(SAMPLE) || hasTimedOut(SAMPLE) || lockWaiter(SAMPLE) != null || sourceOf(SAMPLE) == 0;
  }

  private Tasks() {}

  private static Runnable sample() {
    var never = new Never();
    Thread unstarted = JdkThreads.virtualBuilder(never).unstarted(never);
    return (Runnable) Internals.field(VIRTUAL, "runContinuation").get(unstarted);
  }

  /** Stands for a scheduler and a body that are never used. A lambda would slow start-up. */
  private static final class Never implements Executor, Runnable {
    @Override
    public void execute(Runnable task) {}

    @Override
    public void run() {}
  }

  /** The virtual thread that {@code task} resumes, if the JDK submitted it for one. */
  public static @Nullable Thread threadOf(@Nullable Runnable task) {
    return task != null && task.getClass() == TASK ? (Thread) THREAD.get(task) : null;
  }

  /** Whether the task's thread has yet to run. */
  public static boolean isNew(Runnable task) {
    return isIn(threadOf(task), STARTED);
  }

  /** Whether the task's thread is runnable because it yielded. */
  public static boolean hasYielded(Runnable task) {
    return isIn(threadOf(task), YIELDED);
  }

  /** Whether the task's thread is runnable because its sleep or timeout is known to have ended. */
  public static boolean hasTimedOut(Runnable task) {
    Thread thread = threadOf(task);
    return thread != null
        && TIMEOUT != null
        && (Object) TIMEOUT.get(thread) instanceof Future<?> timer
        && timer.isDone();
  }

  /**
   * A positive number for what the task's thread has just waited on, which all monitors share. It
   * is -1 for a socket, and whatever else names no blocker.
   */
  public static int sourceOf(Runnable task) {
    Thread thread = threadOf(task);
    Object blocker = thread == null ? null : (Object) BLOCKER.get(thread);
    return blocker != null
        ? System.identityHashCode(blocker) | 1
        : isIn(thread, UNBLOCKED) ? 2 : -1;
  }

  /** Whether the task's thread has parked, and could not leave its carrier. */
  public static boolean isParkedPinned(@Nullable Runnable task) {
    return isIn(threadOf(task), PINNED) || isIn(threadOf(task), TIMED_PINNED);
  }

  /** The task's thread, if it waits for a monitor or on a synchronizer. */
  public static @Nullable Thread lockWaiter(Runnable task) {
    Thread thread = threadOf(task);
    return thread != null
            && (isIn(thread, BLOCKED)
                || (Object) BLOCKER.get(thread) instanceof AbstractOwnableSynchronizer)
        ? thread
        : null;
  }

  private static boolean isIn(@Nullable Thread thread, int state) {
    return thread != null && (int) STATE.get(thread) == state;
  }
}
