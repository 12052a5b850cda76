package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.StackRoom;
import dev.heddle.internal.os.ThreadProbe;
import dev.heddle.internal.os.TimerSlack;
import dev.heddle.internal.timer.Clock;
import java.lang.invoke.MethodHandles;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * Loads what sysmon and the workers need before they first need it. A class loader takes locks that
 * an unmounted goroutine can hold, and a class that fails to initialise on an overflowing stack
 * stays broken.
 */
final class Preload {
  static {
    Class<?>[] needed = {
      Worker.class,
      RunQueue.class,
      Counters.class,
      Slice.class,
      Search.class,
      HandOffPace.class,
      IdleWait.class,
      IdleWait.Outcome.class,
      LongQueue.Interrupted.class,
      Preemption.class,
      Preemption.Straggler.class,
      DelaySampler.Timed.class,
      Events.class,
      EventSink.Mark.class,
      Observation.class,
      Schedulers.class,
      Offence.class,
      Timeout.class,
      PoolMember.class,
      Warnings.class,
      StackRoom.class,
      TimerSlack.class,
      Clock.class,
      LockSupport.class,
      ThreadLocalRandom.class
    };
    try {
      for (Class<?> type : needed) {
        MethodHandles.lookup().ensureInitialized(type);
      }
    } catch (IllegalAccessException impossible) {
      throw new LinkageError("a class of the scheduler is out of its reach", impossible);
    }
    if (!Preemption.isInstalled()) {
      JdkThreads.startJdkPollers();
    }
    JdkThreads.pin();
    try {
      ThreadProbe.ofCurrentThread().isBlocked(0, 0);
    } finally {
      JdkThreads.unpin();
    }
  }

  private Preload() {}

  /** Has the class initialiser run, once. */
  static void run() {}
}
