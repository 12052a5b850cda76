package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.SpinLock;
import dev.heddle.internal.timer.Clock;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Starts workers and knows the living ones. At the cap on threads, or when the operating system
 * refuses one, work waits in its queue and one warning is printed.
 */
final class Workforce implements IdleWorkers.Staff {
  private static final long RETRY_NANOS = 1_000_000_000;

  private final SchedulerCore core;
  private final int maxThreads;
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

  Workforce(SchedulerCore core, int maxThreads) {
    this.core = core;
    this.maxThreads = maxThreads;
  }

  int size() {
    return count.get();
  }

  Collection<Worker> workers() {
    return workers;
  }

  @Override
  public boolean canHire() {
    return count.get() < maxThreads && (retryAt == 0 || Clock.now() >= retryAt);
  }

  @Override
  public boolean hire(Processor processor) {
    if (count.incrementAndGet() > maxThreads) {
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
      retryAt = Clock.after(RETRY_NANOS);
      core.sysmon.wake();
      return false;
    } catch (StackOverflowError wakersOwn) {
      count.decrementAndGet();
      throw wakersOwn;
    } finally {
      JdkThreads.unpin();
    }
  }

  /** Says, once, why work is waiting beside an idle processor. */
  void reportShortage() {
    if (!canHire() && !warned.getAndSet(true)) {
      String reason =
          count.get() >= maxThreads
              ? "all " + maxThreads + " worker threads are in use (heddle.maxThreads)"
              : "cannot start another thread beyond " + count.get() + " workers";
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
