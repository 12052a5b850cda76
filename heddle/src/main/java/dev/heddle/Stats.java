package dev.heddle;

import dev.heddle.internal.sched.observe.Snapshot;

/**
 * A scheduler's gauges, and its counters since it was made. They are read one after another while
 * it runs, so they need not add up exactly.
 *
 * @param procs how many goroutines may run at once
 * @param idleProcs processors with nothing to run
 * @param threads worker threads, in any state
 * @param idleThreads workers waiting to be needed
 * @param spinningThreads workers looking for goroutines to steal
 * @param runningGoroutines goroutines on a worker and not preempted, including those blocked in a
 *     native call
 * @param queuedGoroutines runnable goroutines waiting for a processor, preempted ones included
 * @param timers pending sleeps, timeouts and deadlines
 * @param descriptors sockets registered with the poller
 * @param dispatches times that a goroutine was started or resumed
 * @param steals times that a worker took goroutines from another
 * @param polls times that a worker asked which sockets are ready
 * @param preemptions times that a goroutine was stopped so that another could run
 * @param handOffs times that a processor left a blocked or computing goroutine
 * @param schedulingDelay how long runnable goroutines waited for a processor; when they come
 *     quickly, an estimate from a sample
 * @param holdback whether runnable goroutines are kept from beginning, why, and for how long
 */
public record Stats(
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
    Histogram schedulingDelay,
    Holdback holdback) {

  static Stats of(Snapshot snapshot) {
    return new Stats(
        snapshot.procs(),
        snapshot.idleProcs(),
        snapshot.threads(),
        snapshot.idleThreads(),
        snapshot.spinningThreads(),
        snapshot.runningGoroutines(),
        snapshot.queuedGoroutines(),
        snapshot.timers(),
        snapshot.descriptors(),
        snapshot.dispatches(),
        snapshot.steals(),
        snapshot.polls(),
        snapshot.preemptions(),
        snapshot.handOffs(),
        new Histogram(snapshot.delays(), snapshot.delaySeconds()),
        Holdback.of(snapshot.hold()));
  }
}
