package dev.heddle.internal.os;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A daemon thread of Heddle's own, which inherits nothing from whoever happened to start it.
 *
 * <p>A pinned virtual thread parks on its carrier's permit, and would return early from one that
 * was left over. So the thread is unparked only once it has said that it is <i>asleep</i>. A {@link
 * #wake} while it is <i>awake</i> only marks it <i>woken</i>, which ends its next sleep at once.
 */
public class RuntimeThread extends CallingThread {
  private static final int AWAKE = 0;
  private static final int ASLEEP = 1;
  private static final int WOKEN = 2;

  /** How long an unpark that lost the race with a timeout is given to arrive. */
  private static final long LATE_UNPARK_NANOS = 20_000;

  /** Apart from any group that the program may interrupt. */
  private static final ThreadGroup GROUP = new ThreadGroup(rootGroup(), "heddle");

  /** How soon the kernel gives this thread a busy core. */
  public final Quantum quantum = new Quantum();

  /** Set to woken by anyone, and otherwise by this thread. */
  private final AtomicInteger wakefulness = new AtomicInteger();

  /** An unstarted thread. */
  public RuntimeThread(String name, @Nullable Runnable body) {
    super(GROUP, body, name);
    setDaemon(true);
    setPriority(NORM_PRIORITY);
    setContextClassLoader(ClassLoader.getSystemClassLoader());
  }

  /** This thread only: waits for {@link #wake}, for up to {@code nanos}. It may return early. */
  public final void awaitWake(Object blocker, long nanos) {
    if (!wakefulness.compareAndSet(AWAKE, ASLEEP)) {
      wakefulness.getAndSet(AWAKE);
      return;
    }
    Thread.interrupted(); // A stray interrupt would turn the wait into a spin.
    long start = System.nanoTime();
    LockSupport.parkNanos(blocker, nanos);
    if (wakefulness.getAndSet(AWAKE) == WOKEN && System.nanoTime() - start >= nanos) {
      LockSupport.parkNanos(blocker, LATE_UNPARK_NANOS);
    }
  }

  /** Ends the present or next {@link #awaitWake}. */
  public final void wake() {
    if (wakefulness.getAndSet(WOKEN) == ASLEEP) {
      LockSupport.unpark(this);
    }
  }

  /** The group that holds every platform thread. */
  public static ThreadGroup rootGroup() {
    ThreadGroup group = Thread.currentThread().getThreadGroup();
    while (group.getParent() != null) {
      group = group.getParent();
    }
    return group;
  }
}
