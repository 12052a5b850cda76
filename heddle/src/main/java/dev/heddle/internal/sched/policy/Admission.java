package dev.heddle.internal.sched.policy;

/**
 * How much may be begun. Each long or blocked run keeps a thread and its memory, so the new
 * goroutines of a <i>burst</i> are held back first, then those of other starters, and last the
 * workers for goroutines that have already started. Fewer runs than processors hold back nothing.
 */
public final class Admission {
  /** What can be done about a thread that computes without a processor. */
  public enum Pausing {
    NONE,
    /** Nothing yet. Beginning more would only delay the preparations. */
    PREPARING,
    READY
  }

  /** What the scheduler's surroundings allow and ask for. Its owner keeps it current. */
  public static final class Conditions {
    public int procs = 1;

    /** The cap on workers. */
    public int maxThreads = Integer.MAX_VALUE;

    /** Whether threads past {@link Tuning#FREE_THREADS} come slowly. */
    public boolean paced = true;

    public Pausing pausing = Pausing.NONE;

    /** Whether new goroutines are set aside, or others wait for want of a worker. */
    public boolean workWaits;
  }

  // The verdicts.
  public boolean admitsBurst = true;
  public boolean admitsOthers = true;

  /** Whether one more computing run may lose its processor, and so add to the busy threads. */
  public boolean mayDetach = true;

  /** The most workers, apart from those in announced blocking calls. */
  public int workerLimit = Integer.MAX_VALUE;

  private final Allowance threads = new Allowance();
  private final Allowance computers = new Allowance();
  private int threadBase;
  private int computerBase;

  /** When the count of runs last changed. */
  private long changedAt;

  private int lastHeld;

  void judge(long now, Conditions given, RunTable table, HeapBound heap) {
    int held = table.held();
    int detached = table.delayingCollections();
    int computing = detached + table.count(LongRun.State.CONTENDING);
    int announced = table.count(LongRun.State.ANNOUNCED);
    int stopped = table.count(LongRun.State.PARKED) + table.count(LongRun.State.PAUSED);
    int procs = given.procs;
    int cap = given.maxThreads - announced;
    int reserve = Math.clamp(cap / 8, 1, Tuning.RESERVED_THREADS);
    threadBase =
        given.paced ? Math.min(Tuning.FREE_THREADS + procs, cap - 2 * reserve) : cap - reserve;
    computerBase =
        switch (given.pausing) {
          case NONE -> Tuning.UNPAUSED_A_PROCESSOR * procs;
          case PREPARING -> procs;
          case READY -> procs + 1;
        };
    changedAt = held == lastHeld ? changedAt : now;
    lastHeld = held;
    // While threads are being paused, more of them would only take the pauser's core.
    boolean catchingUp =
        given.pausing == Pausing.PREPARING
            || (given.pausing == Pausing.READY && table.count(LongRun.State.DETACHED) > 2 * procs);
    boolean mayGrow = given.workWaits && !catchingUp;
    int threadBound = threads.update(now, threadBase, held, procs, given.workWaits);
    int computerBound = computers.update(now, computerBase, computing, procs, mayGrow);
    // Runs in probation are not counted, and each processor may have one that is about to block.
    int forNew = now - changedAt >= Tuning.LAST_THREAD_PATIENCE ? cap : cap - procs;
    int margin = given.pausing == Pausing.PREPARING ? 1 : procs;
    boolean few = held < procs;
    admitsBurst =
        few || (held < Math.min(threadBound, forNew) && computing < computerBound && heap.hasRoom);
    admitsOthers =
        few
            || (held < Math.min((long) threadBound + reserve, forNew)
                && computing < computerBound + margin
                && !heap.isFull);
    mayDetach = detached < computerBound + margin + procs - 1;
    long forWoken = Math.min(stopped, Tuning.WOKEN_THREADS) + 2L * reserve + procs;
    workerLimit = (int) Math.min(threadBound + forWoken, given.maxThreads);
  }

  /** A computation has ended, which leaves these counts. */
  void relieve(long now, int held, int computing, boolean wasComputing) {
    threads.relieve(now, threadBase, held);
    if (wasComputing) {
      computers.relieve(now, computerBase, computing);
    }
  }
}
