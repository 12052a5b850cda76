package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.StackRoom;
import dev.heddle.internal.jdk.StoppingThread;
import dev.heddle.internal.os.Futex;
import dev.heddle.internal.sched.observe.EventSink;
import dev.heddle.internal.sched.observe.Events;
import dev.heddle.internal.sched.observe.Observation;
import dev.heddle.internal.sched.observe.Offence;
import dev.heddle.internal.sched.policy.LongRun.State;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.timer.Clock;
import org.jspecify.annotations.Nullable;

/**
 * What one worker's goroutines do at an armed check. The check counts down {@link
 * Worker#countdown}, which is paced so that it takes a <i>look</i> at the clock every few
 * microseconds. Past its probation a run also looks at the queues, the timers and the poller, so
 * promptness does not depend on the kernel waking another thread on a busy core.
 *
 * <p>A run that gives way stays mounted: its OS thread stops until it is granted a processor. A
 * look runs none of the program's code, and throws nothing into it.
 */
final class Checkpoint {
  private static final int LONGEST_COUNTDOWN = 1 << 20;

  private final Worker worker;
  private final SchedulerCore core;
  private final Run run;

  /** Written by the worker, read by anyone. */
  volatile long lookedAt;

  /** Set by whoever resumes the parked run, cleared by the worker. */
  private volatile @Nullable Processor granted;

  /** Set by the preemptor to resume the parked run without a processor, cleared by the worker. */
  private volatile boolean released;

  // The worker's own.
  private long progress;
  private int countdown;
  private long reviewAt;
  private boolean spunAtReview;
  private long offerAt;
  private boolean sawWorkWait;

  /** How long the run has been seen computing. */
  private long computed;

  /** Whether the run has once gone a whole probation between two looks. */
  private boolean sawLongGap;

  /** After a look that ran out of stack or memory, none is taken until then. */
  private long mutedUntil;

  Checkpoint(Worker worker) {
    this.worker = worker;
    this.core = worker.core;
    this.run = worker.run;
  }

  boolean isSilent(long now) {
    return now - lookedAt > Tuning.SLOW_RUN;
  }

  /** The countdown has run out, perhaps in a loop that {@code spins} in wait for another thread. */
  void look(boolean spins) {
    long now = Clock.now();
    long gap = Math.max(now - lookedAt, 1);
    if (progress != worker.progress) {
      progress = worker.progress;
      countdown = Tuning.FIRST_COUNTDOWN;
      computed = 0;
      sawLongGap = false;
      mutedUntil = 0;
    } else if (now < mutedUntil || !Preemption.isEnabled()) {
      // The run falls silent, and so is sysmon's to deal with.
      worker.countdown = LONGEST_COUNTDOWN;
      return;
    } else {
      long paced = Math.min(countdown * Tuning.LOOK_PERIOD / gap, 8L * countdown);
      countdown = Math.clamp(paced, 1, LONGEST_COUNTDOWN);
      // One long gap may be the kernel's or the collector's, and so does not count.
      long probation = core.longRuns.probation.lengthBeside(core.longRuns.detached);
      boolean isLong = gap > probation;
      computed += !isLong ? gap : sawLongGap ? probation : 0;
      sawLongGap |= isLong;
      // A run that seldom looks is sysmon's too, as if it had no checks.
      boolean looksOften = gap <= Tuning.TICK || run.state == State.SHORT;
      if (!looksOften || computed >= probation) {
        mutedUntil = now + Tuning.YOUTH;
        now = review(now, spins, looksOften);
        mutedUntil = 0;
      }
    }
    worker.countdown = countdown;
    lookedAt = now;
  }

  /** Parks if the run must give way, and returns the time. */
  private long review(long now, boolean spins, boolean looksOften) {
    LongRuns runs = core.longRuns;
    boolean thorough = now >= reviewAt || (spins && runs.stopped > 0);
    State state = run.state;
    if (state == State.ANNOUNCED || (state != State.RUNNING && state != State.SHORT && !thorough)) {
      return now;
    }
    boolean keepsSpinning = spins && spunAtReview;
    if (thorough || state == State.SHORT) {
      StackRoom.require();
      reviewAt = now + Tuning.REVIEW_PERIOD;
      spunAtReview = spins;
    }
    if (state == State.SHORT && !runs.change(run, progress, State.SHORT, State.RUNNING)) {
      return now;
    }
    Processor held = worker.processor();
    if (held == null) {
      return looksOften || runs.yieldsToStopped(run, keepsSpinning, now) ? park(false) : now;
    } else if (core.idle.hasCapacity()) {
      offerCore(now);
    } else if (runs.yieldsToShort(run, wokenWorkWaits(held, thorough, now), now)) {
      return park(true);
    }
    return thorough && runs.yieldsToStopped(run, keepsSpinning, now) ? park(false) : now;
  }

  /**
   * Linux may wake a worker on this busy core, and leave it waiting for the next tick even though
   * another core goes idle. So if work stays undone beside an idle processor, the thread yields.
   */
  private void offerCore(long now) {
    if (now >= offerAt) {
      offerAt = now + Tuning.OFFER_PERIOD;
      boolean waits = worker.queue.size() > 0 || !core.global.isEmpty() || core.watch.isBehind(now);
      if (core.watch.isVacant() && core.watch.needsWatcher()) {
        StackRoom.requireForNativeCall();
        core.idle.wakeOne(); // This worker may have been the watcher, and sysmon can be late.
      }
      if (waits && sawWorkWait) {
        JdkThreads.yieldCarrier();
      }
      sawWorkWait = waits;
    }
  }

  /**
   * Other processors' work is their own holders' first, so it counts only in a thorough look. Each
   * minds its neighbour's timers, since the kernel may have set that holder aside.
   */
  private boolean wokenWorkWaits(Processor held, boolean thorough, long now) {
    Processor[] processors = core.idle.processors();
    long overdue = now - Tuning.TIMER_GRACE;
    return worker.queue.size() > 0
        || !core.global.isEmpty()
        || held.timers.earliest() <= now
        || processors[(held.index + 1) % processors.length].timers.earliest() <= overdue
        || (thorough && (core.hasWokenWork(false) || core.earliestTimer() <= overdue))
        || (core.watch.isUnpolledSince(now - Tuning.LONG_POLL_PERIOD) && core.watch.peek(now));
  }

  /** A run without a processor parks too, and so gets one as soon as it is its turn. */
  private long park(boolean forShortWork) {
    StackRoom.requireForNativeCall();
    worker.evacuate();
    if (computed >= core.sliceNanos) {
      Observation.report(Offence.Kind.PREEMPTED, worker, progress, computed);
    }
    Events.mark(worker, EventSink.Mark.PREEMPTION);
    StoppingThread.noteStop();
    Processor held = core.longRuns.park(run);
    worker.counters.preemptions++;
    try {
      Events.switched(worker);
    } finally {
      try {
        passOn(held, forShortWork);
      } finally {
        awaitProcessor();
      }
    }
    return lookedAt;
  }

  private void passOn(@Nullable Processor held, boolean forShortWork) {
    if (held != null) {
      held.share.countLong(Clock.now());
      core.idle.release(held);
    }
    if (forShortWork) {
      core.idle.wakeOne(); // A due timer or a ready socket is in no queue yet.
    } else if (core.longRuns.paused > 0) {
      Preemption.wakePreemptor();
    }
    core.wakeIfWorkWaits();
  }

  private void awaitProcessor() {
    Processor arrived;
    for (int ticket = Futex.ticket(worker); (arrived = granted) == null && !released; ) {
      Futex.await(worker, ticket);
      ticket = Futex.ticket(worker);
    }
    granted = null;
    released = false;
    while (run.isHeld) {
      JdkThreads.yieldCarrier();
    }
    lookedAt = Clock.now();
    reviewAt = lookedAt + Tuning.REVIEW_PERIOD;
    if (arrived != null) {
      worker.hold(arrived);
    }
    Events.switched(worker);
  }

  /** Wakes the parked run, which goes on without a processor. */
  void release() {
    released = true;
    Futex.wake(worker);
  }

  /** Wakes the parked run with a processor. */
  void resume(Processor processor) {
    granted = processor;
    Futex.wake(worker);
  }
}
