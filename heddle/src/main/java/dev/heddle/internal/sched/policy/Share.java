package dev.heddle.internal.sched.policy;

/** The time that one processor owes to stopped runs. Whoever holds the processor uses it. */
public final class Share {
  private long credit;
  private long countedAt;

  /** Counts the time since the last call as short work, done while runs were stopped or not. */
  public void countShort(long now, boolean runsWait) {
    credit = runsWait ? credit + (now - countedAt) / Tuning.SHORT_TO_LONG : 0;
    credit = Math.min(credit, Tuning.SHORT_TO_LONG * Tuning.OWED_TURN);
    countedAt = now;
  }

  /** Counts the time since the last call as long work. */
  public void countLong(long now) {
    credit = Math.max(credit - (now - countedAt), 0);
    countedAt = now;
  }

  /** For how long a stopped run is now to keep the processor from short ones, or 0. */
  public long owed() {
    return credit < Tuning.OWED_TURN ? 0 : credit;
  }
}
