package dev.heddle.internal.sched.policy;

/**
 * Judges whether the heap, or the room for direct buffers, can bear more long runs. The JDK's
 * scheduler begins only one computation for each processor, and programs rely on that without
 * knowing it.
 *
 * <p>A run may hold what it has allocated. That counts garbage too, so each collection scales the
 * claims down to what the heap has really gained since before the runs began, and what a run
 * allocates after its youth is no claim at all, unless it comes in one leap.
 */
final class MemoryBound {
  /** What one run has allocated, and how much of that it may still hold. */
  static final class Claim {
    long allocated;
    long fromProbation;
    long fromYouth;

    /** Whether the run has allocated enough to be what fills the memory. */
    boolean isHeavy;
  }

  private final long capacity;
  private final boolean isDirect;

  /** The heap in use at the last look, after the last collection, and apart from the runs. */
  private long used;

  private long live;
  private long baseline;

  /** What the runs claimed just after the last collection. */
  private long confirmed;

  private long allocatedAtCollection;

  // Since when collections have left about this much.
  private long steadyLive;
  private long steadySince;
  private boolean isSteady;

  private int procs = 1;

  /** Whether a burst may begin another run. */
  boolean hasRoom = true;

  /** Whether one more run than the JDK would have begun might not fit. */
  boolean isFull;

  /**
   * Whether that is for what the young runs have taken, or may in one step. It passes as they age.
   */
  boolean isBookedUp;

  /** Whether the runs have gained so much that they must not all grow by turns. */
  boolean isFilling;

  /**
   * Whether runs must go on in order of arrival. One that has allocated nothing may be about to, so
   * this holds for a while after any has taken more than each of the spared ones could.
   */
  boolean isTight;

  private long tightUntil = Long.MIN_VALUE;

  // The most that a young run has taken between two samples, since the last judgement and, if it
  // was much, lately. Others may take as much at any moment.
  private long newStep;
  private long step;
  private long stepUntil;

  /**
   * Whether a collection has lately found a young run to hold so much that there is room for no
   * more of its like than the JDK would have begun.
   */
  boolean fitsNoMore;

  // The most that such a run held, and when one was last found.
  private long need;
  private long neededAt;

  /** Until when the runs are known to make garbage, so that only a leap counts as a large step. */
  private long litteredUntil = Long.MIN_VALUE;

  /** Whether a collection could lift a restriction. */
  boolean suspectsGarbage;

  MemoryBound(long capacity, boolean isDirect) {
    this.capacity = capacity;
    this.isDirect = isDirect;
  }

  private Claim claimOf(LongRun run) {
    return isDirect ? run.direct : run.heap;
  }

  /**
   * Notes that a run has allocated {@code bytes} in all, and returns whether it has just taken more
   * than garbage could explain.
   */
  boolean countAllocated(LongRun run, long bytes, boolean inProbation) {
    Claim claim = claimOf(run);
    if (run.state == LongRun.State.SHORT) {
      claim.allocated = 0;
      claim.fromProbation = 0;
      claim.fromYouth = 0;
    }
    long more = Math.max(bytes - claim.allocated, 0);
    boolean leaps = more > Tuning.LEAP_ROOM * capacity;
    claim.allocated =
        isDirect ? bytes : claim.allocated + more; // Freeing buffers lowers their count.
    claim.isHeavy = claim.allocated > Tuning.HEAVY_ROOM * capacity / procs;
    isSteady &= !leaps;
    if (run.state == LongRun.State.SHORT || run.isYoung()) {
      newStep = Math.max(newStep, more);
    }
    claim.fromProbation += inProbation ? more : 0;
    claim.fromYouth += inProbation || leaps || run.isYoung() ? more : 0;
    return leaps;
  }

  /** Notes the bytes in use. Fewer than last time show a collection, which may also be known. */
  void observe(long now, long inUse, boolean collected, LongRun[] runs, int count) {
    long claimed = 0;
    long allocated = 0;
    boolean anyStopped = false;
    for (int index = 0; index < count; index++) {
      claimed += claimOf(runs[index]).fromYouth;
      allocated += claimOf(runs[index]).allocated;
      anyStopped |= runs[index].state.isStopped();
    }
    boolean isLive = collected || inUse < used;
    if (isLive) {
      live = inUse;
      allocatedAtCollection = allocated;
      litteredUntil = allocated > live ? now + Tuning.STANDSTILL : litteredUntil;
      baseline = Math.min(baseline, live);
      confirmed = Math.min(claimed, live - baseline);
      for (int index = 0; index < count && confirmed < claimed; index++) {
        Claim claim = claimOf(runs[index]);
        // The baseline may include garbage, so a claim too large to be garbage needs only to fit.
        long probation = claim.fromProbation;
        long least = probation > Tuning.LEAP_ROOM * capacity / 2 && claimed <= live ? probation : 0;
        claim.fromYouth = Math.max((long) ((double) claim.fromYouth * confirmed / claimed), least);
        claim.fromProbation = Math.min(claim.fromProbation, claim.fromYouth);
      }
      noteNeed(now, runs, count);
    }
    used = inUse;
    if (Math.abs(live - steadyLive) > capacity / 100) {
      steadyLive = live;
      steadySince = now;
      isSteady = false;
    }
    // What the heap has gained is the program's own, unless runs are growing by turns.
    boolean isKnown = isLive || allocated == allocatedAtCollection;
    isSteady |= isKnown && now - steadySince >= Tuning.STEADY_HEAP;
    if ((isLive && !anyStopped) || (isKnown && isSteady)) {
      baseline = Math.max(baseline, live - confirmed);
    }
  }

  private void noteNeed(long now, LongRun[] runs, int count) {
    for (int index = 0; index < count && !isDirect; index++) {
      Claim claim = claimOf(runs[index]);
      // The count of bytes in use is read a moment late, so some of any garbage seems to survive.
      boolean isIntact = runs[index].isYoung() && claim.fromYouth == claim.allocated;
      long held = isIntact ? claim.fromYouth : 0;
      if (held > Math.max(need / 2.0, Tuning.LEAP_ROOM * capacity / procs)) {
        need = Math.max(need, held);
        neededAt = now;
      }
    }
  }

  void judge(long now, LongRun[] runs, int count, int procs) {
    this.procs = procs;
    int young = 0;
    long ofTheYoung = 0;
    boolean hasHeavyOld = false;
    long youth = 0;
    long mostInYouth = 0;
    long probation = 0;
    long mostInProbation = 0;
    long allocated = 0;
    for (int index = 0; index < count; index++) {
      Claim claim = claimOf(runs[index]);
      youth += claim.fromYouth;
      mostInYouth = Math.max(mostInYouth, claim.fromYouth);
      probation += claim.fromProbation;
      mostInProbation = Math.max(mostInProbation, claim.fromProbation);
      allocated += claim.allocated;
      LongRun.State state = runs[index].state;
      boolean waits = state == LongRun.State.BLOCKED || state == LongRun.State.ANNOUNCED;
      if (runs[index].isYoung() && !waits) {
        young++;
        ofTheYoung += claim.fromYouth;
      }
      hasHeavyOld |= claim.isHeavy && !runs[index].isYoung();
    }
    long room = capacity - Math.max(live - youth, baseline);
    // The JDK collects only once for a direct buffer that does not fit, so garbage is in its way.
    long free = capacity - Math.max(isDirect ? used : live, baseline + probation);
    double least = now < litteredUntil ? Tuning.LEAP_ROOM * capacity : Tuning.STEP_ROOM * room;
    if (newStep > Math.max(least, step / 2.0)) {
      step = newStep;
      stepUntil = now + Tuning.STEADY_HEAP;
    }
    step = now < stepUntil && step > least ? step : 0;
    newStep = 0;
    isBookedUp =
        !isDirect
            && young >= procs
            && Math.max((young + 1) * step, ofTheYoung) > Tuning.YOUNG_ROOM * room;
    need = now - neededAt < Tuning.STEADY_HEAP ? need : 0;
    fitsNoMore = (procs + 1) * need > Tuning.YOUNG_ROOM * room;
    int atOnce = Math.min(procs, count);
    isFull =
        2L * atOnce * mostInProbation > free
            || probation - mostInProbation > Tuning.STOPPED_ROOM * room
            || isBookedUp;
    hasRoom = !isFull && youth + atOnce * mostInYouth <= Tuning.BURST_ROOM * room;
    boolean isLarge =
        (Tuning.SPARED_A_PROCESSOR + 1L) * procs * mostInYouth > Tuning.YOUNG_ROOM * room;
    tightUntil = isLarge ? now + Tuning.STEADY_HEAP : tightUntil;
    isTight = !hasRoom || now < tightUntil;
    isFilling =
        count > procs
            && hasHeavyOld
            && !isSteady
            && Math.max(youth, Math.min(allocated, live - baseline))
                > Tuning.GROWTH_ROOM * (capacity - baseline);
    confirmed = Math.min(confirmed, youth);
    suspectsGarbage = !hasRoom && youth > 2 * confirmed;
  }
}
