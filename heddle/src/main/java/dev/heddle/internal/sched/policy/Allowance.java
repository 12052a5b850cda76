package dev.heddle.internal.sched.policy;

/**
 * A bound on a count of runs that gives way slowly, so that it paces a burst and yet freezes
 * nothing. It grows while it holds work back, unless runs are ending and so make room themselves,
 * and it falls back with the count.
 */
final class Allowance {
  private int extra;
  private long mayGrowAt;

  /** Returns the bound, which is at least {@code base}. */
  int update(long now, int base, int count, boolean workWaits) {
    if (!workWaits) {
      extra = Math.clamp(count + 1L - base, 0, extra);
    }
    if (!workWaits || count < base + extra) {
      mayGrowAt = Math.max(mayGrowAt, now + Tuning.GROWTH_PERIOD);
    } else if (now >= mayGrowAt) {
      mayGrowAt = now + Tuning.GROWTH_PERIOD;
      extra = count + 1 - base;
    }
    return base + extra;
  }

  /** A computation has ended, which leaves {@code count}. */
  void relieve(long now, int base, int count) {
    if (count < base + extra) {
      mayGrowAt = now + Tuning.STANDSTILL;
    }
  }
}
