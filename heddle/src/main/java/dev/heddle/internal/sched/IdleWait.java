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
    boolean sockets = false;
    try {
      for (boolean timers = false; !sockets && !timers; ) {
        if (worker.isGranted() || !core.idle.hasIdleProcessor()) {
          return Outcome.PARK;
        }
        long limit = core.isClosed() ? Clock.after(Tuning.CLOSED_KEEP_ALIVE) : Clock.NEVER;
        sockets = core.watch.await(limit, worker);
        timers = !sockets && core.earliestTimer() <= Clock.now();
        if (!sockets
            && Clock.now() >= limit
            && core.watch.tryShut()
            && core.idle.tryLeave(worker)) {
          return Outcome.RETIRE;
        }
      }
    } finally {
      core.watch.leave();
    }
    return serve(worker, sockets) ? Outcome.WORK : Outcome.PARK;
  }

  /** Readies goroutines, into the worker's own queue if it can get a processor. */
  private static boolean serve(Worker worker, boolean sockets) {
    SchedulerCore core = worker.core;
    long now = Clock.now();
    Processor processor;
    try {
      processor = core.idle.tryLeaveWithProcessor(worker);
      if (processor != null) {
        worker.install(processor);
      }
    } finally {
      worker.counters.polls += sockets ? 1 : 0;
      worker.events.dispatch();
    }
    core.fireTimers(now);
    // For a timer that is near, sysmon would find the watch a successor too late.
    if (processor != null
        && (worker.queue.size() + core.global.size() > 1
            || core.earliestTimer() < now + Tuning.CALM_SLOWDOWN * Tuning.TICK)) {
      core.idle.wakeOne();
    }
    return processor != null;
  }
}
