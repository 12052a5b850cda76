package dev.heddle.internal.sched;

import dev.heddle.internal.os.TimerSlack;
import dev.heddle.internal.timer.Clock;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The thread that holds no processor and looks after those that do. Each tick it fires overdue
 * timers, polls if nobody has, lets {@link Retaker} deal with stalled workers, and finds a worker
 * for stranded work or for a vacant {@link Watch}. While every processor is occupied it spends the
 * time between ticks as the watcher, so that timers and sockets stay prompt.
 *
 * <p>States: <i>ticking</i>; <i>asleep</i>, without a timeout, while every processor is idle;
 * <i>stopped</i>, once a closed scheduler has no worker. Sysmon publishes the state and then looks
 * again, and a worker takes its processor and then calls {@link #wake}.
 */
final class Sysmon implements Runnable {
  static final long TICK_NANOS = 1_000_000;

  /** Oversleeping by this much means that the JVM was paused or throttled. */
  static final long PAUSE_NANOS = 4_000_000;

  /** Blocked goroutines come in crowds, so after a hand-off the next look comes quickly. */
  private static final long URGENT_TICK_NANOS = 40_000;

  /** Bounds how long a goroutine is stranded in a reserved runnext beside an idle processor. */
  private static final long RESERVATION_TICK_NANOS = 250_000;

  /** How long a due timer is left to the worker that holds its processor. */
  private static final long ROUNDS_GRACE_NANOS = 100_000;

  /**
   * A tick costs tens of microseconds, so once nothing has needed sysmon for a while they thin out.
   */
  private static final long CALM_AFTER_NANOS = 1_000_000_000;

  private static final int CALM_SLOWDOWN = 4;
  static final long LONGEST_TICK_NANOS = CALM_SLOWDOWN * TICK_NANOS;

  private static final long MACHINE_CHECK_NANOS = 1_000_000_000;

  private static final int TICKING = 0;
  private static final int ASLEEP = 1;
  private static final int STOPPED = 2;

  final Retaker retaker;
  private final SchedulerCore core;

  /** Leaves ticking by sysmon's hand, and returns to it by anyone's compare-and-set. */
  private final AtomicInteger state = new AtomicInteger(STOPPED);

  /** Written by whoever moves the state from stopped. */
  private volatile @Nullable Thread thread;

  // Sysmon's own.
  private long tickNanos = TICK_NANOS;
  private long machineCheckAt;
  private boolean skippedLast;
  private int quietTicks;

  Sysmon(SchedulerCore core) {
    this.core = core;
    this.retaker = new Retaker(core);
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
      Thread started = new RuntimeThread(core, core.name + "-sysmon", this);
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
    passTime(due);
    long now = Clock.now();
    core.sysmonTicks++;
    core.fireTimers(now - ROUNDS_GRACE_NANOS);
    if (now - due > PAUSE_NANOS && !skippedLast) {
      skippedLast = true;
      retaker.forgive(now - due);
      return;
    }
    skippedLast = false;
    cover(now);
    boolean tookBlocked = retaker.inspect(now);
    core.wakeIfWorkWaits();
    if (core.idle.hasIdleProcessor() && !core.idle.hasCapacity() && core.hasWork()) {
      core.workforce.reportShortage();
    }
    if (now >= machineCheckAt) {
      machineCheckAt = now + MACHINE_CHECK_NANOS;
      core.followMachine();
      Observation.heartbeat();
    }
    boolean reserved = retaker.sawReservation && core.idle.hasIdleProcessor();
    long longest = reserved ? RESERVATION_TICK_NANOS : TICK_NANOS;
    longest *= !retaker.sawStall && now - retaker.actedAt > CALM_AFTER_NANOS ? CALM_SLOWDOWN : 1;
    tickNanos = tookBlocked ? URGENT_TICK_NANOS : Math.min(tickNanos * 5 / 4, longest);
    quietTicks = retaker.sawProgress || !isQuiet() ? 0 : quietTicks + 1;
  }

  /** Sees to it that sockets and timers are watched, by an idle worker if there can be one. */
  private void cover(long now) {
    Watch watch = core.watch;
    boolean unpolled = watch.isUnpolledSince(now - TICK_NANOS / 2);
    if (unpolled) {
      watch.glance();
    }
    boolean needsWatcher =
        core.idle.busyProcessors() == 0
            ? watch.hasCharges()
            : unpolled || core.earliestTimer() < now + 2 * tickNanos;
    if (needsWatcher && watch.isVacant()) {
      core.idle.wakeOne();
    }
  }

  private void passTime(long until) {
    Watch watch = core.watch;
    // While short goroutines already wait, more of them gain nothing by being readied sooner.
    if (retaker.allOccupied && !core.hasShortWork(true) && watch.tryTake()) {
      try {
        while (Clock.now() < until && !core.idle.hasCapacity()) {
          if (watch.await(until, null)) {
            watch.dispatch();
          }
          core.fireTimers(Clock.now());
        }
      } finally {
        watch.leave();
      }
    }
    for (long left; (left = until - Clock.now()) > 0; ) {
      Thread.interrupted(); // A stray interrupt would turn the wait into a spin.
      LockSupport.parkNanos(this, left);
    }
  }

  private boolean isQuiet() {
    return core.idle.busyProcessors() == 0
        && !core.hasWork()
        && !(core.watch.isVacant() && core.watch.hasCharges());
  }

  /** Sleeps until there is something to look after. Returns false if this thread must end. */
  private boolean rest() {
    quietTicks = 0;
    tickNanos = TICK_NANOS;
    retaker.withdrawFromDetached();
    int resting = isFinished() ? STOPPED : ASLEEP;
    state.set(resting);
    if (!isQuiet() || isFinished() != (resting == STOPPED)) {
      return state.compareAndSet(resting, TICKING) || resting == ASLEEP;
    }
    while (resting == ASLEEP && state.get() == ASLEEP) {
      Thread.interrupted();
      LockSupport.park(this);
    }
    return resting == ASLEEP;
  }

  private boolean isFinished() {
    return core.isClosed() && core.workforce.size() == 0;
  }
}
