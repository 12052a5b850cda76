package dev.heddle.internal.sched.policy;

/**
 * How many young runs of one kind, new or woken, a burst may have at once. At first it is one for
 * each processor, as on the JDK: to preempt such runs for each other helps nobody, and multiplies
 * whatever they hold, be it memory, descriptors or a pool's permits.
 *
 * <p>The burst is <i>sifted</i>, by giving each goroutine just its probation, only on evidence:
 * that most of it is short, or that its runs outlive their youth and so may never make room.
 *
 * <p>Later goroutines pass a burst that waits, and a steady stream of long ones would never leave
 * it room. So once their young runs have computed for longer than its own, it is <i>owed</i> a
 * share: its next runs begin whatever the limit, and go ahead of the other young ones.
 *
 * <p>A latch or a monitor wakes its crowd one by one, so only their <i>source</i>, the thing that
 * they waited on, tells its members from goroutines that were woken alone.
 */
final class Sifting {
  private static final int MOST = 1 << 20;

  /** For how long a verdict of "mostly short" stands with no further evidence. */
  private final long shortMemory;

  // Counted anew for each judgement.
  int young;
  int youngOfBurst;
  private int youngShares;
  private int stoppedYoung;
  private boolean oneIsSettled;

  // Boyer and Moore's vote for the source that most young runs share.
  private int candidate;
  private int votes;
  private int dissenters;

  /** How many young runs there may be. */
  int limit;

  /**
   * How many there may be before more are set aside. Only what has been set aside is evidence, so a
   * verdict of "mostly short" must not raise this, or nothing could overturn it.
   */
  int directLimit;

  private int allowance;

  /** By how many the short ones lead, up to a verdict's worth, so that chance does not undo it. */
  private long shortLead;

  /**
   * By how much others have outrun the burst while it waited, for each processor. It is owed a
   * share past {@link Tuning#PASSING_PATIENCE}, and as much again is remembered either way.
   */
  private long passedBy;

  /** When the last burst was over. A run that had arrived by then has passed none. */
  private long clearAt;

  /**
   * When a burst last waited. Where each member wakes the next, there are moments when none waits.
   */
  private long waitedAt = -Tuning.CROWD_MEMORY;

  private long verdictUntil;
  private long endingUntil;
  private long hogsUntil;
  private long shortBefore;
  private int turnedLong;

  Sifting(long shortMemory) {
    this.shortMemory = shortMemory;
  }

  void clearCounts() {
    young = 0;
    youngOfBurst = 0;
    youngShares = 0;
    stoppedYoung = 0;
    oneIsSettled = false;
    candidate = 0;
    votes = 0;
    dissenters = 0;
  }

  /** A run is <i>settled</i> once it has computed long enough to show what it allocates. */
  void countYoung(LongRun run, boolean isSettled) {
    young++;
    youngOfBurst += run.burst == this ? 1 : 0;
    youngShares += run.isShare ? 1 : 0;
    stoppedYoung += run.state.isStopped() ? 1 : 0;
    oneIsSettled |= isSettled;
    if (run.source != 0) {
      candidate = votes == 0 ? run.source : candidate;
      votes += run.source == candidate ? 1 : -1;
      dissenters += run.source == candidate ? 0 : 1;
    }
  }

  /** The source of the young runs, or 0 if there is none or a burst's worth have another. */
  int commonSource() {
    return dissenters < Tuning.BURST ? candidate : 0;
  }

  void countLong() {
    turnedLong++;
  }

  /** A run of any kind has ended, or outlived its youth. */
  void countYouth(LongRun run, int procs) {
    long used = Math.min(run.used, run.youth) / procs;
    long passed = run.burst == this ? -used : run.arrivedAt > clearAt ? used : 0;
    passedBy = Math.clamp(passedBy + passed, 0, 2 * Tuning.PASSING_PATIENCE);
  }

  boolean isOwed(int procs) {
    return passedBy > Tuning.PASSING_PATIENCE && youngShares < procs;
  }

  /**
   * Whether a run of the burst that has just turned out long is its share. This is wider than being
   * owed, or runs that were admitted just before that ended would pile up behind all the others.
   */
  boolean takesAsShare(int procs) {
    return passedBy > Tuning.PASSING_PATIENCE / 2 && youngShares < 2 * procs;
  }

  /** Given how many goroutines from the backlog have ever turned out short. */
  void observe(long now, long shortCount) {
    long turnedShort = shortCount - shortBefore;
    if (turnedShort + turnedLong >= Tuning.VERDICT_RUNS) {
      long lead = (now < verdictUntil ? shortLead : 0) + turnedShort - turnedLong;
      shortLead = Math.clamp(lead, 0, Tuning.VERDICT_RUNS);
      verdictUntil = now + (shortLead > 0 ? shortMemory : Tuning.STANDSTILL);
      shortBefore = shortCount;
      turnedLong = 0;
    }
  }

  boolean isEnding(long now) {
    return now < endingUntil;
  }

  boolean hasSeenHogs(long now) {
    return now < hogsUntil && !isEnding(now);
  }

  boolean isMostlyLong(long now) {
    return now < verdictUntil && shortLead == 0;
  }

  /** The allowance grows fourfold for each youth that every processor spends on a hog. */
  void countHog(long now, int procs) {
    if (isEnding(now)) {
      return;
    }
    hogsUntil = now + Tuning.STANDSTILL;
    allowance = Math.max(allowance, procs);
    allowance = Math.min(allowance + Math.ceilDiv(3 * allowance, procs), MOST);
  }

  /** A long run has ended, so the burst makes room by itself. */
  void countEnd(long now) {
    endingUntil = now + Tuning.ENDING_MEMORY;
    allowance = Math.min(allowance, young - 1);
  }

  void judge(long now, int procs, boolean burstWaits) {
    waitedAt = burstWaits ? now : waitedAt;
    boolean isMostlyShort = now < verdictUntil && shortLead > 0;
    boolean isOver = now - waitedAt >= Tuning.CROWD_MEMORY;
    if (isMostlyShort) {
      allowance = young + procs + 1;
    } else if (isOver) {
      allowance = Math.min(allowance, young);
    }
    if (isOver) {
      passedBy = 0;
      clearAt = now;
    }
    // With no verdict one more may begin, to find out.
    int least = now >= verdictUntil && oneIsSettled ? procs + 1 : procs;
    limit = Math.max(allowance, least);
    directLimit = isMostlyShort ? procs : limit;
  }

  /** Whether a free processor goes to the burst's next goroutine, and not to a stopped run. */
  boolean admits(int procs) {
    return (young < limit && (limit > procs || stoppedYoung == 0)) || isOwed(procs);
  }
}
