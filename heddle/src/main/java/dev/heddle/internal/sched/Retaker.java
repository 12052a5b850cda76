package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.Tasks;
import dev.heddle.internal.jdk.ThreadUsage;
import dev.heddle.internal.sched.observe.Offence;
import dev.heddle.internal.sched.policy.Admission;
import dev.heddle.internal.sched.policy.LongRun.State;
import dev.heddle.internal.sched.policy.Probation;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.timer.Clock;

/**
 * Sysmon's dealings with runs that reach no armed check (Go's retake). One that is blocked loses
 * its processor as soon as anything waits. One that computes loses it whenever a check would have
 * given way, and is then the preemptor's to pause. Used by sysmon alone.
 */
final class Retaker {
  /** What an inspection can find, as bits. */
  static final int PROGRESS = 1;

  /** A run that stands still and reaches no check. */
  static final int STALL = 2;

  /** A goroutine that only sysmon would rescue from a reserved runnext. */
  static final int RESERVATION = 4;

  /** A stranded goroutine was freed, or a processor taken. */
  static final int ACTION = 8;

  static final int BLOCKED_RETAKEN = 16;

  /** A slow run, or runs without a processor, behind which brief ones may have to wait. */
  static final int SLOW = 32;

  private final SchedulerCore core;
  private int cursor;

  /** The ticks that have found a slow run since one last proved to be computing. */
  private int vainTicks;

  /** When that was. */
  long provedAt;

  private long longContentionUntil;

  /** Written by sysmon, read by anyone. */
  volatile long handOffs;

  Retaker(SchedulerCore core) {
    this.core = core;
  }

  /** Time that the whole JVM stood still counts against nobody. */
  void discountPause(long pause) {
    for (Processor processor : core.idle.processors()) {
      Worker worker = processor.holder;
      if (worker != null) {
        worker.stall.since += pause;
      }
    }
  }

  /** Looks at every processor, and returns what it found. */
  int inspect(long now) {
    boolean contended = !core.idle.hasCapacity();
    boolean wokenWaits = contended && core.hasWokenWork(true);
    boolean watchesSlowRuns =
        contended
            && core.longRuns.wantsChecks
            && (vainTicks < Tuning.VAIN_TICKS || now % Tuning.VAIN_PERIOD < Tuning.VAIN_WINDOW);
    int found = 0;
    for (Processor processor : core.idle.processors()) {
      Worker worker = processor.holder;
      if (worker == null) {
        continue;
      }
      boolean isSameRun = worker.stall.observe(now);
      if (watchesSlowRuns && worker.run.isSlow(now)) {
        found |= SLOW;
        worker.stall.startClock(now);
      }
      if (!isSameRun) {
        found |= worker.queue.nextIsReserved ? PROGRESS | RESERVATION : PROGRESS;
        continue;
      }
      found |= worker.queue.nextIsReserved ? ACTION : 0;
      worker.queue.nextIsReserved = false;
      core.global.absorbAll(worker.yielded);
      if (worker.checkpoint.isSilent(now)) {
        found |= STALL | inspectStalled(worker, contended, wokenWaits, now);
      }
    }
    vainTicks += (found & SLOW) != 0 && vainTicks < Tuning.VAIN_TICKS ? 1 : 0;
    return core.longRuns.isOutnumbered ? found | SLOW : found;
  }

  private int inspectStalled(Worker worker, boolean contended, boolean wokenWaits, long now) {
    LongRuns runs = core.longRuns;
    Stall stall = worker.stall;
    Run run = worker.run;
    worker.countdown = 0; // It may have been paced by a quicker loop than the present one.
    worker.stripEnd = Integer.MIN_VALUE; // A loop that is armed midway has set none of its own.
    stall.sample(now);
    long age = now - stall.since + Tuning.TICK / 2;
    boolean computes = computes(stall);
    if (stall.blocked) {
      boolean wanted = wokenWaits || core.hasAdmissibleWork() || runs.stopped > 0;
      if (!wanted || (!contended && run.state != State.RUNNING)) {
        return 0;
      }
      // Most waits inside the JVM are brief, and all that have piled up then compute at once.
      State to = blockedState(worker, now);
      boolean pilesUp =
          to == State.CONTENDING
              && (!runs.admission.mayPreemptYoung
                  || ((runs.admission.admitted & Admission.OTHERS) == 0 && age < core.sliceNanos));
      return !pilesUp && retake(worker, to) ? ACTION | BLOCKED_RETAKEN : 0;
    } else if (!computes && age < core.sliceNanos && !isCrowdedOut(stall, now)) {
      return 0; // A thread that only waits for a core gets a slice, and then loses its processor.
    } else if (computes && run.state == State.SHORT) {
      runs.change(run, stall.progress, State.SHORT, State.RUNNING);
    }
    if (computes && stall.computedUnchecked && contended && runs.wantsChecks) {
      vainTicks = 0;
      provedAt = now;
      Preemption.suggestArming(run, now);
    }
    boolean mustGiveWay =
        runs.admission.mayDetach
            && ((contended && runs.yieldsToShort(run, wokenWaits, now))
                || runs.yieldsToStopped(run, false, now));
    return mustGiveWay && retake(worker, computes ? State.DETACHED : State.CONTENDING) ? ACTION : 0;
  }

  /**
   * Whether a worker has lost its core to the runs without a processor. The system shares a core
   * equally among threads, so another worker is owed a turn well before this one is.
   */
  private boolean isCrowdedOut(Stall stall, long now) {
    return core.longRuns.mayRelieve && now - stall.since >= Tuning.SLOW_RUN;
  }

  /** One long wait inside the JVM, as for a slow class initialiser, shows what others will be. */
  private State blockedState(Worker worker, long now) {
    if (Tasks.isParkedPinned(worker.current) || ThreadUsage.isInNative(worker)) {
      return State.BLOCKED;
    } else if (now - worker.stall.awakeAt >= Tuning.LONG_CONTENTION) {
      longContentionUntil = now + Tuning.LONG_CONTENTION;
    }
    return now < longContentionUntil ? State.BLOCKED : State.CONTENDING;
  }

  private boolean computes(Stall stall) {
    Probation probation = core.longRuns.probation;
    long least = Math.max(probation.length, probation.longest / Tuning.URGENCY);
    return stall.computed >= (core.longRuns.wantsChecks ? least : probation.longest) * 3 / 4;
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only sysmon writes it.
  private boolean retake(Worker worker, State to) {
    Stall stall = worker.stall;
    Processor processor = core.longRuns.detach(worker.run, stall.progress, to);
    if (processor == null) {
      return false;
    }
    handOffs++;
    worker.quantum.set(to == State.DETACHED ? detachedQuantum() : Tuning.WORKER_QUANTUM);
    core.handOff(worker, processor);
    if (stall.blocked) {
      stall.report(Offence.Kind.BLOCKED, Clock.now());
    } else if (core.longRuns.needsPauses()) {
      Preemption.wakePreemptor();
    }
    return true;
  }

  /**
   * A long turn lets a worker that wakes take the core at once. But a thread can be paused only on
   * a core, so the turns of a crowd that awaits its pauses must come round quickly.
   */
  private long detachedQuantum() {
    LongRuns runs = core.longRuns;
    return runs.hasDetachedCrowd() && runs.needsPauses() ? Tuning.CROWD_QUANTUM : core.sliceNanos;
  }

  /** Finds out which runs without a processor compute, and what the computing ones allocate. */
  void followRuns(long now) {
    Run[] runs = core.longRuns.all();
    int samples = Tuning.DETACHED_SAMPLES;
    for (int visited = 0; visited < runs.length && samples > 0; visited++) {
      cursor = (cursor + 1) % runs.length;
      Run run = runs[cursor];
      Stall stall = run.worker.stall;
      stall.observe(now);
      State state = run.state;
      if (state != State.RUNNING && run.worker.processor() == null) {
        run.worker.evacuate(); // A hand-off can miss a task in a reserved runnext.
      }
      if (state.isStopped() || state == State.RUNNING) {
        stall.skip();
      } else if (state != State.ANNOUNCED && state != State.SHORT) {
        samples--;
        stall.sample(now);
      }
      if ((state.isDetached() || state == State.PAUSED) && now - stall.since >= core.sliceNanos) {
        stall.report(Offence.Kind.COMPUTING, now);
      }
      State next = state;
      if ((state == State.BLOCKED || state == State.CONTENDING) && computes(stall)) {
        next = State.DETACHED;
      } else if ((state.isDetached() || state == State.CONTENDING) && stall.blocked) {
        next = blockedState(run.worker, now);
      }
      if (next != state || state.computes()) {
        core.longRuns.change(run, stall.progress, state, next);
      }
      if (run.state == State.DETACHED) {
        run.worker.quantum.set(detachedQuantum());
      }
    }
  }
}
