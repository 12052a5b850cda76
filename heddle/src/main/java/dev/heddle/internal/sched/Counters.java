package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.SpinLock;

/**
 * What one worker has done. The worker writes without the lock, and readers accept stale values.
 */
final class Counters extends SpinLock {
  long dispatches;
  long steals;
  long polls;
  long preemptions;
  long voluntaryHandOffs;

  void add(Counters other) {
    dispatches += other.dispatches;
    steals += other.steals;
    polls += other.polls;
    preemptions += other.preemptions;
    voluntaryHandOffs += other.voluntaryHandOffs;
  }
}
