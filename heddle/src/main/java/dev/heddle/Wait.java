package dev.heddle;

import dev.heddle.internal.jdk.Handles;
import dev.heddle.internal.sched.observe.WaitReason;
import dev.heddle.internal.timer.Clock;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * One thread's wait, and its park blocker. It is <i>pending</i>, then <i>settled</i> for good by
 * one atomic step: with a ticket by the thread that made a transfer for it, or as {@link
 * #ABANDONED} by its own thread. That one step decides every race between a transfer, a timeout and
 * an interrupt.
 */
abstract class Wait implements WaitReason {
  static final int PENDING = 0;
  static final int ABANDONED = -1;

  private static final VarHandle OUTCOME =
      Handles.field(MethodHandles.lookup(), "outcome", int.class);

  /** Waking a platform thread takes about this long, so one spins for as long before it parks. */
  private static final long PLATFORM_SPIN_NANOS =
      Runtime.getRuntime().availableProcessors() > 1 ? 5_000 : 0;

  final Thread thread = Thread.currentThread();

  /** Written once, by whoever settles the wait. */
  volatile int outcome;

  /** Written by {@link #thread} before it parks. */
  boolean hasTimeout;

  /** Any duration as nanoseconds. The huge ones become {@link Clock#NEVER}. */
  static long nanos(Duration duration) {
    return TimeUnit.NANOSECONDS.convert(Objects.requireNonNull(duration, "the duration is null"));
  }

  static void throwIfInterrupted() throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
  }

  /** Ends the wait with a positive ticket, unless it has ended already. */
  final boolean settle(int ticket) {
    return OUTCOME.compareAndSet(this, PENDING, ticket);
  }

  /** Ends the wait as {@link #ABANDONED}, unless it has ended already. */
  boolean abandon() {
    return OUTCOME.compareAndSet(this, PENDING, ABANDONED);
  }

  /**
   * Parks until the wait is settled, abandoning it at {@code deadline} or on an interrupt, whose
   * flag stays set. Returns the outcome.
   */
  final int park(long deadline) {
    try {
      if (!thread.isVirtual()) {
        spin();
      }
      while (outcome == PENDING) {
        if (deadline == Clock.NEVER) {
          LockSupport.park(this);
        } else {
          parkUntil(deadline);
        }
        if (outcome == PENDING && thread.isInterrupted()) {
          abandon();
        }
      }
    } catch (VirtualMachineError exhausted) {
      // A wait left pending would swallow a value. One that has been given a value returns it.
      if (abandon()) {
        throw exhausted;
      }
    }
    return outcome;
  }

  private void spin() {
    for (long end = Clock.after(PLATFORM_SPIN_NANOS); outcome == PENDING && Clock.now() < end; ) {
      Thread.onSpinWait();
    }
  }

  private void parkUntil(long deadline) {
    long remaining = deadline - Clock.now();
    if (remaining > 0) {
      hasTimeout = true;
      LockSupport.parkNanos(this, remaining);
    } else {
      abandon();
    }
  }
}
