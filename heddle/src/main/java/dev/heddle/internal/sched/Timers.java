package dev.heddle.internal.sched;

import dev.heddle.internal.os.RuntimeThread;
import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.timer.Clock;
import dev.heddle.internal.timer.Timer;
import dev.heddle.internal.timer.TimerHeap;
import java.util.concurrent.locks.LockSupport;

/** Starts timers: on the caller's processor, or on one plain thread for callers outside Heddle. */
public final class Timers {
  private Timers() {}

  /** Starts a timer that is at rest. One due {@link Clock#NEVER} stays pending until cancelled. */
  public static void start(Timer timer, long deadline) {
    SchedulerCore core = SchedulerCore.servedByCarrier();
    if (core != null) {
      core.startTimer(timer, deadline);
    } else {
      PlainThread.INSTANCE.start(timer, deadline);
    }
  }

  /** It publishes {@link #wakeAt} before reading the heap; adders do the reverse. */
  private static final class PlainThread implements Runnable {
    static final PlainThread INSTANCE = new PlainThread();

    static {
      INSTANCE.thread.start();
    }

    private final TimerHeap heap = new TimerHeap();
    private final Thread thread = new RuntimeThread("heddle-timers", this);

    /** When the thread will wake by itself, or 0 while it is awake. Written by the thread. */
    private volatile long wakeAt;

    void start(Timer timer, long deadline) {
      heap.add(timer, deadline);
      if (deadline < wakeAt) {
        LockSupport.unpark(thread);
      }
    }

    @Override
    public void run() {
      while (true) {
        try {
          wakeAt = Clock.NEVER;
          long deadline = heap.earliest();
          wakeAt = deadline;
          Thread.interrupted(); // A stray interrupt would turn the wait into a spin.
          LockSupport.parkNanos(this, deadline - Clock.now());
          wakeAt = 0;
          heap.fireDue(Clock.now(), Integer.MAX_VALUE);
        } catch (Throwable failure) {
          Warnings.survive(failure);
        }
      }
    }
  }
}
