package dev.heddle.internal.sched.observe;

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
    double delaySeconds,
    HoldClock.Reading hold) {
  /** Bucket n counts the scheduling delays of up to two to the power of n microseconds. */
  public static final int DELAY_BUCKETS = 26;
}
