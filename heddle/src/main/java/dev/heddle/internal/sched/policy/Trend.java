package dev.heddle.internal.sched.policy;

/**
 * Whether most recent runs of one kind outlasted their probation and then ended. Preempting such
 * runs for each other helps nobody. Endless runs never count, so a crowd of hogs is still sifted.
 */
final class Trend {
  boolean isMostlyLong;

  /** When most were last found to be short. */
  long shortAt = -Tuning.STANDSTILL;

  private long begunBefore;
  private int endedLong;

  void countLongEnd() {
    endedLong++;
  }

  /** Given how many runs of the kind have ever begun. */
  void update(long now, long begun) {
    if (begun - begunBefore >= Tuning.TREND_RUNS || endedLong >= Tuning.TREND_RUNS) {
      isMostlyLong = 2L * endedLong > begun - begunBefore;
      shortAt = isMostlyLong ? shortAt : now;
      begunBefore = begun;
      endedLong = 0;
    }
  }
}
