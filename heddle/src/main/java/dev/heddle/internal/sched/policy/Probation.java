package dev.heddle.internal.sched.policy;

/**
 * How long a run computes before it counts as long. The shorter that is, the less a short run waits
 * behind a long one. But it helps nobody to preempt most runs, or many that were about to end, or
 * any where none goes on for long, so then it doubles. A second later it starts again from the
 * shortest: halving would stop above any length that many runs have, since they are barely long
 * just below it.
 */
public final class Probation {
  /** A tenth of a slice, and no less than sysmon can tell apart. */
  public final long longest;

  /** Written by the table's owner, read by anyone. */
  public volatile long length = Tuning.SHORTEST_PROBATION;

  // Since the last verdict: the long runs that have ended, and those of them that were barely long.
  private int longRuns;
  private int barelyLong;
  private long endedBefore;

  /** By how much the latest long runs together were worth preempting. */
  private long credit;

  private long shortenAt;

  Probation(long slice) {
    longest = Math.max(Tuning.TICK, slice / Tuning.PROBATIONS_A_SLICE) * 9 / 10;
  }

  /**
   * The length while so many runs compute without a processor. They take the core in the middle of
   * short runs, and one that was preempted for that would then have to wait among the long ones.
   */
  public long lengthBeside(int detached) {
    return detached > 0 ? Math.max(length, Tuning.SLOW_RUN) : length;
  }

  /** A long run has ended, having {@code used} this much of a core after its probation. */
  void countEnd(long used) {
    credit = Math.min(credit + used - Tuning.WORTH_PREEMPTING, Tuning.PROBATION_CREDIT);
    longRuns++;
    barelyLong += used < length ? 1 : 0;
  }

  /** Given how many runs, short or long, have ever ended. */
  void observe(long now, long ended) {
    long runs = ended - endedBefore;
    if (runs >= Tuning.PROBATION_VERDICT_RUNS) {
      boolean isInDebt = credit < -Tuning.VERDICT_RUNS * Tuning.WORTH_PREEMPTING;
      credit = isInDebt ? 0 : credit;
      boolean wasteful =
          isInDebt || 2L * longRuns > runs || (long) Tuning.BARELY_LONG_DIVISOR * barelyLong > runs;
      if (wasteful || now >= shortenAt) {
        length = wasteful ? Math.min(2 * length, longest) : Tuning.SHORTEST_PROBATION;
        shortenAt = now + Tuning.STANDSTILL;
      }
      endedBefore = ended;
      longRuns = 0;
      barelyLong = 0;
    }
  }
}
