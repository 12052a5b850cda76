package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.DirectMemory;
import dev.heddle.internal.os.RuntimeThread;
import dev.heddle.internal.sched.policy.Admission;
import dev.heddle.internal.sched.policy.Admission.Bound;
import dev.heddle.internal.sched.policy.LongRun;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.timer.Clock;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * Tells the policy how the heap and the load stand, and starts what it then asks for. Used by
 * sysmon alone.
 */
final class LoadMonitor implements Runnable {
  private final SchedulerCore core;

  /** Cleared by a collection, even one that frees nothing else. */
  private WeakReference<Object> sentinel = new WeakReference<>(null);

  private long heapAt;
  private long prepareAt = Clock.NEVER;
  private long collectAt = Clock.NEVER;

  /** Written by the thread that collects. */
  private volatile long patience = Tuning.GARBAGE_PATIENCE;

  LoadMonitor(SchedulerCore core) {
    this.core = core;
  }

  void tick(long now) {
    long shortFirst = 0;
    long shortLater = 0;
    long runs = 0;
    long brief = 0;
    int shortProcessors = 0;
    for (Processor processor : core.idle.processors()) {
      Worker worker = processor.holder;
      shortFirst += processor.shortFirstRuns;
      shortLater += processor.shortLaterRuns;
      runs += processor.runs;
      brief += processor.briefRuns;
      shortProcessors += worker != null && worker.run.state == LongRun.State.SHORT ? 1 : 0;
    }
    boolean collected = sentinel.refersTo(null);
    long inUse = -1;
    if (collected || now >= heapAt) {
      heapAt = now + Tuning.SAMPLE_PERIOD;
      inUse = Math.max(Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory(), 0);
      sentinel = collected ? new WeakReference<>(new Object()) : sentinel;
    }
    boolean newWait = core.backlog.size() > core.backlog.wokenSize();
    boolean crowdWaits = core.backlog.wokenSize() > 0;
    boolean wokenWait =
        !(core.idle.hasSpareWorker() && core.longRuns.admission.mayDetach)
            && (crowdWaits || core.hasWokenWork(true));
    boolean suspectsGarbage;
    boolean prepares;
    LongRuns longRuns = core.longRuns;
    longRuns.lock();
    try {
      longRuns.countAllocated();
      if (inUse >= 0) {
        longRuns.table.observeMemory(now, inUse, DirectMemory.inUse(), collected);
      }
      longRuns.table.observeLoad(now, runs, brief, shortFirst, shortLater, shortProcessors);
      longRuns.table.conditions.newWait = newWait;
      longRuns.table.conditions.wokenSetAside = core.backlog.wokenSize();
      longRuns.table.conditions.wokenWait = wokenWait;
      longRuns.judge(now);
      prepares = now >= prepareAt && longRuns.table.isTimeToPrepare(now);
      suspectsGarbage = longRuns.table.suspectsGarbage();
    } finally {
      longRuns.locked = false;
    }
    core.holds.observe(holdingBound(wokenWait), now);
    if (prepareAt == Clock.NEVER && core.workers.size() > 0) {
      prepareAt = now + Tuning.PREPARE_AFTER;
    } else if (prepares) {
      prepareAt = now + Tuning.LIMITS_PERIOD; // The system may refuse the thread.
      Preemption.startPreemptor();
    }
    if (collected || !suspectsGarbage || !(core.backlog.size() > 0 || core.hasWokenWork(false))) {
      collectAt = Clock.NEVER;
    } else if (collectAt == Clock.NEVER) {
      collectAt = now + patience;
    } else if (now >= collectAt) {
      collectAt = Clock.NEVER;
      new RuntimeThread("heddle-collector", this).start();
    }
  }

  /** The bound that keeps a runnable goroutine waiting now, if any does. */
  private @Nullable Bound holdingBound(boolean wokenWait) {
    Admission admission = core.longRuns.admission;
    if (core.longRuns.held + core.longRuns.announced == 0) {
      return null;
    } else if (core.backlog.has(Admission.EVERY_KIND & ~admission.admitted)) {
      return admission.bound;
    } else if (!admission.mayPreempt && core.hasShortWork()) {
      return Bound.MEMORY;
    } else if (!core.idle.hasSpareWorker() && core.hasShortWork()) {
      return Bound.THREADS;
    }
    return wokenWait && !admission.mayDetach ? Bound.CORES : null;
  }

  /** Runs that made garbage and now only compute would cause no collection, and be held to it. */
  @Override
  public void run() {
    long start = Clock.now();
    System.gc();
    patience = Tuning.GARBAGE_PATIENCE + Tuning.COLLECTION_SPACING * (Clock.now() - start);
  }
}
