package dev.heddle.internal.sched;

import dev.heddle.internal.os.RuntimeThread;
import dev.heddle.internal.os.TimerSlack;
import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.poll.EventBatch;
import dev.heddle.internal.sched.observe.Observation;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.timer.Clock;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The thread that holds no processor and looks after those that do. Each tick it fires overdue
 * timers, polls if nobody has, lets {@link Retaker} deal with stalled workers, and finds a worker
 * for stranded work or for a vacant {@link Watch}.
 *
 * <p>States: <i>ticking</i>; <i>asleep</i>, while every processor is idle and no run computes;
 * <i>stopped</i>, once a closed scheduler has no worker. Sysmon publishes the state and then looks
 * again, and a worker takes its processor and then calls {@link #wake}.
 */
final class Sysmon implements Runnable {

  private static final int TICKING = 0;
  private static final int ASLEEP = 1;
  private static final int STOPPED = 2;

  final Retaker retaker;
  private final SchedulerCore core;
  private final LoadMonitor load;
  private final EventBatch events = new EventBatch();

  /** Leaves ticking by sysmon's hand, and returns to it by anyone's compare-and-set. */
  private final AtomicInteger state = new AtomicInteger(STOPPED);

  /** Written by whoever moves the state from stopped. */
  private volatile @Nullable Thread thread;

  // Sysmon's own.
  private long tickNanos = Tuning.TICK;
  private long machineCheckAt;
  private boolean skippedLast;
  private int quietTicks;
  private long actedAt = Clock.now();
  private long followAt;

  /** Sysmon's thread, whose timers go to its scheduler. */
  static final class Host extends RuntimeThread {
    final SchedulerCore core;

    Host(SchedulerCore core) {
      super(core.name + "-sysmon", core.sysmon);
      this.core = core;
    }
  }

  Sysmon(SchedulerCore core) {
    this.core = core;
    this.retaker = new Retaker(core);
    this.load = new LoadMonitor(core);
  }

  /** Makes sure that sysmon is ticking. */
  void wake() {
    int seen = state.get();
    if (seen == TICKING || !state.compareAndSet(seen, TICKING)) {
      return;
    }
    if (seen == ASLEEP) {
      LockSupport.unpark(thread);
      return;
    }
    try {
      Schedulers.enter(core);
      Thread started = new Host(core);
      thread = started;
      started.start();
    } catch (OutOfMemoryError refused) {
      Schedulers.leave(core);
      state.set(STOPPED); // The next worker to take a processor tries again.
    }
  }

  @Override
  public void run() {
    TimerSlack.tighten();
    for (boolean running = true; running; ) {
      try {
        tick();
        running = quietTicks < 2 || rest();
      } catch (Throwable failure) {
        Warnings.survive(failure);
      }
    }
    Schedulers.leave(core);
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only sysmon writes it.
  private void tick() {
    long due = Clock.after(tickNanos);
    for (long left; (left = due - Clock.now()) > 0; ) {
      Thread.interrupted(); // A stray interrupt would turn the wait into a spin.
      LockSupport.parkNanos(this, left);
    }
    long now = Clock.now();
    core.sysmonTicks++;
    ((RuntimeThread) Thread.currentThread()).quantum.setOwn(Tuning.SYSMON_QUANTUM);
    // What sysmon wakes would queue behind a crowd, which a worker's own timers go ahead of.
    core.fireTimers(now - (core.isCrowded ? Tuning.SAMPLE_PERIOD : Tuning.TIMER_GRACE));
    if (now - due > Tuning.JVM_PAUSE && !skippedLast) {
      skippedLast = true;
      retaker.discountPause(now - due);
      return;
    }
    skippedLast = false;
    cover(now);
    core.workers.followLimits(now);
    int found = retaker.inspect(now);
    followLongRuns(now);
    core.wakeIfWorkWaits();
    if (core.idle.hasIdleProcessor()
        && (core.backlog.size() > 0 || (!core.idle.hasCapacity() && core.hasWokenWork(false)))) {
      core.workers.reportShortage();
    }
    if (now >= machineCheckAt) {
      machineCheckAt = now + Tuning.LIMITS_PERIOD;
      core.followMachine();
      Observation.heartbeat();
    }
    pace(found, now);
  }

  private void followLongRuns(long now) {
    LongRuns runs = core.longRuns;
    if (now >= followAt && runs.held + runs.announced > 0) {
      followAt = now + Tuning.SAMPLE_PERIOD;
      retaker.followRuns(now);
    }
    load.tick(now);
    if (runs.needsPauses() || runs.hasLastingQueue() || runs.isOutnumbered) {
      Preemption.keepPreemptorAwake();
    }
  }

  /** Sets the length of the next tick by what this one {@code found}. */
  private void pace(int found, long now) {
    boolean acted = (found & Retaker.ACTION) != 0 || core.longRuns.needsPauses();
    actedAt = acted ? now : Math.max(actedAt, retaker.provedAt);
    boolean reserved = (found & Retaker.RESERVATION) != 0 && core.idle.hasIdleProcessor();
    boolean calm = (found & Retaker.STALL) == 0 && now - actedAt > Tuning.CALM_AFTER;
    long longest =
        (reserved ? Tuning.RESERVATION_TICK : Tuning.TICK) * (calm ? Tuning.CALM_SLOWDOWN : 1);
    boolean urgent = (found & Retaker.BLOCKED_RETAKEN) != 0;
    if ((found & Retaker.SLOW) != 0 || (core.isCrowded && (found & Retaker.ACTION) != 0)) {
      longest = Tuning.TICK / Tuning.URGENCY;
    }
    tickNanos = urgent ? Tuning.URGENT_TICK : calm ? longest : Math.min(tickNanos * 5 / 4, longest);
    quietTicks = (found & Retaker.PROGRESS) != 0 || !isQuiet() ? 0 : quietTicks + 1;
  }

  /** Sees to it that sockets and timers are watched, by an idle worker if there can be one. */
  private void cover(long now) {
    Watch watch = core.watch;
    boolean unpolled = watch.isUnpolledSince(now - Math.min(tickNanos, Tuning.TICK) / 2);
    if (unpolled) {
      watch.pollNow(events);
      actedAt = core.longRuns.active > 0 ? now : actedAt; // Checks cannot ask every poller.
    }
    boolean needsWatcher =
        core.idle.busyProcessors() == 0
            ? watch.needsWatcher()
            : unpolled || core.earliestTimer() < now + 2 * tickNanos;
    if (needsWatcher && watch.isVacant()) {
      core.idle.wakeOne();
    }
  }

  private boolean isQuiet() {
    return core.idle.busyProcessors() == 0
        && !core.hasWokenWork(false)
        && core.backlog.size() + core.longRuns.active == 0
        && !(core.watch.isVacant() && core.watch.needsWatcher());
  }

  /** Sleeps until there is something to look after. Returns false if this thread must end. */
  private boolean rest() {
    quietTicks = 0;
    tickNanos = Tuning.TICK;
    int resting = isFinished() ? STOPPED : ASLEEP;
    state.set(resting);
    if (!isQuiet() || isFinished() != (resting == STOPPED)) {
      return state.compareAndSet(resting, TICKING) || resting == ASLEEP;
    }
    while (resting == ASLEEP && state.get() == ASLEEP) {
      Thread.interrupted();
      if (core.longRuns.held == 0) {
        LockSupport.park(this);
      } else {
        LockSupport.parkNanos(this, Tuning.BLOCKED_TICK);
        state.compareAndSet(ASLEEP, TICKING);
        quietTicks = 1;
      }
    }
    return resting == ASLEEP;
  }

  private boolean isFinished() {
    return core.isClosed() && core.workers.size() == 0;
  }
}
