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

  /** What can keep a goroutine from beginning. */
  public enum Bound {
    /** The heap, or the limit on direct buffers. */
    MEMORY,
    /** The pace of new threads, or the cap on them. */
    THREADS,
    /** The number of threads that compute without a processor. */
    CORES,
    /** The number of young runs. */
    BURST
  }

  /** What the scheduler's surroundings allow and ask for. Its owner keeps it current. */
  public static final class Conditions {
    public int procs = 1;

    /** The cap on workers. */
    public int maxThreads = Integer.MAX_VALUE;

    /** Whether threads past {@link Tuning#FREE_THREADS} come slowly. */
    public boolean paced = true;

    public Pausing pausing = Pausing.NONE;

    /** Whether the program was written for the JDK's scheduler, and so may rely on its bounds. */
    public boolean standsInForTheJdk;

    /** Whether new goroutines are set aside. */
    public boolean newWait;

    /** How many woken ones are. */
    public int wokenSetAside;

    /** Whether others wait because of a verdict. */
    public boolean wokenWait;
  }

  /** The kinds of goroutine that can be held back, as bits: the new ones of a burst. */
  public static final int BURST = 1;

  /** The new ones of other starters. */
  public static final int OTHERS = 2;

  /** Those that were woken in a crowd. */
  public static final int WOKEN_CROWD = 4;

  public static final int EVERY_KIND = BURST | OTHERS | WOKEN_CROWD;

  // The table's owner writes the verdicts that follow, and anyone may read them.

  /** The kinds that may begin. */
  public volatile int admitted = EVERY_KIND;

  /** The bound that keeps out the other kinds, if there are any. */
  public volatile Bound bound = Bound.BURST;

  /** The admitted kinds for which a young run gives way. */
  public volatile int overtaking = EVERY_KIND;

  /** The kinds that take turns even with woken goroutines, since long runs keep passing them. */
  public volatile int owed;

  /** More woken goroutines than this in the global queue are set aside. */
  public volatile int wokenTolerance = Integer.MAX_VALUE;

  /**
   * The source that woke the crowd which is under way. A few goroutines from any other are not set
   * aside with it, unless this is 0.
   */
  public volatile int crowdSource;

  /** Whether every goroutine is set aside, even one that a timer or a socket has woken alone. */
  public volatile boolean setsAllAside;

  /** Whether a burst is being sifted because its runs do not end. */
  public volatile boolean siftsHogs;

  /** Whether one more computing run may lose its processor, and so add to the busy threads. */
  public volatile boolean mayDetach = true;

  /** Whether a computation may be stopped so that a short run can begin. */
  public volatile boolean mayPreempt = true;

  /**
   * Whether that goes for a young one too. Runs that begin between two judgements cannot be held
   * back by a verdict, so this does not depend on how many are under way.
   */
  public volatile boolean mayPreemptYoung = true;

  /** The most workers, apart from those in announced blocking calls. */
  public volatile int workerLimit = Integer.MAX_VALUE;

  final Sifting firstRuns = new Sifting(Tuning.YOUTH);
  final Sifting laterRuns = new Sifting(Tuning.SHORT_CROWD_MEMORY);
  private final Allowance threads = new Allowance();

  // On the threads that compute without a processor: for new goroutines, for those too where
  // nothing can be paused, and for woken ones.
  private final Allowance computers = new Allowance();
  private final Allowance unpausedComputers = new Allowance();
  private final Allowance detachers = new Allowance();

  /** When the count of runs last changed. */
  private long changedAt;

  private int lastHeld;
  private boolean hasCoresForABurst;

  void judge(long now, RunTable table, MemoryBound heap, MemoryBound direct) {
    Conditions given = table.conditions;
    boolean hasRoom = heap.hasRoom && direct.hasRoom;
    boolean isFull = heap.isFull || direct.isFull;
    setsAllAside = heap.isBookedUp;
    int procs = given.procs;
    int held = table.held();
    int cap = given.maxThreads - table.count(LongRun.State.ANNOUNCED);
    int reserve = Math.clamp(cap / 8, 1, Tuning.RESERVED_THREADS);
    threads.base =
        given.paced ? Math.min(Tuning.FREE_THREADS + procs, cap - 2 * reserve) : cap - reserve;
    long threadBound =
        threads.update(
            now, held, procs, given.newWait || given.wokenSetAside > 0 || given.wokenWait);
    changedAt = held == lastHeld ? changedAt : now;
    lastHeld = held;
    // Runs in probation are not counted, and each processor may have one that is about to block.
    int forNew = now - changedAt >= Tuning.LAST_THREAD_PATIENCE ? cap : cap - procs;
    int stopped = table.count(LongRun.State.PARKED) + table.count(LongRun.State.PAUSED);
    long forWoken = Math.min(stopped, Tuning.WOKEN_THREADS) + 2L * reserve + procs;
    workerLimit = (int) Math.min(threadBound + forWoken, given.maxThreads);

    int spareCores = judgeCores(now, given, table);
    int margin = given.pausing == Pausing.PREPARING ? 1 : procs;
    boolean few = held < procs;
    boolean hasCores = spareCores > 0 && (hasCoresForABurst || !given.standsInForTheJdk);
    boolean burst = held < Math.min(threadBound, forNew) && hasCores && hasRoom;
    boolean others =
        held < Math.min(threadBound + reserve, forNew) && spareCores + margin > 0 && !isFull;
    firstRuns.judge(now, procs, given.newWait);
    laterRuns.judge(now, procs, given.wokenSetAside > 0);
    // Others have wider bounds, and could keep those of a burst exceeded for ever.
    boolean isOwed = firstRuns.isOwed(procs);
    burst |= others && isOwed && (hasRoom || firstRuns.youngOfBurst == 0);
    // A latch wakes its crowd one by one, each from the last, so that no queue ever grows long.
    boolean fewWoken = laterRuns.young < laterRuns.directLimit + Tuning.BURST;
    // The crowd's short runs need not wait for long ones that were woken later and have passed it.
    boolean woken =
        laterRuns.admits(procs)
            || laterRuns.youngOfBurst == 0
            || (fewWoken && given.wokenSetAside <= 1);
    // Such a crowd would also take every thread that may be detached, and leave none for a sleeper.
    int source = laterRuns.commonSource();
    if (source > 0 && awaitingPause(table) > procs && table.needsPauses) {
      woken = false;
      fewWoken = false;
    }
    admitted =
        ((few || burst) && firstRuns.admits(procs) ? BURST : 0)
            | (few || (others && firstRuns.young < firstRuns.limit + Tuning.BURST) ? OTHERS : 0)
            | ((few || !isFull) && woken ? WOKEN_CROWD : 0);
    bound =
        few
            ? Bound.BURST
            : tightest(hasRoom && !isFull, held < Math.min(threadBound, forNew), hasCores);
    overtaking =
        admitted
            & (OTHERS
                | (firstRuns.limit > procs ? BURST : 0)
                | (laterRuns.limit > procs ? WOKEN_CROWD : 0));
    owed = isOwed ? BURST | OTHERS : 0;
    wokenTolerance =
        !fewWoken || (isFull && stopped > 0)
            ? 0
            : laterRuns.young >= laterRuns.directLimit ? Tuning.BURST : Integer.MAX_VALUE;
    crowdSource = isFull ? 0 : source;
    mayPreempt = !isFull;
    mayPreemptYoung = !isFull && !heap.fitsNoMore;
    siftsHogs = firstRuns.limit > procs + 1 && firstRuns.isMostlyLong(now);
  }

  private static Bound tightest(boolean hasMemory, boolean hasThreads, boolean hasCores) {
    return !hasMemory
        ? Bound.MEMORY
        : !hasThreads ? Bound.THREADS : !hasCores ? Bound.CORES : Bound.BURST;
  }

  private static int awaitingPause(RunTable table) {
    return table.conditions.pausing == Pausing.NONE ? 0 : table.count(LongRun.State.DETACHED);
  }

  /** Returns how many more runs of a burst may compute without a processor. */
  private int judgeCores(long now, Conditions given, RunTable table) {
    int procs = given.procs;
    int unpaused = Tuning.UNPAUSED_A_PROCESSOR * procs;
    boolean pauses = given.pausing != Pausing.NONE;
    // While threads wait to be paused, more of them would only take the core from the one that can.
    int toPause = awaitingPause(table);
    boolean catchingUp = given.pausing == Pausing.PREPARING || toPause > 2 * procs;
    computers.base = given.pausing == Pausing.PREPARING ? procs : procs + 1;
    computers.period = Tuning.STANDSTILL;
    unpausedComputers.base = unpaused;
    int computing = table.wantingCores();
    int unbounded = computing + (pauses ? 0 : table.mayNotStop);
    int bound = computers.update(now, unbounded, procs, given.newWait && !catchingUp);
    // Runs that cannot be stopped may all begin to allocate, whatever the heap then holds.
    hasCoresForABurst = unbounded < bound;
    bound = pauses ? bound : unpausedComputers.update(now, computing, procs, given.newWait);
    detachers.base = bound + unpaused;
    int detached = computing - table.count(LongRun.State.CONTENDING);
    boolean pausesLag =
        given.pausing == Pausing.PREPARING
            ? toPause >= 2 * procs
            : table.needsPauses && toPause >= 3 * procs;
    mayDetach = detached < detachers.update(now, detached, procs, given.wokenWait) && !pausesLag;
    return bound - computing;
  }

  /** A computation has ended, which makes room for another. */
  void relieve(long now, RunTable table, boolean wasDetached) {
    threads.relieve(now, table.held());
    if (wasDetached) {
      computers.relieve(now, table.wantingCores());
      unpausedComputers.relieve(now, table.wantingCores());
    }
  }
}
