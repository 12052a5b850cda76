package dev.heddle.internal.sched;

import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.timer.Clock;

/**
 * What a worker does on the idle list (stopm): it watches sockets and timers if a processor is idle
 * and nobody else does, and otherwise parks until it is needed or its keep-alive ends. The watcher
 * of an open scheduler never retires.
 */
final class IdleWait {

  enum Outcome {
    WORK,
    PARK,
    RETIRE
  }

  private IdleWait() {}

  /** Returns true once the worker holds or is granted a processor, or false if it must retire. */
  static boolean await(Worker worker) {
    SchedulerCore core = worker.core;
    long idleSince = 0;
    while (!worker.isGranted()) {
      try {
        if (core.idle.hasIdleProcessor() && core.watch.tryTake()) {
          Outcome outcome = watch(worker);
          if (outcome != Outcome.PARK) {
            return outcome == Outcome.WORK;
          }
          continue;
        }
        long now = Clock.now();
        idleSince = idleSince == 0 ? now : idleSince;
        long keepAlive = core.isClosed() ? Tuning.CLOSED_KEEP_ALIVE : Tuning.KEEP_ALIVE;
        long left = idleSince + keepAlive - now;
        if (left <= 0 && core.idle.tryLeave(worker)) {
          return false;
        }
        worker.awaitWake(core, left > 0 ? left : keepAlive);
      } catch (Throwable failure) {
        if (worker.processor() != null) {
          throw failure;
        }
        Warnings.survive(failure); // Still listed, so it must go on waiting here.
      }
    }
    return true;
  }

  private static Outcome watch(Worker worker) {
    SchedulerCore core = worker.core;
    Watch watch = core.watch;
    try {
      while (!worker.isGranted() && core.idle.hasIdleProcessor()) {
        long limit = core.isClosed() ? Clock.after(Tuning.CLOSED_KEEP_ALIVE) : Clock.NEVER;
        boolean sockets = watch.await(limit, worker);
        long now = Clock.now();
        if (sockets || core.earliestTimer() <= now) {
          return serve(worker, sockets, now) ? Outcome.WORK : Outcome.PARK;
        }
        if (now >= limit && watch.tryShut() && core.idle.tryLeave(worker)) {
          return Outcome.RETIRE;
        }
      }
      return Outcome.PARK;
    } finally {
      watch.leave();
    }
  }

  /** Readies goroutines, into the worker's own queue if it can get a processor. */
  private static boolean serve(Worker worker, boolean sockets, long now) {
    SchedulerCore core = worker.core;
    core.watch.prepareToLeave();
    Processor processor = core.idle.tryLeaveWithProcessor(worker);
    if (processor != null) {
      worker.install(processor);
    }
    if (sockets) {
      worker.counters.polls++;
      core.watch.dispatch();
    }
    core.fireTimers(now);
    if (processor != null && worker.queue.size() + core.global.size() > 1) {
      core.idle.wakeOne();
    } else if (processor != null
        && core.earliestTimer() < now + Tuning.CALM_SLOWDOWN * Tuning.TICK) {
      core.idle.wakeOne(); // A successor for the watch, since sysmon would find one too late.
    }
    return processor != null;
  }
}
