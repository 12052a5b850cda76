package dev.heddle.internal.sched.policy;

/**
 * Judges whether the heap can bear more long runs. The JDK's scheduler begins only one computation
 * for each processor, and programs rely on that without knowing it.
 *
 * <p>A run may hold what it has allocated. That counts garbage too, so each collection scales the
 * claims down to what the heap has really gained since before the runs began, and what a run
 * allocates after its youth is no claim at all.
 */
final class HeapBound {
  private final long capacity;

  /** The heap in use at the last look, after the last collection, and before any present run. */
  private long used;

  private long live;
  private long baseline;

  /** What the runs claimed just after the last collection. */
  private long confirmed;

  /** Whether a burst may begin another run. */
  boolean hasRoom = true;

  /** Whether one more run than the JDK would have begun might not fit. */
  boolean isFull;

  /** Whether the runs have gained so much that they must not all grow by turns. */
  boolean isFilling;

  /** Whether a collection could lift a restriction. */
  boolean suspectsGarbage;

  HeapBound(long capacity) {
    this.capacity = capacity;
  }

  /** Notes the bytes in use. Fewer than last time show a collection, which may also be known. */
  void observe(long inUse, boolean collected, LongRun[] runs, int count) {
    if (collected || inUse < used) {
      live = inUse;
      baseline = count == 0 ? live : Math.min(baseline, live);
      long claimed = 0;
      for (int index = 0; index < count; index++) {
        claimed += runs[index].heldFromYouth;
      }
      confirmed = Math.min(claimed, live - baseline);
      for (int index = 0; index < count && confirmed < claimed; index++) {
        LongRun run = runs[index];
        run.heldFromYouth = (long) ((double) run.heldFromYouth * confirmed / claimed);
        run.heldFromProbation = Math.min(run.heldFromProbation, run.heldFromYouth);
      }
    }
    used = inUse;
  }

  void judge(LongRun[] runs, int count, int procs) {
    long youth = 0;
    long mostInYouth = 0;
    long probation = 0;
    long mostInProbation = 0;
    long allocated = 0;
    for (int index = 0; index < count; index++) {
      LongRun run = runs[index];
      youth += run.heldFromYouth;
      mostInYouth = Math.max(mostInYouth, run.heldFromYouth);
      probation += run.heldFromProbation;
      mostInProbation = Math.max(mostInProbation, run.heldFromProbation);
      allocated += run.allocated;
    }
    long room = capacity - Math.max(live - youth, baseline);
    long free = capacity - Math.max(live, baseline + probation);
    int atOnce = Math.min(procs, count);
    isFull =
        2L * atOnce * mostInProbation > free
            || probation - mostInProbation > Tuning.STOPPED_ROOM * room;
    hasRoom = !isFull && youth + atOnce * mostInYouth <= Tuning.BURST_ROOM * room;
    isFilling =
        count > procs
            && Math.min(allocated, live - baseline) > Tuning.BURST_ROOM * (capacity - baseline);
    confirmed = Math.min(confirmed, youth);
    suspectsGarbage = !hasRoom && youth > 2 * confirmed;
  }
}
