package dev.heddle.internal.sched;

import java.util.Arrays;
import java.util.List;

/** A scheduler's gauges and counters, each read at about the same moment. */
public record Snapshot(
    int procs,
    int idleProcs,
    int threads,
    int idleThreads,
    int spinningThreads,
    int runningGoroutines,
    long queuedGoroutines,
    long timers,
    int descriptors,
    long dispatches,
    long steals,
    long polls,
    long preemptions,
    long handOffs,
    List<Long> delays,
    double delaySeconds) {
  /** Bucket n counts the scheduling delays of up to two to the power of n microseconds. */
  public static final int DELAY_BUCKETS = 26;

  static Snapshot of(SchedulerCore core) {
    int running = 0;
    long queued = (long) core.global.size() + core.longQueue.size();
    for (Worker worker : core.workforce.workers()) {
      queued += worker.queue.size();
      running += worker.current == null ? 0 : 1;
    }
    long timers = 0;
    for (Processor processor : core.idle.processors()) {
      timers += processor.timers.size();
    }
    Counters totals = core.workforce.totals();
    int procs = core.idle.procs();
    return new Snapshot(
        procs,
        Math.max(procs - core.idle.busyProcessors(), 0),
        core.workforce.size(),
        core.idle.idleWorkers(),
        core.idle.spinners(),
        running,
        queued,
        timers,
        core.watch.descriptors(),
        totals.dispatches,
        totals.steals,
        totals.polls,
        totals.preemptions,
        totals.voluntaryHandOffs + core.sysmon.retaker.handOffs,
        Arrays.stream(totals.delays).boxed().toList(),
        totals.delaySeconds);
  }
}
