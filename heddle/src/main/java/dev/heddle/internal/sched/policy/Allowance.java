package dev.heddle.internal.sched.policy;

/**
 * A bound on a count of runs that gives way slowly, so that it paces a burst and yet freezes
 * nothing. It grows while it holds work back, unless runs are ending and so make room themselves,
 * and it falls back with the count.
 */
final class Allowance {
  int base;
  long period = Tuning.GROWTH_PERIOD;

  private int extra;
  private long mayGrowAt;

  /**
   * Returns the bound. Each processor may overshoot it by one, which further growth first repays.
   */
  int update(long now, int count, int procs, boolean workWaits) {
    if (!workWaits) {
      extra = Math.clamp(count + 1L - base, 0, extra);
      mayGrowAt = Math.max(mayGrowAt, now + Tuning.GROWTH_PERIOD);
    } else if (count >= base + extra && now >= mayGrowAt) {
      mayGrowAt = now + period;
      extra = count < base + extra + procs ? extra + 1 : count + 1 - base;
    }
    return base + extra;
  }

  /** A computation has ended, which leaves {@code count}. */
  void relieve(long now, int count) {
    if (count < base + extra) {
      mayGrowAt = now + Tuning.STANDSTILL;
    }
  }
}
