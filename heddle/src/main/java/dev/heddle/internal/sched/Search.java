package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.Padded;
import dev.heddle.internal.timer.Clock;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * How one worker finds its next goroutine (findrunnable): its own queue, its timers, the global
 * queue, a poll, stealing, the global queue again, and last the long goroutines.
 *
 * <p>A worker whose own queue never empties does its <i>rounds</i> every few dozen microseconds:
 * timers, a poll, a share of the global queue, the end of a {@code runnext} chain, and any turn
 * owed to the long goroutines. It paces them by counting dispatches, to spare reading the clock,
 * and sysmon's tick corrects the count when dispatches suddenly slow down. Used by its worker
 * alone.
 */
final class Search extends Padded {
  private static final long ROUNDS_NANOS = 40_000;
  private static final int MOST_DISPATCHES_BETWEEN_ROUNDS = 127;

  /** How often a busy worker polls, on average. Together they do so at least twice as often. */
  private static final long BUSY_POLL_NANOS = 400_000;

  /**
   * How long a worker's own queue goes before the global one, whichever ends first. New work tends
   * to come through the global queue, and a crowd of it would delay what sockets and timers wake:
   * goroutines that are under way, and hold such things as a database connection.
   */
  private static final int GLOBAL_PATIENCE_DISPATCHES = 61;

  private static final long GLOBAL_PATIENCE_NANOS = 1_000_000;

  private static final int STEAL_PASSES = 4;

  /** How long a victim gets to run its own {@code runnext}. */
  private static final long NEXT_GRACE_NANOS = 3_000;

  /** A spin that is about as long as a wake-up takes pays for itself when work comes. */
  private static final long LONGEST_SPIN_NANOS = 40_000;

  /** A victim that gets through this many turns, and its ring, in this time is left alone. */
  private static final int KEEP_UP_TURNS = 16;

  private static final long KEEP_UP_NANOS = 16_000;

  private final Worker worker;
  private final SchedulerCore core;
  private final RunQueue queue;

  private boolean spinning;
  private long spinNanos;
  private long gaveUpAt;

  private int untilRounds;
  private int roundsInterval = 1;
  private long roundsAt;
  private long globalAt;
  private long globalAtDispatch;
  private int sysmonTicks;

  Search(Worker worker) {
    this.worker = worker;
    this.core = worker.core;
    this.queue = worker.queue;
  }

  /** The next task, or null if the worker should go idle. */
  @Nullable Runnable next(Processor held) {
    if (--untilRounds < 0 || sysmonTicks != core.sysmonTicks) {
      if (core.idle.busyProcessors() > core.idle.procs()) {
        return null;
      }
      Runnable owed = doRounds(held);
      if (owed != null) {
        return found(owed);
      }
    }
    Runnable task = queue.poll();
    if (task == null) {
      task = lookAround(held);
      return task == null ? null : found(task);
    }
    return spinning ? found(task) : task;
  }

  /** The worker has a new processor, whose rounds start afresh. */
  void restartRounds() {
    roundsAt = Clock.now();
    untilRounds = Math.min(untilRounds, roundsInterval);
    sysmonTicks = core.sysmonTicks;
  }

  /** A long goroutine ran until {@code now}; that time earns the long ones no credit. */
  void resumeShortWork(long now) {
    roundsAt = now;
    untilRounds = 0;
  }

  /** The worker was woken for work, and whoever woke it counted it as spinning. */
  void startAsSpinner() {
    spinning = true;
    if (Clock.now() - gaveUpAt < 2 * LONGEST_SPIN_NANOS) {
      spinNanos = LONGEST_SPIN_NANOS;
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
      if (worker.slice.isLong()) {
        core.idle.wakeOne();
      } else {
        core.signalWork();
      }
    } else if (wasSpinning) {
      core.wakeIfWorkWaits();
    }
    return task;
  }

  private @Nullable Runnable doRounds(Processor held) {
    long now = Clock.now();
    long elapsed = now - roundsAt;
    roundsAt = now;
    sysmonTicks = core.sysmonTicks;
    if (elapsed > 2 * ROUNDS_NANOS) {
      roundsInterval = Math.max(roundsInterval / 4, 1);
    } else if (elapsed < ROUNDS_NANOS) {
      roundsInterval = Math.min(roundsInterval * 2 + 1, MOST_DISPATCHES_BETWEEN_ROUNDS);
    }
    untilRounds = roundsInterval - 1;

    long ownTurns = worker.counters.dispatches - globalAtDispatch;
    if (queue.ringSize() == 0) {
      takeGlobal(roundsInterval);
    } else if (ownTurns >= GLOBAL_PATIENCE_DISPATCHES || now - globalAt >= GLOBAL_PATIENCE_NANOS) {
      // Fewer than have run meanwhile, or the ring would stay full for as long as a crowd lasts.
      int room = queue.capacity() / 2 - queue.ringSize();
      takeGlobal((int) Math.max(Math.min(ownTurns / 2, room), 1));
    }
    held.timers.fireDue(now, SchedulerCore.TIMER_BATCH);
    if (core.watch.isUnpolledSince(now - BUSY_POLL_NANOS / Math.max(core.idle.procs(), 2))) {
      poll();
    }
    endChain();
    if (queue.size() + core.global.size() > 1) {
      core.signalWork();
    }
    return worker.slice.takeOwedTurn(elapsed, now);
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

  /** Takes this worker's share of the global queue, up to {@code limit}. */
  private void takeGlobal(int limit) {
    globalAt = roundsAt;
    globalAtDispatch = worker.counters.dispatches;
    core.global.refill(queue, Math.min(core.global.size() / core.idle.procs() + 1, limit));
  }

  private void poll() {
    worker.counters.polls++;
    core.watch.glance();
  }

  private @Nullable Runnable lookAround(Processor held) {
    if (held.timers.earliest() != Clock.NEVER) {
      held.timers.fireDue(Clock.now(), SchedulerCore.TIMER_BATCH);
    }
    Runnable task = takeQueued();
    if (task == null && core.watch.isUnpolledSince(Clock.NEVER)) {
      poll();
      task = takeQueued();
    }
    if (task != null) {
      return task;
    }
    if (!core.longQueue.isEmpty()) {
      task = stealOrFire(true);
      task = task != null ? task : worker.slice.takeSpareTurn();
    }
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
      Runnable task = stealOrFire(pass >= STEAL_PASSES);
      if (task != null) {
        return task;
      }
      if (pass >= STEAL_PASSES) {
        long now = Clock.now();
        if (now - start >= spinNanos || !core.longQueue.isEmpty()) {
          spinNanos /= 4;
          gaveUpAt = now;
          return null;
        }
        if (core.watch.isUnpolledSince(now - NEXT_GRACE_NANOS)) {
          poll();
        }
        JdkThreads.yieldCarrier(); // Whoever will bring the work may need this core.
      }
    }
  }

  /** One pass over the other processors; a thorough one also takes their timers and runnext. */
  private @Nullable Runnable stealOrFire(boolean thorough) {
    Processor[] processors = core.idle.processors();
    int index = ThreadLocalRandom.current().nextInt(processors.length);
    boolean sawOneKeepUp = false;
    for (int visited = 0; visited < processors.length; visited++) {
      index = index + 1 == processors.length ? 0 : index + 1;
      Worker victim = processors[index].holder;
      if (victim != null && victim != worker) {
        if (mayKeepUp(victim.queue) && (sawOneKeepUp || keepsUp(victim))) {
          sawOneKeepUp = true; // Watching takes time, so each pass watches one.
          continue;
        }
        Runnable task = queue.stealHalf(victim.queue) > 0 ? queue.poll() : null;
        task = task == null && thorough ? stealNext(victim) : task;
        if (task != null) {
          worker.counters.steals++;
          Events.mark(worker, EventSink.Mark.STEAL);
          return task;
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
    return waiting > 0 && waiting <= KEEP_UP_TURNS;
  }

  /**
   * Whether the victim runs all that now waits in its ring within moments, in very short turns.
   * Such goroutines do little but pass values to each other, which costs twice as much across
   * cores.
   */
  private static boolean keepsUp(Worker victim) {
    long drained = victim.queue.taken() + victim.queue.ringSize();
    long progress = victim.progress;
    Clock.spin(KEEP_UP_NANOS);
    return victim.queue.taken() >= drained && victim.progress - progress >= KEEP_UP_TURNS;
  }

  private static @Nullable Runnable stealNext(Worker victim) {
    Runnable task = victim.queue.stealableNext();
    if (task == null) {
      return null;
    }
    long progress = victim.progress;
    Clock.spin(NEXT_GRACE_NANOS);
    return victim.progress == progress && victim.queue.stealNext(task) ? task : null;
  }
}
