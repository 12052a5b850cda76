package dev.heddle.internal.diag.dump;

import dev.heddle.internal.jdk.Frames.Sign;
import dev.heddle.internal.jdk.ThreadInspection;
import dev.heddle.internal.jdk.ThreadUsage;
import dev.heddle.internal.sched.Schedulers;
import dev.heddle.internal.sched.observe.Carrier;
import dev.heddle.internal.sched.observe.WaitReason;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One look at one thread, which needs nothing of that thread or of its scheduler.
 *
 * @param timed whether its wait will end unaided
 * @param pinned whether it waits without giving up its worker
 * @param timedWaitNanos how long it has been in a timed wait, or 0
 */
record ThreadSample(
    Thread thread,
    Activity activity,
    @Nullable Object blocker,
    Stack stack,
    boolean timed,
    boolean pinned,
    long timedWaitNanos) {
  private static final int ATTEMPTS = 3;

  static boolean isGoroutine(Thread thread) {
    return thread.isVirtual() && Schedulers.isHeddle(ThreadInspection.schedulerOf(thread));
  }

  /** Looks at {@code thread}, and returns null if it has ended. */
  static @Nullable ThreadSample of(Thread thread) {
    for (int attempt = 1; ; attempt++) {
      Thread.State state = thread.getState();
      Object blocker = LockSupport.getBlocker(thread);
      Thread carrier = ThreadInspection.carrierOf(thread);
      Stack stack = Stack.of(thread.getStackTrace());
      if (!thread.isAlive()) {
        return null;
      }
      boolean steady = state == thread.getState() && blocker == LockSupport.getBlocker(thread);
      if (steady && state != Thread.State.RUNNABLE) {
        return waiting(thread, state, blocker, stack, carrier != null);
      } else if (steady || attempt == ATTEMPTS) {
        return new ThreadSample(thread, activityOn(carrier), null, stack, false, false, 0);
      }
    }
  }

  /** The activity of a runnable goroutine that is on {@code carrier}, or on none. */
  static Activity activityOn(@Nullable Thread carrier) {
    if (carrier == null || (carrier instanceof Carrier worker && worker.isPreempted())) {
      return Activity.RUNNABLE;
    }
    ThreadUsage.prepare();
    return ThreadUsage.isInNative(carrier) ? Activity.NATIVE_CALL : Activity.RUNNING;
  }

  private static ThreadSample waiting(
      Thread thread, Thread.State state, @Nullable Object blocker, Stack stack, boolean pinned) {
    Activity activity = Activity.ofWait(state, blocker, stack);
    boolean timed = state == Thread.State.TIMED_WAITING;
    long waited = 0;
    if (timed && thread.isVirtual() && !pinned) {
      TimeUnit unit = stack.shows(Sign.MONITOR_WAIT) ? TimeUnit.MILLISECONDS : TimeUnit.NANOSECONDS;
      waited = ThreadInspection.timedWaitNanos(thread, unit);
    }
    timed |= blocker instanceof WaitReason reason && reason.isTimed();
    return new ThreadSample(thread, activity, blocker, stack, timed, pinned, waited);
  }

  /** Whether this is a thread that the JDK or Heddle keeps for its own use. */
  boolean belongsToRuntime() {
    return activity == Activity.IDLE_IN_POOL || stack.shows(Sign.POLLING);
  }
}
