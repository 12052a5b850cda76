package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.Padded;
import dev.heddle.internal.jdk.Tasks;
import dev.heddle.internal.sched.observe.DelaySampler;
import dev.heddle.internal.sched.observe.EventSink;
import dev.heddle.internal.sched.observe.Events;
import dev.heddle.internal.sched.policy.Admission;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.sched.queue.RunQueue;
import dev.heddle.internal.timer.Clock;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * How one worker finds its next goroutine (findrunnable): its own queue, its timers, the global
 * queue, a poll, the backlog, stealing, and the global queue again.
 *
 * <p>A worker whose own queue never empties does its <i>rounds</i> every few dozen microseconds:
 * timers, a poll, a share of the global queue, the end of a {@code runnext} chain, and any turn
 * owed to the backlog or to parked runs. It paces them by counting dispatches, to spare reading the
 * clock, and sysmon's tick corrects the count when dispatches suddenly slow down. Used by its
 * worker alone.
 */
final class Search extends Padded {

  private final Worker worker;
  private final SchedulerCore core;
  private final RunQueue queue;

  private boolean spinning;
  private long spinNanos;
  private long gaveUpAt;

  private int untilRounds;
  private int roundsInterval = 1;
  private long globalAt;
  private long globalAtDispatch;
  private int sysmonTicks;
  private long installedAtDispatch;
  private long countedDispatches;
  private long yieldAtDispatch;
  private int yields;

  /** Whether it has taken from the backlog since its last rounds. */
  private boolean hasServedBacklog;

  /** When the worker last did its rounds. Others read it as a hint. */
  long roundsAt;

  Search(Worker worker) {
    this.worker = worker;
    this.core = worker.core;
    this.queue = worker.queue;
  }

  /** The next task, or null if the worker should go idle. */
  @Nullable Runnable next(Processor held) {
    if (--untilRounds < 0 || sysmonTicks != core.sysmonTicks) {
      if (core.idle.busyProcessors() > core.idle.procs() || !doRounds(held)) {
        return null;
      }
      int kinds = kindsDue(held.runs - held.runsAtBacklog);
      Runnable owed = kinds == 0 ? null : takeBacklog(held, kinds);
      if (owed != null) {
        return found(owed);
      }
    }
    while (true) {
      Runnable task = queue.poll();
      boolean searched = task == null;
      task = searched ? lookAround(held) : task;
      if (task == null) {
        return null;
      } else if (!core.isCrowded || worker.run.isFromBacklog || !setAsideIfHeldBack(task)) {
        return searched || spinning ? found(task) : task;
      }
    }
  }

  /** The kinds in the backlog that go before this worker's queue, so many runs after their turn. */
  private int kindsDue(long runs) {
    if (!core.isCrowded || runs >= Tuning.BACKLOG_PERIOD) {
      return Admission.EVERY_KIND;
    }
    return runs > 1 ? core.longRuns.admission.owed : 0; // The first was the turn itself.
  }

  private boolean setAsideIfHeldBack(Runnable task) {
    try {
      Runnable resumes = DelaySampler.unwrap(task);
      boolean isNew = Tasks.isNew(resumes);
      boolean isHeldBack = isNew || core.longRuns.admission.setsAllAside;
      if (isHeldBack) {
        boolean amidABurst = queue.size() >= Tuning.BURST;
        core.backlog.addFound(task, isNew, Tasks.hasTimedOut(resumes), amidABurst);
      }
      return isHeldBack;
    } catch (OutOfMemoryError full) {
      return false;
    }
  }

  /**
   * Moves a woken crowd out of the way of what is woken later. A lone sleeper is no part of it, nor
   * is a lone goroutine that waited on something else.
   */
  private void setAsideGlobal() {
    int count = core.global.size();
    int crowdSource = core.longRuns.admission.crowdSource;
    Runnable task;
    for (int left = count; left > 0 && (task = core.global.poll()) != null; left--) {
      try {
        Runnable resumes = DelaySampler.unwrap(task);
        boolean hasTimedOut = Tasks.hasTimedOut(resumes);
        boolean isNew = Tasks.isNew(resumes);
        boolean isStranger =
            hasTimedOut || (!isNew && crowdSource != 0 && Tasks.sourceOf(resumes) != crowdSource);
        if (count > Tuning.BURST || !isStranger || !queue.offer(task)) {
          core.backlog.addFound(task, isNew, hasTimedOut, count > Tuning.BURST);
        }
      } catch (OutOfMemoryError full) {
        queue.pushNext(task, core.global);
        return;
      }
    }
  }

  private @Nullable Runnable takeBacklog(Processor held, int kinds) {
    Runnable task =
        core.backlog.size() == 0 ? null : core.backlog.poll(core.admitted() & kinds, worker.run);
    if (task != null) {
      held.runsAtBacklog = kinds == Admission.WOKEN_CROWD ? held.runsAtBacklog : held.runs;
      hasServedBacklog = true;
      worker.run.isFromBacklog = true;
      worker.run.takenAt = Clock.now();
    }
    return task;
  }

  /** The goroutine that has just run yielded, while others are preempted. */
  void noteYield() {
    long dispatches = worker.counters.dispatches;
    yields = dispatches == yieldAtDispatch + 1 ? yields + 1 : 1;
    yieldAtDispatch = dispatches;
    untilRounds = yields >= Tuning.YIELD_STREAK ? 0 : untilRounds;
  }

  /** The worker has a new processor, whose rounds start afresh. */
  void restartRounds(Processor held) {
    long now = Clock.now();
    countRuns(held, now); // A run that lost the last processor must not pass for a brief one.
    roundsAt = now;
    untilRounds = Math.min(untilRounds, roundsInterval);
    sysmonTicks = core.sysmonTicks;
    installedAtDispatch = worker.counters.dispatches;
  }

  /** A long run has ended, so the rounds are overdue. */
  void hastenRounds() {
    untilRounds = 0;
  }

  /** Adds this worker's runs since its last rounds to its processor's. */
  void countRuns(Processor held, long now) {
    long runs = worker.counters.dispatches - countedDispatches;
    countedDispatches += runs;
    held.runs += runs;
    // A flood of new goroutines waits in its queue, however soon a long run gives way.
    boolean isFlood =
        worker.run.isFirst && core.global.size() + core.backlog.size() >= Tuning.BURST;
    held.briefRuns += now - roundsAt < Tuning.SLOW_RUN && !isFlood ? runs : 0;
  }

  /** The worker was woken for work, and whoever woke it counted it as spinning. */
  void startAsSpinner() {
    spinning = true;
    if (Clock.now() - gaveUpAt < 2 * Tuning.LONGEST_SPIN) {
      spinNanos = Tuning.LONGEST_SPIN;
    }
  }

  void stopSpinning() {
    if (spinning) {
      spinning = false;
      core.idle.stopSpinning();
    }
  }

  /** Passes on what the search moved or saw but will not run now. */
  private Runnable found(Runnable task) {
    boolean wasSpinning = spinning;
    stopSpinning();
    if (queue.size() > 0 || !core.global.isEmpty()) {
      core.idle.wakeOne();
    } else if (wasSpinning) {
      core.wakeIfWorkWaits();
    }
    return task;
  }

  /** Returns false if the processor has gone to a parked run. */
  private boolean doRounds(Processor held) {
    long now = Clock.now();
    long elapsed = now - roundsAt;
    countRuns(held, now);
    roundsAt = now;
    sysmonTicks = core.sysmonTicks;
    if (elapsed > 2 * Tuning.ROUNDS_PERIOD) {
      roundsInterval = Math.max(roundsInterval / 4, 1);
    } else if (elapsed < Tuning.ROUNDS_PERIOD) {
      roundsInterval = Math.min(roundsInterval * 2 + 1, Tuning.MOST_DISPATCHES_BETWEEN_ROUNDS);
    }
    untilRounds = roundsInterval - 1;

    long ownTurns = worker.counters.dispatches - globalAtDispatch;
    boolean ringWasEmpty = queue.ringSize() == 0;
    core.global.absorbAll(worker.yielded);
    held.timers.fireDue(now, Tuning.TIMER_BATCH);
    // What was set aside came first, but its long runs take turns with what has come since.
    boolean endsLongTurn = hasServedBacklog && elapsed >= Tuning.GLOBAL_PATIENCE;
    hasServedBacklog = false;
    if (ringWasEmpty && (core.backlog.wokenSize() == 0 || endsLongTurn)) {
      takeGlobal(roundsInterval);
    } else if (!ringWasEmpty
        && (ownTurns >= Tuning.GLOBAL_PATIENCE_DISPATCHES
            || now - globalAt >= Tuning.GLOBAL_PATIENCE)) {
      // Fewer than have run meanwhile, or the ring would stay full for as long as a crowd lasts.
      int room = queue.capacity() / 2 - queue.ringSize();
      takeGlobal((int) Math.max(Math.min(ownTurns / 2, room), 1));
    }
    if (core.watch.isUnpolledSince(
        now - Tuning.BUSY_POLL_PERIOD / Math.max(core.idle.procs(), 2))) {
      poll();
    }
    endChain();
    if (queue.size() + core.global.size() > 1) {
      core.idle.wakeOne();
    }
    worker.noteAllocated();
    held.share.countShort(now, core.longRuns.stopped > core.longRuns.paused);
    boolean stoppedGoFirst = yields >= Tuning.YIELD_STREAK || !core.longRuns.admission.mayPreempt;
    long owed = Math.max(held.share.owed(), stoppedGoFirst ? Tuning.OWED_TURN : 0);
    yields = owed > 0 ? 0 : yields;
    if (owed > 0 && core.longRuns.canResume()) {
      worker.lendProcessor(owed);
      return false;
    }
    return true;
  }

  /** Sends the goroutine in {@code runnext} behind all that wait, if any do. */
  private void endChain() {
    Runnable chained = queue.ringSize() > 0 ? queue.pollNext() : null;
    if (chained != null) {
      try {
        worker.append(chained);
      } catch (OutOfMemoryError full) {
        queue.pushNext(chained, core.global);
      }
    }
  }

  /**
   * Takes this worker's share of the global queue, up to {@code limit}. What is left in its ring
   * behind a long run goes to the back again, so it takes no more than its runs have earned.
   */
  private void takeGlobal(int limit) {
    globalAt = roundsAt;
    globalAtDispatch = worker.counters.dispatches;
    if (core.global.size() > core.longRuns.admission.wokenTolerance) {
      setAsideGlobal();
    }
    long earned = Math.min(worker.counters.dispatches - installedAtDispatch + 1, limit);
    core.global.refill(queue, (int) Math.min(core.global.size() / core.idle.procs() + 1, earned));
  }

  private void poll() {
    worker.counters.polls++;
    core.watch.pollNow(worker.events);
  }

  private @Nullable Runnable lookAround(Processor held) {
    core.global.absorbAll(worker.yielded);
    if (held.timers.earliest() != Clock.NEVER) {
      held.timers.fireDue(Clock.now(), Tuning.TIMER_BATCH);
    }
    Runnable task = queue.poll();
    if (task == null && core.backlog.wokenSize() > 0) {
      task = takeBacklog(held, Admission.WOKEN_CROWD); // They were in the global queue earlier.
    }
    task = task != null ? task : takeQueued();
    if (task == null && core.watch.isUnpolledSince(Clock.NEVER)) {
      worker.events.catchUp();
      poll();
      task = takeQueued();
    }
    task = task != null ? task : takeBacklog(held, Admission.EVERY_KIND);
    if (task == null && (spinning || spinNanos > 0 || core.idle.busyProcessors() > 1)) {
      spinning = spinning || core.idle.tryStartSpinning();
      task = spinning ? spin() : null;
    }
    return task;
  }

  private @Nullable Runnable takeQueued() {
    if (queue.size() == 0 && !core.global.isEmpty()) {
      takeGlobal(roundsInterval);
    }
    return queue.poll();
  }

  private @Nullable Runnable spin() {
    long start = Clock.now();
    for (int pass = 1; ; pass++) {
      Runnable task = stealOrFire(pass >= Tuning.STEAL_PASSES);
      if (task != null) {
        return task;
      }
      if (pass >= Tuning.STEAL_PASSES) {
        long now = Clock.now();
        if (now - start >= spinNanos || core.longRuns.stopped > 0) {
          spinNanos /= 4;
          gaveUpAt = now;
          return null;
        }
        if (core.watch.isUnpolledSince(now - Tuning.NEXT_GRACE)) {
          poll();
        }
        JdkThreads.yieldCarrier(); // Whoever will bring the work may need this core.
      }
    }
  }

  /**
   * One pass over the other processors. A thorough one also takes their timers, and waits for the
   * runnext of one.
   */
  private @Nullable Runnable stealOrFire(boolean thorough) {
    Processor[] processors = core.idle.processors();
    int index = ThreadLocalRandom.current().nextInt(processors.length);
    boolean sawOneKeepUp = false;
    boolean mayWait = thorough;
    for (int visited = 0; visited < processors.length; visited++) {
      index = index + 1 == processors.length ? 0 : index + 1;
      Worker victim = processors[index].holder;
      if (victim != null && victim != worker) {
        if (mayKeepUp(victim.queue) && (sawOneKeepUp || keepsUp(victim))) {
          sawOneKeepUp = true; // Watching takes time, so each pass watches one.
          continue;
        }
        Runnable task = queue.stealHalf(victim.queue) > 0 ? queue.poll() : null;
        if (task == null && mayWait && (task = victim.queue.stealableNext()) != null) {
          mayWait = false;
          task = stealNext(victim, task);
        }
        if (task != null) {
          worker.counters.steals++;
          Events.mark(worker, EventSink.Mark.STEAL);
          if (core.longRuns.admission.wokenTolerance > 0) {
            return task;
          }
          // A latch's crowd would get past admission, each stolen from the one that woke it.
          queue.pushNext(task, core.global);
          core.global.absorbAll(queue);
          return takeQueued();
        }
      }
    }
    if (thorough) {
      core.fireTimers(Clock.now());
    }
    return takeQueued();
  }

  private static boolean mayKeepUp(RunQueue queue) {
    int waiting = queue.nextIsReserved ? queue.ringSize() : 0;
    return waiting > 0 && waiting <= Tuning.KEEP_UP_TURNS;
  }

  /**
   * Whether the victim runs all that now waits in its ring within moments, in very short turns.
   * Such goroutines do little but pass values to each other, which costs twice as much across
   * cores.
   */
  private static boolean keepsUp(Worker victim) {
    long drained = victim.queue.taken() + victim.queue.ringSize();
    long progress = victim.progress;
    Clock.spin(Tuning.KEEP_UP_TIME);
    return victim.queue.taken() >= drained && victim.progress - progress >= Tuning.KEEP_UP_TURNS;
  }

  private static @Nullable Runnable stealNext(Worker victim, Runnable task) {
    long progress = victim.progress;
    Clock.spin(Tuning.NEXT_GRACE);
    return victim.progress == progress && victim.queue.stealNext(task) ? task : null;
  }
}
