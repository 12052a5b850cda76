package dev.heddle.internal.sched.policy;

import dev.heddle.internal.sched.policy.LongRun.State;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Drives a {@link RunTable} as workers, sysmon and the preemptor do, in steps of simulated time. It
 * has as many cores as runs, so what it measures is the policy alone.
 */
final class Simulation {
  static final long MILLISECOND = 1_000_000;
  static final long SLICE = 10 * MILLISECOND;
  static final long FOR_EVER = Long.MAX_VALUE;
  static final long HEAP = 1L << 30;

  private static final long STEP = MILLISECOND / 2;
  private static final long COLLECTION_PERIOD = 20 * MILLISECOND;

  /** A goroutine with one run. */
  static final class Job extends LongRun {
    final long needed;
    final boolean hasChecks;

    /** What it keeps from its start, what it adds in each step, and what it drops in each. */
    long kept;

    long growth;
    long garbage;

    /** Whether its time passes in a blocking call. */
    boolean blocks;

    /** Whether another thread waits for its lock. */
    boolean awaited;

    long done;
    long submittedAt;
    long finishedAt = FOR_EVER;
    long longestWait;
    private long ranAt;

    Job(long needed, boolean hasChecks) {
      this.needed = needed;
      this.hasChecks = hasChecks;
    }
  }

  final RunTable table = new RunTable(SLICE, HEAP, HEAP);
  final int procs;
  long now;

  /** The processors that short work is said to keep busy. */
  int shortLoad;

  int mostBegun;
  int mostComputing;
  long mostLive;

  private final ArrayDeque<Job> backlog = new ArrayDeque<>();
  private final List<Job> begun = new ArrayList<>();
  private boolean holdsBurst;
  private long ended;
  private long endedShort;
  private long uncollected;

  Simulation(int procs) {
    this.procs = procs;
    table.conditions.procs = procs;
    table.conditions.pausing = Admission.Pausing.READY;
  }

  Job submit(Job job) {
    job.isFirst = true;
    job.isFromBacklog = true;
    job.submittedAt = now;
    backlog.add(job);
    return job;
  }

  /** Begins a woken goroutine, which passes the backlog and is found to be long at once. */
  Job wake(Job job) {
    job.submittedAt = now;
    begun.add(job);
    table.move(job, State.PARKED, now);
    return job;
  }

  int begun() {
    return begun.size();
  }

  void run(long nanos) {
    for (long end = now + nanos; now < end; ) {
      step();
    }
  }

  /** Runs until every job of {@code jobs} has finished, or {@code limit} has passed. */
  void finish(List<Job> jobs, long limit) {
    long end = now + limit;
    for (Job job : jobs) {
      while (job.finishedAt == FOR_EVER && now < end) {
        step();
      }
    }
  }

  private void step() {
    now += STEP;
    advance();
    observe();
    for (Job job : begun) {
      if (job.awaited && job.state != State.SHORT) {
        table.promote(job, now);
      }
    }
    giveWay();
    for (LongRun run; (run = table.toPause(now)) != null; resume()) {
      table.move(run, State.PAUSED, now);
    }
    table.judge(now);
    begin();
    resume();
    mostBegun = Math.max(mostBegun, begun.size());
    mostComputing = Math.max(mostComputing, count(job -> !job.state.isStopped() && !job.blocks));
  }

  private void advance() {
    for (Job job : List.copyOf(begun)) {
      if (job.state.isStopped()) {
        job.longestWait = Math.max(job.longestWait, now - job.ranAt);
        continue;
      }
      job.ranAt = now;
      job.done += STEP;
      job.kept += job.growth;
      uncollected += job.garbage;
      if (job.done >= job.needed) {
        job.finishedAt = now;
        begun.remove(job);
        ended++;
        endedShort += job.state == State.SHORT ? 1 : 0;
        if (job.state != State.SHORT) {
          job.cpuTime = job.done - table.probation.longest;
          table.move(job, State.SHORT, now);
        }
      } else if (job.done >= table.probation.longest) {
        table.countAllocated(job, job.kept + job.garbage * (job.done / STEP), 0);
        if (job.state == State.SHORT) {
          table.move(job, job.blocks ? State.BLOCKED : State.RUNNING, now);
          if (!job.blocks && backlog.size() < Tuning.CROWD) {
            table.giveHeadStart(job);
          }
        }
      }
    }
  }

  private void observe() {
    long live = 0;
    for (Job job : begun) {
      live += job.kept;
    }
    mostLive = Math.max(mostLive, live);
    boolean collected = now % COLLECTION_PERIOD == 0;
    uncollected = collected ? 0 : uncollected;
    // A steady pool of direct buffers must hide nothing of the heap.
    table.observeMemory(now, Math.min(live + uncollected, HEAP), HEAP * 9 / 10, collected);
    table.observeLoad(
        now, ended, endedShort, endedShort, 0, shortLoad + count(job -> job.state == State.SHORT));
    table.conditions.newWait = !backlog.isEmpty();
    table.judge(now);
  }

  private void giveWay() {
    int wanted =
        admits(table.admission.admitted) && table.admission.mayPreempt ? backlog.size() : 0;
    wanted -= idleProcessors();
    for (Job job : begun) {
      if (job.state != State.RUNNING || !(job.hasChecks || table.admission.mayDetach)) {
        continue;
      }
      boolean forNew = wanted > 0 && (admits(table.admission.overtaking) || !job.isYoung());
      if (forNew || table.mustGiveWay(job, now, false)) {
        table.move(job, job.hasChecks ? State.PARKED : State.DETACHED, now);
        wanted--;
        if (!forNew) {
          resume();
        }
      }
    }
  }

  private void resume() {
    while (true) {
      LongRun paused = table.toResume(State.PAUSED, now);
      LongRun parked = idleProcessors() > 0 ? table.toResume(State.PARKED, now) : null;
      if (paused == null && parked == null) {
        return;
      }
      table.move(
          paused != null ? paused : parked, paused != null ? State.DETACHED : State.RUNNING, now);
    }
  }

  private void begin() {
    int room = Math.min(idleProcessors(), table.admission.workerLimit - begun.size());
    for (; room > 0 && admits(table.admission.admitted) && !backlog.isEmpty(); room--) {
      backlog.element().isFromBurst = holdsBurst;
      begun.add(backlog.poll());
    }
  }

  /** All jobs come from one starter, whose queue holds a burst from when it grows long. */
  private boolean admits(int kinds) {
    holdsBurst = backlog.size() > Tuning.BURST || (holdsBurst && !backlog.isEmpty());
    return (kinds & (holdsBurst ? Admission.BURST : Admission.OTHERS)) != 0;
  }

  private int idleProcessors() {
    return procs - count(job -> job.state == State.SHORT || job.state == State.RUNNING);
  }

  private int count(Predicate<Job> test) {
    int count = 0;
    for (Job job : begun) {
      count += test.test(job) ? 1 : 0;
    }
    return count;
  }
}
