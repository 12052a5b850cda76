package dev.heddle.internal.jdk;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * A lock that carriers and virtual threads can share, because nobody unmounts while holding it or
 * waiting for it. A monitor cannot do that job: its next owner may be an unmounted virtual thread
 * that needs the very carrier that is waiting.
 *
 * <p>A critical section is short, never blocks and calls none of the program's code. It ends with
 * {@code finally { locked = false; }}: a field write, unlike a call, cannot overflow the stack.
 */
public class SpinLock {
  private static final VarHandle LOCKED =
      Handles.field(MethodHandles.lookup(), "locked", boolean.class);
  private static final int SPINS_BEFORE_YIELD = 64;

  /**
   * After this many attempts the holder has surely lost its core, and waiters that stayed runnable
   * would keep it from getting one.
   */
  private static final int ATTEMPTS_BEFORE_SLEEP = SPINS_BEFORE_YIELD + 32;

  private static final long SLEEP_NANOS = 20_000;

  /** Set by {@link #lock}, cleared by the holder. */
  public volatile boolean locked;

  /** Takes the lock. It is not reentrant. */
  public final void lock() {
    if (!LOCKED.compareAndSet(this, false, true)) {
      contend();
    }
  }

  /** Takes the lock after a failed first try. A subclass may wait before it calls this. */
  protected void contend() {
    int attempts = 0;
    do {
      pause(attempts++);
    } while (locked || !LOCKED.compareAndSet(this, false, true));
  }

  /**
   * Waits a moment for another thread, yielding the core and then sleeping as {@code attempts}
   * grows.
   */
  public static void pause(int attempts) {
    if (attempts >= 0 && attempts < SPINS_BEFORE_YIELD) {
      Thread.onSpinWait();
    } else if (attempts >= 0 && attempts < ATTEMPTS_BEFORE_SLEEP) {
      JdkThreads.yieldCarrier();
    } else {
      JdkThreads.sleepCarrier(SLEEP_NANOS);
    }
  }
}
