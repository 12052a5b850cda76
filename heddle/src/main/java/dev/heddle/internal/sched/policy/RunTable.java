package dev.heddle.internal.sched.policy;

import dev.heddle.internal.sched.policy.LongRun.State;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One scheduler's long and blocked runs, and every decision about them. It is not thread-safe.
 *
 * <p>Invariant: a run is in the table unless it is short, and in the {@link RunOrder} while it is
 * stopped. A run is resumed only while fewer than the processors compute, not counting those that
 * could not be stopped. One that may yet be short needs only a processor.
 */
@SuppressWarnings("EnumOrdinal") // It indexes an array that is sized by the enum.
public final class RunTable {
  public final Admission.Conditions conditions = new Admission.Conditions();
  public final Admission admission = new Admission();
  public final Probation probation;

  /**
   * Whether runs are to be paused or resumed. A pause holds up short runs too, so outside a burst a
   * few may compute without a processor for a while. Anyone may read it.
   */
  public volatile boolean needsPauses;

  private final long slice;
  private final RunOrder order;
  private final MemoryBound heap;
  private final MemoryBound direct;
  private final int[] counts = new int[State.values().length];
  private LongRun[] runs = new LongRun[16];
  private int size;

  /** The runs that had lasted half a second at the last judgement, and were not blocked. */
  private int hogs;

  /**
   * Whether more young runs than processors were woken and have woken another. A latch wakes its
   * crowd like that, each from the last, so that no queue shows it to be a burst.
   */
  private boolean isChain;

  /** The runs that are not detached but may be next: the running, and heavy ones that have been. */
  int mayNotStop;

  /** A moving average of the processors that do short work. */
  private double shortLoad;

  // The brief runs counted so far, and when that count last grew.
  private long briefRuns;
  private long briefRunsAt = -Tuning.STANDSTILL;

  /** Makes an empty table for so many bytes of heap and of direct buffers. */
  public RunTable(long slice, long heapBytes, long directBytes) {
    this.slice = slice;
    this.probation = new Probation(slice);
    this.order = new RunOrder(slice);
    this.heap = new MemoryBound(heapBytes, false);
    this.direct = new MemoryBound(directBytes, true);
  }

  /** The number of runs. */
  public int size() {
    return size;
  }

  /** A run, whose position changes when another leaves. */
  public LongRun get(int index) {
    return runs[index];
  }

  /** The number of runs in a state other than short. */
  public int count(State state) {
    return counts[state.ordinal()];
  }

  /** Changes a run's state. Only entering the table can fail, for want of memory. */
  @SuppressWarnings("NullAway") // Slots from the size onward hold null.
  public void move(LongRun run, State to, long now) {
    State from = run.state;
    if (from == State.SHORT) {
      runs = size < runs.length ? runs : Arrays.copyOf(runs, 2 * size);
      run.index = size;
      runs[size++] = run;
      order.arrive(run, now);
      run.isCountedAsHog = false;
      run.ranUnchecked = false;
      run.youth = Tuning.YOUTH;
      if (run.isFromBacklog && to.computes()) {
        siftingOf(run).countLong();
      }
      run.burst = run.isFromBacklog && run.isFromBurst ? siftingOf(run) : null;
      run.isShare = run.burst != null && run.burst.takesAsShare(conditions.procs);
      if (run.isShare) {
        putFirst(run);
      }
    } else if (from.isStopped()) {
      order.remove(run);
    } else if (from.computes()) {
      order.charge(run, now);
    }
    counts[from.ordinal()]--;
    counts[to.ordinal()]++;
    run.state = to;
    if (to.isStopped()) {
      order.add(run, now);
    } else if (to.computes() && !from.computes()) {
      order.resume(run, now);
    } else if (to == State.SHORT) {
      runs[run.index] = runs[--size];
      runs[run.index].index = run.index;
      runs[size] = null;
      if (!run.isCountedAsHog) {
        countYouth(run);
      }
      if (from.computes()) {
        siftingOf(run).countEnd(now);
        probation.countEnd(run.cpuTime);
        admission.relieve(now, this, from.isDetached());
      }
    }
  }

  /** Dates a run that has just arrived before every young one, apart from earlier shares. */
  private void putFirst(LongRun run) {
    for (int index = 0; index < size; index++) {
      LongRun other = runs[index];
      if (other.isYoung() && !other.isShare && other.state.isActive()) {
        run.arrivedAt = Math.min(run.arrivedAt, other.arrivedAt - 1);
      }
    }
  }

  private void countYouth(LongRun run) {
    admission.firstRuns.countYouth(run, conditions.procs);
    admission.laterRuns.countYouth(run, conditions.procs);
  }

  private Sifting siftingOf(LongRun run) {
    return run.isFirst ? admission.firstRuns : admission.laterRuns;
  }

  /** Notes how much a run has allocated in all, and returns whether that is worth judging. */
  public boolean countAllocated(LongRun run, long inHeap, long inBuffers) {
    boolean inProbation = run.state == State.SHORT || run.used < 2 * probation.longest;
    boolean leaps = heap.countAllocated(run, inHeap, inProbation);
    leaps |= direct.countAllocated(run, inBuffers, inProbation);
    if (leaps && !run.state.isStopped()) {
      order.keepTurn(run);
    }
    return leaps;
  }

  /** The runs that keep a thread without having asked for one. */
  int held() {
    return size - count(State.ANNOUNCED);
  }

  /** The runs without a processor that compute or soon will, and hold up collections if so. */
  int wantingCores() {
    return count(State.DETACHED) + count(State.UNSTOPPABLE) + count(State.CONTENDING);
  }

  /** The runs that compute without a processor. */
  public int detached() {
    return count(State.DETACHED) + count(State.UNSTOPPABLE) + count(State.NATIVE);
  }

  private int computing() {
    return count(State.RUNNING) + count(State.DETACHED);
  }

  /** The system shares the cores equally, so runs without a processor leave short work its part. */
  private int detachedLimit() {
    int procs = conditions.procs;
    return Math.max(procs - (int) (shortLoad + 0.25), Math.max(procs / 4, 1));
  }

  /** The run to resume now, if it is in {@code state}. */
  public @Nullable LongRun toResume(State state, long now) {
    LongRun first = order.first(now);
    int limit =
        state == State.PAUSED || count(State.DETACHED) > 0 ? detachedLimit() : conditions.procs;
    if (first == null || first.state != state) {
      return null;
    }
    // One that has hardly run since its probation may be a short one, which the system held up.
    boolean mayBeShort =
        state == State.PARKED && first.used < Tuning.SLOW_RUN && !order.finishInOrder;
    return (mayBeShort ? count(State.RUNNING) < conditions.procs : computing() < limit)
        ? first
        : null;
  }

  /** The run without a processor that is to be paused now, if any. */
  public @Nullable LongRun toPause(long now) {
    LongRun last = null;
    for (int index = 0; index < size && needsPauses; index++) {
      LongRun run = runs[index];
      if (run.state == State.DETACHED) {
        if (mustGiveWay(run, now, false)) {
          return run;
        }
        last = last == null || order.isBehind(run, last, now) ? run : last;
      }
    }
    return computing() > detachedLimit() ? last : null;
  }

  /**
   * Whether a computing run must stop for a stopped one, which could not resume otherwise.
   *
   * @param spins whether it is known to be waiting in a loop
   */
  public boolean mustGiveWay(LongRun run, long now, boolean spins) {
    run.spins = false;
    order.charge(run, now);
    LongRun first = order.first(now);
    if (spins && now - run.arrivedAt >= Tuning.YOUTH) {
      run.used = Math.max(run.used, run.youth); // It gets too little time to age by running.
    }
    run.spins = first != null && spins;
    return first != null
        && (order.mustGiveWay(run, first, now) || (spins && run.priorityLeft == 0))
        && ((first.state == State.PARKED && run.state == State.RUNNING)
            || toResume(first.state, now) == null);
  }

  /** A computing run has just entered the table, with no crowd queued behind it. */
  public void giveHeadStart(LongRun run) {
    if (!isTight() && !(isChain && run.hasWokenAnother)) {
      order.giveHeadStart(run);
    }
  }

  private boolean isTight() {
    return heap.isTight || direct.isTight;
  }

  /** Puts the holder of an awaited lock first. */
  public void promote(LongRun run, long now) {
    order.promote(run, now);
  }

  /**
   * Whether to prepare for preemption now, which takes a core for a fifth of a second. A first
   * burst whose runs all end soon needs none, and would only finish later for it.
   */
  public boolean isTimeToPrepare(long now) {
    boolean inBurst = conditions.newWait || size > count(State.BLOCKED) + count(State.ANNOUNCED);
    boolean wanted = !inBurst || conditions.wokenWait || hasBriefRuns(now);
    for (int index = 0; index < size; index++) {
      wanted |= runs[index].used >= Tuning.YOUTH;
    }
    return wanted && conditions.pausing != Admission.Pausing.READY;
  }

  /** Whether there are brief runs, or turns, to gain by armed checks, which slow the long runs. */
  public boolean wantsChecks(long now) {
    boolean areEnding = admission.firstRuns.isEnding(now) || admission.laterRuns.isEnding(now);
    return hasBriefRuns(now) || (hogs > conditions.procs && !areEnding);
  }

  private boolean hasBriefRuns(long now) {
    return now - briefRunsAt < Tuning.STANDSTILL;
  }

  /** Whether a stream of brief runs shares every core with a run that has no processor. */
  public boolean isOutnumbered(long now) {
    return detached() >= conditions.procs && now - briefRunsAt < Tuning.STREAM_GAP;
  }

  /** Whether a worker that waits for a core may pass its processor to one more. */
  public boolean mayRelieve(long now) {
    return isOutnumbered(now)
        && count(State.CONTENDING) < Tuning.RELIEVED_A_PROCESSOR * conditions.procs;
  }

  /** The stopped run that may go on beside all that compute, unless memory is too short. */
  public @Nullable LongRun toRelease(long now) {
    return order.finishInOrder || !admission.mayPreempt ? null : order.first(now);
  }

  /** Whether work is held back for memory that a collection might show to be free. */
  public boolean suspectsGarbage() {
    return heap.suspectsGarbage || direct.suspectsGarbage;
  }

  /** Notes the bytes in use, and whether there is known to have just been a collection. */
  public void observeMemory(long now, long inHeap, long inBuffers, boolean collected) {
    heap.observe(now, inHeap, collected, runs, size);
    direct.observe(now, inBuffers, collected, runs, size);
  }

  /**
   * Notes how the load stands.
   *
   * @param ended the runs that have ever ended
   * @param brief those that are known not to have been {@linkplain Tuning#SLOW_RUN slow}
   * @param shortFirst those that came from the backlog as new goroutines and were short
   * @param shortLater those that came from there as woken ones and were short
   * @param shortProcessors the processors that now do short work
   */
  public void observeLoad(
      long now, long ended, long brief, long shortFirst, long shortLater, int shortProcessors) {
    admission.firstRuns.observe(now, shortFirst);
    admission.laterRuns.observe(now, shortLater);
    probation.observe(now, ended);
    if (brief >= briefRuns + Tuning.VERDICT_RUNS) {
      briefRuns = brief;
      briefRunsAt = now;
    }
    shortLoad += (shortProcessors - shortLoad) / 8;
  }

  /** Brings the {@link #admission} up to date. */
  public void judge(long now) {
    heap.judge(now, runs, size, conditions.procs);
    direct.judge(now, runs, size, conditions.procs);
    order.procs = conditions.procs;
    order.finishInOrder = heap.isFilling || direct.isFilling;
    admission.firstRuns.clearCounts();
    admission.laterRuns.clearCounts();
    boolean isBurst = conditions.newWait || conditions.wokenSetAside > 0;
    int freshlyDetached = 0;
    int links = 0;
    hogs = 0;
    mayNotStop = count(State.RUNNING);
    for (int index = 0; index < size; index++) {
      LongRun run = runs[index];
      if (run.used < Tuning.YOUTH) { // So it is young either way, and keeps its place.
        run.youth = isBurst && !siftingOf(run).hasSeenHogs(now) ? Tuning.BURST_YOUTH : Tuning.YOUTH;
      }
      if (run.state.computes()) {
        order.charge(run, now);
      }
      if (isTight()) {
        order.endHeadStart(run, now);
      }
      boolean lingers = now - run.arrivedAt >= Tuning.STANDSTILL / 2;
      hogs += lingers && run.state.isActive() ? 1 : 0;
      run.ranUnchecked |= run.state.isDetached() && conditions.pausing == Admission.Pausing.NONE;
      mayNotStop += run.ranUnchecked && run.isHeavy() && run.state.isStopped() ? 1 : 0;
      freshlyDetached += run.state.isDetached() && run.used < Tuning.PAUSE_GRACE ? 1 : 0;
      if (run.isYoung() && run.state.isActive()) {
        siftingOf(run).countYoung(run, run.used >= slice / 2);
        links += run.hasWokenAnother && !run.isFirst ? 1 : 0;
      } else if (!run.isYoung() && !run.isCountedAsHog) {
        run.isCountedAsHog = true;
        countYouth(run);
        // Hogs of one kind keep the other kind's young runs from either ageing or ending.
        admission.firstRuns.countHog(now, conditions.procs);
        admission.laterRuns.countHog(now, conditions.procs);
      }
    }
    isChain = links > conditions.procs;
    // A woken crowd may be only the short requests that have queued up behind a long one.
    boolean isLongBurst = conditions.newWait || (isBurst && admission.laterRuns.isMostlyLong(now));
    int spared =
        isLongBurst || isChain || isTight() ? 0 : Tuning.SPARED_A_PROCESSOR * conditions.procs;
    needsPauses = count(State.PAUSED) > 0 || detached() > Math.min(freshlyDetached, spared);
    admission.judge(now, this, heap, direct);
  }
}
