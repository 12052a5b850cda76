package dev.heddle;

import dev.heddle.internal.os.RuntimeThread;
import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.sched.SchedulerCore;

/** Starts work that a timer or a cancellation sets off, and that must not run on a carrier. */
final class Callbacks {
  private Callbacks() {}

  /** Loads what {@link #start} needs, so that a carrier will not have to. */
  static void preload() {
    var unused = SchedulerCore.isAvailable();
  }

  /** Runs {@code action} in a new goroutine, or in an ordinary virtual thread given no JVM flag. */
  static Thread start(Runnable action) {
    while (true) {
      try {
        return startNow(action);
      } catch (OutOfMemoryError full) {
        if (!(Thread.currentThread() instanceof RuntimeThread)) {
          throw full;
        }
        Warnings.survive(full); // No caller would learn that the action was lost.
      }
    }
  }

  private static Thread startNow(Runnable action) {
    return SchedulerCore.isAvailable()
        ? SchedulerCore.current().start(null, action)
        : Thread.ofVirtual().inheritInheritableThreadLocals(false).start(action);
  }
}
