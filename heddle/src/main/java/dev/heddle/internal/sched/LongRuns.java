package dev.heddle.internal.sched;

import dev.heddle.internal.config.Settings;
import dev.heddle.internal.jdk.DirectMemory;
import dev.heddle.internal.jdk.PaddedSpinLock;
import dev.heddle.internal.jdk.ThreadUsage;
import dev.heddle.internal.os.Quantum;
import dev.heddle.internal.sched.policy.Admission;
import dev.heddle.internal.sched.policy.LongRun.State;
import dev.heddle.internal.sched.policy.Probation;
import dev.heddle.internal.sched.policy.RunTable;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.timer.Clock;
import org.jspecify.annotations.Nullable;

/**
 * Carries out the decisions of a {@link RunTable}, whose lock this is. It is taken before the lock
 * of {@link IdleWorkers}. Who changes a run's {@link State}:
 *
 * <ul>
 *   <li>Its own worker: to running and parked at a check, to announced, and to short at its end.
 *   <li>Sysmon: from short to running, and to and between detached and blocked.
 *   <li>The preemptor: between detached and paused, unstoppable or native, and while preemption is
 *       off, from parked to detached.
 *   <li>Whoever has a processor for it: from parked to running.
 * </ul>
 *
 * <p>No thread's CPU time is read under the lock. That call has Linux see whether the thread's turn
 * is over, so the holder would lose its core, for milliseconds if it has been computing.
 *
 * <p>Invariant: an idle worker's run is short. Sysmon enters a run and then checks that the worker
 * has its processor, whereas a worker gives that up and then reads the state.
 *
 * <p>Invariant: a parked run that may resume is not left beside an idle processor. Whoever parks,
 * ends or pauses a run, or releases a processor, then calls {@link SchedulerCore#wakeIfWorkWaits}.
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // The lock is held.
public final class LongRuns extends PaddedSpinLock {
  private final SchedulerCore core;

  /** Guarded by the lock, apart from its volatile verdicts. */
  final RunTable table;

  final Probation probation;
  final Admission admission;

  // Copies from the table. Written under the lock, read by anyone.
  volatile int stopped;
  volatile int paused;
  public volatile int detached;
  public volatile int active;
  volatile int announced;
  volatile int held;
  volatile boolean isOutnumbered;
  volatile boolean mayRelieve;
  public volatile boolean wantsChecks;

  /** Until when the preemptor keeps the kernel choosing. Written under the lock. */
  public volatile long nudgeUntil;

  /** When a run last parked. Written under the lock. */
  public volatile long parkedAt;

  /** Written under the lock. */
  volatile long pauses;

  /** When one of several long runs first had to stop, or never. Written under the lock. */
  private volatile long queuedAt = Clock.NEVER;

  // When a run last turned out long, and when one did so in a crowd. Guarded by the lock.
  private long arrivedAt = -Tuning.CROWD_MEMORY;
  private long crowdedAt = -Tuning.CROWD_MEMORY;

  LongRuns(SchedulerCore core) {
    this.core = core;
    this.table =
        new RunTable(core.sliceNanos, Runtime.getRuntime().maxMemory(), DirectMemory.LIMIT);
    this.probation = table.probation;
    this.admission = table.admission;
    table.conditions.paced = core.settings().capSource() != Settings.CapSource.HEDDLE;
  }

  private void move(Run run, State to, long now) {
    State from = run.state;
    if (to == State.ANNOUNCED) {
      table.countAllocated(run, 0, 0); // Reading the count would slow every such call.
    } else if (to != State.SHORT && !from.isStopped()) {
      countAllocated(run);
    }
    run.cpuTimeBefore = to == State.SHORT ? 0 : run.cpuTimeBefore;
    table.move(run, to, now);
    run.stops += to.isStopped() ? 1 : 0;
    paused = table.count(State.PAUSED);
    stopped = paused + table.count(State.PARKED);
    announced = table.count(State.ANNOUNCED);
    int heldBefore = held;
    int detachedBefore = detached;
    held = table.size() - announced;
    active = held - table.count(State.BLOCKED) - table.count(State.CONTENDING);
    detached = table.detached();
    // The count of stopped runs is 0 for a moment as one takes over from another.
    queuedAt = active < 2 ? Clock.NEVER : stopped > 0 ? Math.min(queuedAt, now) : queuedAt;
    if (held != heldBefore
        || detached != detachedBefore
        || core.isCrowded
        || core.backlog.size() > 0) {
      judge(now);
    }
  }

  private boolean countAllocated(Run run) {
    return table.countAllocated(
        run,
        ThreadUsage.allocatedBytes(run.worker) - run.allocatedBefore,
        DirectMemory.inUse() - run.directBefore);
  }

  /** Under the lock: samples what the young runs that compute have allocated. */
  void countAllocated() {
    for (int index = 0; index < table.size(); index++) {
      var run = (Run) table.get(index);
      if (run.isYoung() && run.state.computes()) {
        countAllocated(run);
      }
    }
  }

  /** Under the lock: brings admission up to date. */
  void judge(long now) {
    table.conditions.procs = core.idle.procs();
    table.conditions.maxThreads = core.workers.cap;
    table.conditions.pausing = Preemption.pausing();
    table.conditions.standsInForTheJdk = Preemption.isInstalled();
    table.judge(now);
    wantsChecks = table.wantsChecks(now) && Preemption.isInstalled() && Preemption.isEnabled();
    isOutnumbered = table.isOutnumbered(now);
    mayRelieve = table.mayRelieve(now);
    nudgeUntil = isOutnumbered && Quantum.isAvailable() ? now + Tuning.YOUTH : nudgeUntil;
    boolean crowded =
        (admission.admitted & Admission.BURST) == 0 || now - crowdedAt < Tuning.CROWD_MEMORY;
    crowded |= held > 0 && core.backlog.size() > 0;
    // Every start in a crowd goes through the shared backlog, which a few long runs do not justify.
    crowded &= 2 * (held + 1) >= core.idle.procs();
    if (core.isCrowded != crowded) {
      core.isCrowded = crowded;
    }
    boolean notesSources = admission.wokenTolerance <= Tuning.BURST;
    if (core.notesSources != notesSources) {
      core.notesSources = notesSources;
    }
  }

  /**
   * Changes the state of a run that is still in {@code from} at {@code progress}, and returns
   * whether it did.
   */
  public boolean change(Run run, long progress, State from, State to) {
    Worker worker = run.worker;
    long cpuTime = from == State.SHORT ? ThreadUsage.cpuTime(worker) : 0;
    lock();
    try {
      if (run.state != from || worker.progress != progress) {
        return false;
      }
      long now = Clock.now();
      boolean alone = false;
      if (from == State.SHORT) {
        run.protectedUntil = 0;
        run.cpuTimeBefore = cpuTime;
        int waiting = worker.queue.size() + core.global.size() + core.backlog.size();
        boolean follows =
            now - arrivedAt < Tuning.CROWD_MEMORY || worker.queue.size() < Tuning.CROWD;
        crowdedAt = follows && waiting >= Tuning.CROWD ? now : crowdedAt;
        arrivedAt = now;
        alone = waiting < Tuning.CROWD;
      }
      move(run, to, now);
      if (alone) {
        table.giveHeadStart(run);
      }
      if (to == State.PAUSED) {
        pauses++;
      } else if (from == State.SHORT
          && (worker.processor() == null || worker.progress != progress)) {
        move(run, State.SHORT, now);
        return false;
      }
      return true;
    } finally {
      locked = false;
    }
  }

  /** The caller's own run goes from whatever it is to {@code to}. */
  void changeOwn(Run run, State to) {
    if (to == State.SHORT && run.cpuTimeBefore != 0) {
      run.cpuTime = ThreadUsage.cpuTime(run.worker) - run.cpuTimeBefore;
    }
    lock();
    try {
      if (run.state != to) {
        move(run, to, Clock.now());
      }
    } finally {
      locked = false;
    }
    if (paused > 0) {
      Preemption.wakePreemptor();
    }
  }

  /** Sysmon only: takes the processor of a run, and returns it. */
  @Nullable Processor detach(Run run, long progress, State to) {
    long cpuTime = ThreadUsage.cpuTime(run.worker);
    lock();
    try {
      State from = run.state;
      if ((from != State.RUNNING && from != State.SHORT)
          || run.worker.progress != progress
          || run.worker.processor() == null) {
        return null;
      }
      run.cpuTimeBefore = from == State.SHORT ? cpuTime : run.cpuTimeBefore;
      move(run, to, Clock.now());
      Processor taken = run.worker.takeProcessor();
      if (taken == null) {
        move(run, State.SHORT, Clock.now()); // The worker has gone idle.
      }
      return taken;
    } finally {
      locked = false;
    }
  }

  /** The caller's own run is about to stop at a check. Returns its processor, if it had one. */
  @Nullable Processor park(Run run) {
    lock();
    try {
      parkedAt = Clock.now();
      move(run, State.PARKED, parkedAt);
      return run.worker.takeProcessor();
    } finally {
      locked = false;
    }
  }

  /**
   * Whether a long run with a processor is to give it up for a short one.
   *
   * @param wokenWaits whether a woken goroutine waits, or one that has not been set aside
   */
  boolean yieldsToShort(Run run, boolean wokenWaits, long now) {
    boolean mayPreempt =
        (run.state == State.SHORT || run.isYoung())
            ? admission.mayPreemptYoung
            : admission.mayPreempt;
    if (!mayPreempt || now < run.protectedUntil || !core.idle.hasSpareWorker()) {
      return false;
    }
    return wokenWaits
        || core.backlog.has(
            core.admitted() & (run.isYoung() ? admission.overtaking : Admission.EVERY_KIND));
  }

  /** Whether a computing run is to stop for a stopped one. */
  boolean yieldsToStopped(Run run, boolean spins, long now) {
    if (stopped == 0) {
      return false;
    }
    lock();
    try {
      if (!run.state.computes()) {
        return false;
      } else if (countAllocated(run)) {
        judge(now);
      }
      return table.mustGiveWay(run, now, spins);
    } finally {
      locked = false;
    }
  }

  /** Gives a processor that nobody holds to the next run, if that is parked and may resume. */
  boolean tryResume(Processor processor, long protectedNanos) {
    Run run;
    lock();
    try {
      long now = Clock.now();
      run = (Run) table.toResume(State.PARKED, now);
      if (run == null) {
        return false;
      }
      move(run, State.RUNNING, now);
      run.protectedUntil = now + protectedNanos;
      processor.share.countShort(now, true);
    } finally {
      locked = false;
    }
    run.worker.checkpoint.resume(processor);
    return true;
  }

  /** Whether {@link #tryResume} is worth a processor. */
  boolean canResume() {
    if (stopped == paused) {
      return false;
    }
    lock();
    try {
      return table.toResume(State.PARKED, Clock.now()) != null;
    } finally {
      locked = false;
    }
  }

  /** Preemptor only: the paused run that it must now resume, which already counts as detached. */
  public @Nullable Run takePaused() {
    lock();
    try {
      long now = Clock.now();
      var run = (Run) table.toResume(State.PAUSED, now);
      if (run != null) {
        move(run, State.DETACHED, now);
      }
      return run;
    } finally {
      locked = false;
    }
  }

  /**
   * Preemptor only: lets the first stopped run go on although no other gives way, and without a
   * processor. Returns it if it was paused, and so must be resumed.
   */
  public @Nullable Run releaseOne() {
    Run run;
    State from;
    lock();
    try {
      long now = Clock.now();
      run = (Run) table.toRelease(now);
      if (run == null) {
        return null;
      }
      from = run.state;
      move(run, State.DETACHED, now);
    } finally {
      locked = false;
    }
    if (from == State.PARKED) {
      run.worker.checkpoint.release();
    }
    return from == State.PAUSED ? run : null;
  }

  /** Preemptor only: the detached run that it should now pause. */
  public @Nullable Run toPause() {
    lock();
    try {
      return (Run) table.toPause(Clock.now());
    } finally {
      locked = false;
    }
  }

  /** Lets a long run go first, because another thread waits for it. */
  public void promote(Run run) {
    lock();
    try {
      if (run.state != State.SHORT) {
        table.promote(run, Clock.now());
      }
    } finally {
      locked = false;
    }
  }

  /** The runs as of now. */
  public Run[] all() {
    lock();
    try {
      var runs = new Run[table.size()];
      for (int index = 0; index < runs.length; index++) {
        runs[index] = (Run) table.get(index);
      }
      return runs;
    } finally {
      locked = false;
    }
  }

  /** Whether stopped runs have long been waiting for other long ones, and not just short ones. */
  public boolean hasLastingQueue() {
    return stopped > 0 && queuedAt < Clock.now() - Tuning.LOCK_SCAN_PERIOD;
  }

  /** Whether the preemptor has runs to pause or resume. */
  public boolean needsPauses() {
    return table.needsPauses;
  }

  /** Whether so many runs compute without a processor that each waits long for a core. */
  public boolean hasDetachedCrowd() {
    return detached > 2 * core.procs();
  }
}
