package dev.heddle.internal.sched.policy;

/** Every tuning constant of the scheduler, each with its reason. Times are in nanoseconds. */
public final class Tuning {
  private static final long MICROSECOND = 1_000;
  private static final long MILLISECOND = 1_000_000;
  private static final long SECOND = 1_000_000_000;

  // The order of long runs.

  /** A tenth of a slice is longer than most requests take, and short enough to wait for. */
  public static final int PROBATIONS_A_SLICE = 10;

  /** Several times what it costs to preempt a run and resume it. */
  public static final long SHORTEST_PROBATION = 40 * MICROSECOND;

  /** Enough runs to tell a sixteenth of them from a few. */
  public static final int PROBATION_VERDICT_RUNS = 128;

  /** If one run in this many is preempted just before its end, that wastes about one percent. */
  public static final int BARELY_LONG_DIVISOR = 16;

  /** Preempting a run that has less than this left delays it by more than it spares others. */
  public static final long WORTH_PREEMPTING = 150 * MICROSECOND;

  /** Runs that were worth preempting make up for so much of those that were not: a hundred. */
  public static final long PROBATION_CREDIT = 100 * WORTH_PREEMPTING;

  /** A run that goes this long with no chance to give way decides the tail of the short ones. */
  public static final long SLOW_RUN = 200 * MICROSECOND;

  /** Up to this much running, a run is likelier to be a request that will end than a hog. */
  public static final long YOUTH = 100 * MILLISECOND;

  /** In a burst, taking turns would only make each run late, so it takes more to be a hog. */
  public static final long BURST_YOUTH = 2 * YOUTH;

  /** While a burst's runs end this often it makes room by itself, and none of them is a hog. */
  public static final long ENDING_MEMORY = 3 * YOUTH;

  /** A class of long runs that is outranked still gets one slice in this many. */
  public static final int SHARE_PERIOD = 8;

  /** Three units of short work earn one of long work, which leaves a fifth after overheads. */
  public static final int SHORT_TO_LONG = 3;

  /** The shortest turn that long runs get under a flood: fifty times what the switch costs. */
  public static final long OWED_TURN = MILLISECOND;

  /** So many yields in a row come from goroutines that wait, perhaps for a preempted one. */
  public static final int YIELD_STREAK = 16;

  /** Enough runs to say what most are like, and few enough to follow a change at once. */
  public static final int VERDICT_RUNS = 6;

  // Admission.

  /** The JDK's own ceiling on carriers, which programs and their containers are sized for. */
  public static final int FREE_THREADS = 256;

  /** The threads kept for goroutines that have started, and again for other starters' new ones. */
  public static final int RESERVED_THREADS = 16;

  /** Woken goroutines must not freeze, so this many more may be preempted, at 80 KB each. */
  public static final int WOKEN_THREADS = 1024;

  /** Past a bound, one more run is begun this often: no freeze, and no flood of threads. */
  public static final long GROWTH_PERIOD = 50 * MILLISECOND;

  /** While long runs end this often, what is held back gets its turn with no growth. */
  public static final long STANDSTILL = SECOND;

  /** A sleeper that holds a lock gets this long to claim the very last thread under the cap. */
  public static final long LAST_THREAD_PATIENCE = 5 * SECOND;

  /** Where nothing can pause a thread, this many may compute for each processor before pacing. */
  public static final int UNPAUSED_A_PROCESSOR = 8;

  /** Loading a class takes less than this, so a longer wait inside the JVM counts as blocking. */
  public static final long LONG_CONTENTION = 50 * MILLISECOND;

  /** Workers take one part in this many of the system's spare threads; the program has the rest. */
  public static final int SPARE_THREADS_DIVISOR = 4;

  /** The part of the heap's room that a burst may fill. A large array can take twice its size. */
  public static final double BURST_ROOM = 0.3;

  /** The part that stopped runs may have taken during probation, before none more is stopped. */
  public static final double STOPPED_ROOM = 0.2;

  /**
   * The part that young runs which arrived singly may need together. A large array can take twice
   * its size.
   */
  public static final double YOUNG_ROOM = 0.5;

  /** The part that long runs may gain by turns, before they finish in order instead. */
  public static final double GROWTH_ROOM = 0.2;

  /**
   * The part of the free heap that a run may take at once without notice. The thirty woken runs
   * that can be under way then fit together.
   */
  public static final double STEP_ROOM = 0.02;

  /** Garbage does not take this part of the heap between two samples of a run. */
  public static final double LEAP_ROOM = 0.1;

  /** A run that has allocated less than this part of a processor's heap is not what fills it. */
  public static final double HEAVY_ROOM = 0.01;

  /** A heap that has not changed for this long is not filling, and turns resume. */
  public static final long STEADY_HEAP = 10 * SECOND;

  /** A collection that Heddle asks for comes this many times its length after the last. */
  public static final int COLLECTION_SPACING = 20;

  /** Work is held back this long for what may be garbage, before a collection settles it. */
  public static final long GARBAGE_PATIENCE = 500 * MILLISECOND;

  /** So many goroutines queued behind a long run are a crowd, unless it started them itself. */
  public static final int CROWD = 4;

  /** A crowd is over once no run has turned out long for this time. */
  public static final long CROWD_MEMORY = 50 * MILLISECOND;

  /** Short requests pile up behind each hiccup, so a crowd is likely to be like one this recent. */
  public static final long SHORT_CROWD_MEMORY = 30 * SECOND;

  /** A thread with more new goroutines waiting than this has started a burst. */
  public static final int BURST = 8;

  /** A burst is over once its starter has started nothing for this long, more than a time slice. */
  public static final long BURST_GAP = 20 * MILLISECOND;

  /** Long runs may pass a burst for this long before it is owed a share: a few slow requests. */
  public static final long PASSING_PATIENCE = YOUTH;

  /** Beside a flood of woken goroutines, one that was set aside gets one run in this many. */
  public static final int BACKLOG_PERIOD = 16;

  // Checks and pauses.

  /** How often an armed check reads the clock, which then costs a fraction of a percent. */
  public static final long LOOK_PERIOD = 20 * MICROSECOND;

  /** The checks before a run's first look: few, since a turn of its loop may be slow. */
  public static final int FIRST_COUNTDOWN = 16;

  /** A long run asks the poller at each look, for two percent, unless another has just done so. */
  public static final long LONG_POLL_PERIOD = LOOK_PERIOD / 2;

  /** A worker that is woken on an idle core is running within this time. */
  public static final long OFFER_PERIOD = 50 * MICROSECOND;

  /** How often a long run takes the lock to compare its rank, and looks at others' queues. */
  public static final long REVIEW_PERIOD = 500 * MICROSECOND;

  /** A pause holds up every switch for a moment, so it is spared a run that ends in this time. */
  public static final long PAUSE_GRACE = 40 * MILLISECOND;

  /** So many runs for each processor are spared at once: more seldom overlap by chance. */
  public static final int SPARED_A_PROCESSOR = 4;

  /** How often the preemptor looks at runs without a processor: a few times in each slice. */
  public static final long PREEMPTOR_TICK = 2 * MILLISECOND;

  /** Code that has just been armed runs interpreted for a moment, and is slow to reach a check. */
  public static final long ARMING_PERIOD = 4 * MILLISECOND;

  /** A loop that is not sighted twice in this time is not where slow runs spend theirs. */
  public static final long SIGHTING_MEMORY = SECOND;

  /** Each armed site costs a recompilation, and the loop that matters is near the top. */
  public static final int SITES_A_STEP = 3;

  /**
   * The loop of a run that lasts only a millisecond or so is within this many frames of the top.
   */
  public static final int NEAR_FRAMES = 8;

  /** A run that resists arming or pausing is tried at doubling intervals, up to this. */
  public static final long LONGEST_RETRY = 250 * MILLISECOND;

  /** Checks stay armed through the lulls of a load, and cost nothing once it has gone. */
  public static final long DISARM_AFTER = 60 * SECOND;

  /** How often a resting preemptor asks whether armed checks still pay. */
  public static final long DISARM_PERIOD = 250 * MILLISECOND;

  /** How often the holders of awaited locks are sought, which reads every platform thread. */
  public static final long LOCK_SCAN_PERIOD = 4 * MILLISECOND;

  /** The stacks that one such scan may read, at tens of microseconds each. */
  public static final int STACKS_A_SCAN = 8;

  // Sysmon.

  /** A tick costs tens of microseconds, so this takes a few percent of one core. */
  public static final long TICK = MILLISECOND;

  /** The least that Linux grants, with which a thread that wakes takes a busy core at once. */
  public static final long SYSMON_QUANTUM = 100 * MICROSECOND;

  /** Between sysmon's and the default, so that a worker takes a core from the JIT compiler. */
  public static final long WORKER_QUANTUM = 500 * MICROSECOND;

  /** Just above a worker's, which therefore still takes the core from a crowd of detached runs. */
  public static final long CROWD_QUANTUM = MILLISECOND;

  /** Linux chooses who has a core only at a wake-up or its tick, and this is an eighth of that. */
  public static final long NUDGE_PERIOD = 500 * MICROSECOND;

  /**
   * Brief runs that come more thinly than six in this time need too little of a core to lose it.
   */
  public static final long STREAM_GAP = 25 * MILLISECOND;

  /**
   * So many workers for each processor may be relieved while they wait for a core: more gain
   * nothing.
   */
  public static final int RELIEVED_A_PROCESSOR = 2;

  /** Blocked goroutines come in crowds, so after a hand-off the next look comes quickly. */
  public static final long URGENT_TICK = 40 * MICROSECOND;

  /** Bounds how long a goroutine is stranded in a reserved runnext beside an idle processor. */
  public static final long RESERVATION_TICK = 250 * MICROSECOND;

  /** Sysmon keeps time this much closer while it sifts hogs, or a slow run holds up brief ones. */
  public static final int URGENCY = 4;

  /** So many such ticks are enough to catch a slow run that computes, if there are any. */
  public static final int VAIN_TICKS = 8;

  /** After that, slow runs are probably only waiting for a core, and are watched this seldom. */
  public static final long VAIN_PERIOD = 32 * MILLISECOND;

  /** For how long they are then watched: one calm tick. */
  public static final long VAIN_WINDOW = 4 * MILLISECOND;

  /** A program that still runs goroutines after this time gains by being ready to preempt them. */
  public static final long PREPARE_AFTER = 20 * MILLISECOND;

  /** Once nothing has needed sysmon for this long, its ticks thin out. */
  public static final long CALM_AFTER = SECOND;

  /** By how much they thin out: the first hand-off after a calm is that much later. */
  public static final int CALM_SLOWDOWN = 4;

  /** How often an otherwise idle sysmon looks whether blocked threads have begun to compute. */
  public static final long BLOCKED_TICK = 50 * MILLISECOND;

  /** Oversleeping by this much means that the JVM was paused or throttled. */
  public static final long JVM_PAUSE = 4 * MILLISECOND;

  /** How long a due timer is left to the worker that holds its processor. */
  public static final long TIMER_GRACE = 100 * MICROSECOND;

  /** How often the machine's limits are read again, and a refused thread is tried again. */
  public static final long LIMITS_PERIOD = SECOND;

  /** Reading a thread's state takes tens of microseconds, so a long run's is read this seldom. */
  public static final long SAMPLE_PERIOD = 4 * MILLISECOND;

  /** The runs without a processor that are sampled in each such period. */
  public static final int DETACHED_SAMPLES = 64;

  // Workers.

  /** A busy worker's rounds cost a few hundred nanoseconds, so they come this far apart. */
  public static final long ROUNDS_PERIOD = 40 * MICROSECOND;

  /** Bounds how late the rounds come when dispatches suddenly slow down. */
  public static final int MOST_DISPATCHES_BETWEEN_ROUNDS = 127;

  /** How often a busy worker polls, on average. Together they do so at least twice as often. */
  public static final long BUSY_POLL_PERIOD = 400 * MICROSECOND;

  /**
   * How many runs a worker's own queue goes before the global one. New work tends to come through
   * the global queue, and a crowd of it would delay goroutines that are under way, and hold such
   * things as a database connection.
   */
  public static final int GLOBAL_PATIENCE_DISPATCHES = 61;

  /** The same in time, for slow runs. */
  public static final long GLOBAL_PATIENCE = MILLISECOND;

  /** Early passes of a thief leave runnext and timers to their owner, who is likely to be quick. */
  public static final int STEAL_PASSES = 4;

  /** How long a victim gets to run its own runnext: several switches. */
  public static final long NEXT_GRACE = 3 * MICROSECOND;

  /** A spin that is about as long as a wake-up takes pays for itself when work comes. */
  public static final long LONGEST_SPIN = 40 * MICROSECOND;

  /** A victim that gets through this many runs, and its ring, while watched is left alone. */
  public static final int KEEP_UP_TURNS = 16;

  /** How long it is watched: a microsecond a run, below which crossing cores costs more. */
  public static final long KEEP_UP_TIME = 16 * MICROSECOND;

  /** A waker that stops within this time beats the wake-up of another worker. */
  public static final long QUICK_WAKER = 4 * MICROSECOND;

  /** So many quick wakers in a row are a pattern, and reserve runnext. */
  public static final int QUICK_STREAK = 6;

  /** How often a waker is timed. Prime, so that the samples visit every member of a cycle. */
  public static final int WAKER_SAMPLE_PERIOD = 31;

  /** The most timers that one heap fires at a time, so that a crowd of them cannot hog a thread. */
  public static final int TIMER_BATCH = 1024;

  /** A spare worker outlives the gaps of a periodic load, and no more. */
  public static final long KEEP_ALIVE = 5 * SECOND;

  /** A closed scheduler lets its threads go about as soon as anyone could notice. */
  public static final long CLOSED_KEEP_ALIVE = 50 * MILLISECOND;

  // The goroutine pool and the diagnostics.

  /** How long a pool's goroutine runs tasks before it yields: a thousand times that cost. */
  public static final long POOL_TURN = 200 * MICROSECOND;

  /** A pool's goroutines that stay free through a whole period are not needed, and end. */
  public static final long POOL_SWEEP_PERIOD = 2 * SECOND;

  /** Samples of scheduling delay come about this far apart, which keeps their cost under 1%. */
  public static final long DELAY_SAMPLE_SPACING = 100 * MICROSECOND;

  /** The most submissions that one such sample stands for, so that a lull is soon sampled again. */
  public static final int LONGEST_DELAY_SAMPLE_PERIOD = 512;

  /** Each kind of offence is sampled at most this often on average, since that reads a stack. */
  public static final long OFFENCE_PERIOD = 50 * MILLISECOND;

  /** So many may come at once, so that a short incident is still seen. */
  public static final int OFFENCE_BURST = 16;

  private Tuning() {}
}
