package dev.heddle.internal.sched;

import dev.heddle.internal.config.Settings;
import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.SpinLock;
import dev.heddle.internal.os.ThreadLimits;
import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.sched.observe.Counters;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.timer.Clock;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Starts workers, as far as admission allows, and knows the living ones. At the cap on threads, or
 * when the operating system refuses one, work waits in its queue and one warning is printed.
 */
final class Workers implements IdleWorkers.Starter {
  private final SchedulerCore core;
  private final int maxThreads;

  /** The most workers: the setting, or less to leave the program threads. Written by sysmon. */
  volatile int cap;

  /** Sysmon's own. */
  private long limitsAt;

  private final AtomicInteger count = new AtomicInteger();
  private final AtomicInteger serial = new AtomicInteger();
  private final AtomicBoolean warned = new AtomicBoolean();

  /** Each worker adds and removes itself, so no virtual thread ever takes the set's locks. */
  private final Set<Worker> workers = ConcurrentHashMap.newKeySet();

  /** What retired workers counted. Guarded by {@link #retiring}; only retiring workers add. */
  private final Counters retired = new Counters();

  private final SpinLock retiring = new SpinLock();

  /** Written by whoever fails to start a thread. */
  private volatile long retryAt;

  Workers(SchedulerCore core, int maxThreads) {
    this.core = core;
    this.maxThreads = maxThreads;
    this.cap = maxThreads;
  }

  int size() {
    return count.get();
  }

  Collection<Worker> all() {
    return workers;
  }

  @Override
  public boolean canStartWorker() {
    return count.get() < limit() && (retryAt == 0 || Clock.now() >= retryAt);
  }

  @Override
  public boolean startWorker(Processor processor) {
    if (count.incrementAndGet() > limit()) {
      count.decrementAndGet();
      return false;
    }
    // Starting a thread takes monitors, and the caller must not unmount with a processor in hand.
    JdkThreads.pin();
    try {
      new Worker(core, core.name + "-worker-" + serial.incrementAndGet(), processor).start();
      return true;
    } catch (OutOfMemoryError refused) {
      count.decrementAndGet();
      retryAt = Clock.after(Tuning.LIMITS_PERIOD);
      core.sysmon.wake();
      return false;
    } catch (StackOverflowError wakersOwn) {
      count.decrementAndGet();
      throw wakersOwn;
    } finally {
      JdkThreads.unpin();
    }
  }

  private int limit() {
    return (int)
        Math.min((long) core.longRuns.admission.workerLimit + core.longRuns.announced, cap);
  }

  /** Sysmon only: keeps the cap within the system's limits, once there are spare workers. */
  void followLimits(long now) {
    int procs = core.idle.procs();
    if ((count.get() > procs || cap < maxThreads) && now >= limitsAt) {
      limitsAt = now + Tuning.LIMITS_PERIOD;
      long unclaimed = Math.max(ThreadLimits.spare() + count.get() - procs, 0);
      cap = (int) Math.min(procs + unclaimed / Tuning.SPARE_THREADS_DIVISOR, maxThreads);
    }
  }

  /** Says, once, why work is waiting beside an idle processor, if that is for want of threads. */
  void reportShortage() {
    boolean refused = Clock.now() < retryAt;
    boolean atCap = core.longRuns.held + core.longRuns.announced >= cap - core.idle.procs();
    boolean asOnTheJdk = cap == maxThreads && core.settings().capSource() == Settings.CapSource.JDK;
    if ((refused || (atCap && !asOnTheJdk)) && !warned.getAndSet(true)) {
      String limit =
          cap == maxThreads ? "heddle.maxThreads" : "a quarter of what the system allows";
      String reason =
          refused
              ? "cannot start another thread beyond " + count.get() + " workers"
              : "all " + cap + " worker threads are in use or reserved (" + limit + ")";
      Warnings.print(reason + "; goroutines wait until one is free");
    }
  }

  void arrive(Worker worker) {
    workers.add(worker);
  }

  void depart(Worker worker) {
    retiring.lock();
    try {
      workers.remove(worker);
      retired.add(worker.counters);
    } finally {
      retiring.locked = false;
      count.decrementAndGet();
    }
  }

  /** The sum over all workers, past and present. */
  Counters totals() {
    var sum = new Counters();
    retiring.lock();
    try {
      sum.add(retired);
      for (Worker worker : workers) {
        sum.add(worker.counters);
      }
    } finally {
      retiring.locked = false;
    }
    return sum;
  }
}
