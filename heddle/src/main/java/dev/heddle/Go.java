package dev.heddle;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.ScopedValues;
import dev.heddle.internal.sched.Preemption;
import dev.heddle.internal.sched.SchedulerCore;
import dev.heddle.internal.sched.Worker;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Starts goroutines. A goroutine is a virtual thread that Heddle schedules, so thread-locals, locks
 * and interrupts work as usual, and it does not keep the JVM alive.
 */
public final class Go {
  static {
    if (Preemption.isInstalled()) {
      Versions.requireOne();
    }
  }

  private Go() {}

  /**
   * Starts a goroutine on the caller's scheduler, or outside a goroutine on {@link
   * Scheduler#global}. What the task throws goes to the thread's uncaught exception handler.
   *
   * @return the started thread
   * @throws IllegalStateException if {@link #mode} is {@link Mode#UNAVAILABLE}
   */
  public static Thread go(Task task) {
    return SchedulerCore.current().start(null, asRunnable(task));
  }

  /** As {@link #go(Task)}, with a name for the thread. */
  public static Thread go(String name, Task task) {
    return SchedulerCore.current().start(Objects.requireNonNull(name, "name"), asRunnable(task));
  }

  /**
   * Makes a call that blocks its OS thread, such as a native call or a file read, and lets other
   * goroutines have the processor meanwhile. Without it that happens too, a millisecond or two
   * later. Outside a goroutine it simply makes the call.
   */
  public static <T extends @Nullable Object, X extends Exception> T blocking(Call<T, X> call)
      throws X {
    Objects.requireNonNull(call, "call");
    boolean handedOff = Worker.beginBlocking();
    try {
      return call.call();
    } finally {
      if (handedOff) {
        Worker.endBlocking(true);
      }
    }
  }

  /** How much of Heddle this JVM's command line allows. */
  public static Mode mode() {
    if (!SchedulerCore.isAvailable()) {
      return Mode.UNAVAILABLE;
    }
    return Preemption.isInstalled() ? Mode.AGENT : Mode.LIBRARY;
  }

  /** As {@link #go(Task)}, with the scoped values that {@link ScopedValues#capture} returned. */
  static void goWith(@Nullable Object bindings, Task task) {
    Thread goroutine = SchedulerCore.current().threadFactory().newThread(asRunnable(task));
    if (bindings != null) {
      ScopedValues.passTo(goroutine, bindings);
    }
    goroutine.start();
  }

  static Runnable asRunnable(Task task) {
    Objects.requireNonNull(task, "task");
    return () -> {
      try {
        task.run();
      } catch (Exception failure) {
        throw JdkThreads.rethrow(failure);
      }
    };
  }
}
