package dev.heddle.internal.diag.dump;

import dev.heddle.internal.jdk.ThreadMonitors;
import dev.heddle.internal.os.RuntimeThread;
import dev.heddle.internal.timer.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Enters monitors on behalf of a dump, which must not wait for one itself. A <i>probe</i> is a
 * platform thread that enters one monitor, leaves it at once, and ends. It may never get in, so a
 * monitor has at most one probe, and the process only a few.
 */
final class MonitorProbes {
  /** How many probes may be alive before no more are started to find a holder. */
  private static final int MOST_TO_FIND_HOLDERS = 8;

  /** The limit for reading a thread is higher, since finding deadlocks depends on that. */
  private static final int MOST_TO_READ_THREADS = 16;

  private static final long PATIENCE_NANOS = 1_000_000_000;
  private static final long LOOK_NANOS = 100_000;

  /** The live probes by the identity of their monitor. Any dump adds one, and it removes itself. */
  private static final Map<String, Thread> PROBES = new ConcurrentHashMap<>();

  private MonitorProbes() {}

  /**
   * Returns probes that are blocked on some of {@code locks}. The JVM says whom a platform thread
   * waits for, even if that is a mounted virtual thread whose own monitors cannot be read.
   */
  static List<Thread> blockOn(List<AwaitedLock> locks) {
    var probes = new ArrayList<Thread>();
    for (AwaitedLock lock : locks) {
      Thread probe = PROBES.get(lock.identity);
      if (probe == null && lock.monitor != null) {
        probe = start(lock.monitor, MOST_TO_FIND_HOLDERS, () -> {});
      }
      if (probe != null) {
        probes.add(probe);
      }
    }
    await(() -> probes.stream().noneMatch(probe -> probe.getState() == Thread.State.RUNNABLE));
    return probes;
  }

  /** Reads a platform thread's monitors, or returns null if that cannot be done now. */
  static @Nullable ThreadMonitors read(Thread platform) {
    var result = new AtomicReference<@Nullable ThreadMonitors>();
    Thread probe =
        start(
            platform, MOST_TO_READ_THREADS, () -> result.set(ThreadMonitors.ofPlatform(platform)));
    await(() -> probe == null || !probe.isAlive());
    return result.get();
  }

  /** Returns null if there are {@code most} probes already, or the monitor has one. */
  private static @Nullable Thread start(Object monitor, int most, Runnable inside) {
    String identity = Objects.toIdentityString(monitor);
    Runnable body =
        () -> {
          try {
            synchronized (monitor) {
              inside.run();
            }
          } finally {
            PROBES.remove(identity);
          }
        };
    var probe = new RuntimeThread("heddle-monitor-probe", body);
    if (PROBES.size() >= most || PROBES.putIfAbsent(identity, probe) != null) {
      return null;
    }
    try {
      probe.start();
      return probe;
    } catch (OutOfMemoryError refused) {
      PROBES.remove(identity);
      return null;
    }
  }

  private static void await(BooleanSupplier condition) {
    long deadline = Clock.after(PATIENCE_NANOS);
    while (!condition.getAsBoolean() && Clock.now() < deadline) {
      LockSupport.parkNanos(LOOK_NANOS);
    }
  }
}
