package dev.heddle.internal.sched.observe;

import dev.heddle.internal.jdk.Padded;

/** What one worker has done. The worker writes plainly, and readers accept stale values. */
public final class Counters extends Padded {
  public long dispatches;
  public long steals;
  public long polls;
  public long preemptions;
  public long voluntaryHandOffs;
  public final long[] delays = new long[Snapshot.DELAY_BUCKETS];
  public double delaySeconds;

  public void countDelay(long nanos, int weight) {
    int bucket = Long.SIZE - Long.numberOfLeadingZeros(Math.max(nanos - 1, 0) / 1000);
    delays[Math.min(bucket, delays.length - 1)] += weight;
    delaySeconds += nanos * 1e-9 * weight;
  }

  public void add(Counters other) {
    dispatches += other.dispatches;
    steals += other.steals;
    polls += other.polls;
    preemptions += other.preemptions;
    voluntaryHandOffs += other.voluntaryHandOffs;
    delaySeconds += other.delaySeconds;
    for (int bucket = 0; bucket < delays.length; bucket++) {
      delays[bucket] += other.delays[bucket];
    }
  }
}
