package dev.heddle.internal.jdk;

import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Takes one virtual thread through its life on the calling thread, to prove that this JDK treats a
 * {@link SchedulerPool} as Heddle expects. That also links what a worker needs to run one. The only
 * wait has a timeout, so a JDK that differs cannot make it hang.
 */
public final class Proof extends SchedulerPool implements Runnable {
  private static final long WAIT_NANOS = 1_000_000_000;

  // Written on the proving thread, and by the virtual thread that it carries.
  private @Nullable Runnable submitted;
  private @Nullable Runnable timeout;
  private @Nullable Thread carrier;

  private Proof() {}

  /**
   * Runs the proof, on a platform thread.
   *
   * @throws IllegalStateException or {@link LinkageError} if this JDK is not as expected
   */
  public static void require() {
    try {
      new Proof().prove();
    } catch (UnsupportedOperationException noContinuations) {
      throw new IllegalStateException(
          "this JVM's virtual threads cannot be given a scheduler", noContinuations);
    }
  }

  private void prove() {
    Thread virtual = JdkThreads.virtualBuilder(this).unstarted(this);
    virtual.start();
    require(submitted != null && Tasks.isNew(submitted), "starts");
    resume(virtual);
    require(!JdkThreads.hasPermit(virtual), "parks");
    require(carrier == Thread.currentThread(), "mounts");
    require(submitted != null && Tasks.hasYielded(submitted), "yields");
    resume(virtual);
    if (timeout != null) {
      timeout.run();
      resume(virtual);
    }
    require(!virtual.isAlive(), "ends");
    require(timeout != null || !Release.CURRENT.schedulersKeepTimeouts(), "waits");
  }

  private void resume(Thread virtual) {
    Runnable task = submitted;
    submitted = null;
    require(Tasks.threadOf(task) == virtual, "is submitted");
    if (task != null) {
      task.run();
    }
  }

  private static void require(boolean condition, String step) {
    if (!condition) {
      throw new IllegalStateException("a virtual thread " + step + " in an unexpected way");
    }
  }

  /** The virtual thread's body. */
  @Override
  public void run() {
    JdkThreads.pin();
    carrier = JdkThreads.carrier();
    JdkThreads.unpin();
    Thread.yield();
    if (Release.CURRENT.schedulersKeepTimeouts()) {
      LockSupport.parkNanos(WAIT_NANOS);
    }
  }

  @Override
  public void execute(Runnable task) {
    submitted = task;
  }

  @Override
  @SuppressWarnings("NullAway") // The JDK cancels a timeout only if it was given one.
  protected ScheduledFuture<?> startTimeout(Runnable wake, long nanos) {
    timeout = wake;
    return null;
  }
}
