package dev.heddle.internal.diag.dump;

import dev.heddle.internal.os.RuntimeThread;
import dev.heddle.internal.timer.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * Finds a way to the holder of a monitor when that is a mounted virtual thread, whose own monitors
 * JDK 25 and 26 cannot safely read. The JVM does say whom a platform thread waits for, so a
 * <i>probe</i>, a platform thread of Heddle's, queues for the monitor. It lets go of the monitor as
 * soon as it gets it, and ends.
 */
final class MonitorProbes {
  /** A monitor may never be released, so there is a limit to the threads spent on this. */
  private static final int MOST = 8;

  private static final long PATIENCE_NANOS = 200_000_000;
  private static final long LOOK_NANOS = 1_000_000;

  /** The live probes by the identity of their monitor. Any dump adds one, and it removes itself. */
  private static final Map<String, Thread> PROBES = new ConcurrentHashMap<>();

  private MonitorProbes() {}

  /** Returns probes for some of {@code locks}, once those have blocked or have had time to. */
  static List<Thread> blockOn(List<AwaitedLock> locks) {
    var probes = new ArrayList<Thread>();
    for (AwaitedLock lock : locks) {
      Object monitor = lock.monitor;
      Thread probe = PROBES.get(lock.identity);
      if (probe == null && monitor != null && PROBES.size() < MOST) {
        probe = start(lock.identity, monitor);
      }
      if (probe != null) {
        probes.add(probe);
      }
    }
    long deadline = Clock.after(PATIENCE_NANOS);
    while (probes.stream().anyMatch(probe -> probe.getState() == Thread.State.RUNNABLE)
        && Clock.now() < deadline) {
      LockSupport.parkNanos(LOOK_NANOS);
    }
    return probes;
  }

  private static Thread start(String identity, Object monitor) {
    var probe = new RuntimeThread("heddle-monitor-probe", () -> passThrough(identity, monitor));
    PROBES.put(identity, probe);
    try {
      probe.start();
    } catch (OutOfMemoryError refused) {
      PROBES.remove(identity, probe); // The monitor is then shown without its holder.
    }
    return probe;
  }

  private static void passThrough(String identity, Object monitor) {
    synchronized (monitor) {
      // Having waited here is all that the probe is for.
    }
    PROBES.remove(identity, Thread.currentThread());
  }
}
