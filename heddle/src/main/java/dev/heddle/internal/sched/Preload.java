package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.DirectMemory;
import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.StackRoom;
import dev.heddle.internal.jdk.Tasks;
import dev.heddle.internal.jdk.ThreadUsage;
import dev.heddle.internal.os.ThreadLimits;
import dev.heddle.internal.os.ThreadProbe;
import dev.heddle.internal.os.TimerSlack;
import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.poll.EventBatch;
import dev.heddle.internal.sched.observe.Counters;
import dev.heddle.internal.sched.observe.DelaySampler;
import dev.heddle.internal.sched.observe.EventSink;
import dev.heddle.internal.sched.observe.Events;
import dev.heddle.internal.sched.observe.Observation;
import dev.heddle.internal.sched.observe.Offence;
import dev.heddle.internal.sched.policy.Admission;
import dev.heddle.internal.sched.policy.LongRun;
import dev.heddle.internal.sched.queue.RunNextPace;
import dev.heddle.internal.sched.queue.RunQueue;
import dev.heddle.internal.timer.Clock;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * Loads what sysmon and the workers need before they first need it. A class loader takes locks that
 * an unmounted goroutine can hold, and a class that fails to initialise on an overflowing stack
 * stays broken.
 */
public final class Preload {
  static {
    Class<?>[] needed = {
      Worker.class,
      RunQueue.class,
      Counters.class,
      Run.class,
      DirectMemory.class,
      LongRun.State.class,
      Stall.class,
      Checkpoint.class,
      Admission.Pausing.class,
      ThreadLimits.class,
      Tasks.class,
      Search.class,
      RunNextPace.class,
      IdleWait.class,
      IdleWait.Outcome.class,
      Preemption.class,
      DelaySampler.Timed.class,
      Events.class,
      EventSink.Mark.class,
      Observation.class,
      Schedulers.class,
      Offence.class,
      Timeout.class,
      EventBatch.class,
      Warnings.class,
      StackRoom.class,
      TimerSlack.class,
      Clock.class,
      LockSupport.class,
      ThreadLocalRandom.class
    };
    for (Class<?> type : needed) {
      initialise(type);
    }
    var unused = new LongRun(); // Loads its parts.
    ThreadUsage.allocatedBytes(JdkThreads.carrier());
    ThreadUsage.cpuTime(JdkThreads.carrier());
    JdkThreads.pin();
    try {
      ThreadProbe.ofCurrentThread().isBlocked(0, 0);
    } finally {
      JdkThreads.unpin();
    }
  }

  private Preload() {}

  /** Loads and initialises a class now. */
  public static void initialise(Class<?> type) {
    try {
      Class.forName(type.getName(), true, type.getClassLoader());
    } catch (ClassNotFoundException impossible) {
      throw new LinkageError("a loaded class is not found", impossible);
    }
  }

  /** Has the class initialiser run, once. */
  static void run() {}
}
