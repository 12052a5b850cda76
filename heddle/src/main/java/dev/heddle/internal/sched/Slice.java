package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.Handles;
import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.Padded;
import dev.heddle.internal.jdk.StackRoom;
import dev.heddle.internal.timer.Clock;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One worker's part in preemption: the request to yield, the slice of the long goroutine it runs,
 * and the share of its time that it owes to long goroutines.
 *
 * <p>A request names the {@link Worker#progress} that it is meant for, so it never falls on a later
 * goroutine. Each request counts once in the flag that the checks read, from the compare-and-set
 * that makes it to the swap that withdraws it. The requester reads the progress again afterwards,
 * and the worker withdraws after advancing it, so a stale request stands at most until the worker
 * next dispatches, idles or reaches a check.
 *
 * <p>A goroutine is found to be long after its <i>probation</i>, so a crowd of new ones would hold
 * up whatever is queued behind it for a probation each. A worker that finds one in a crowd
 * therefore <i>screens</i> its next runs: it makes the request itself, beforehand, and the run
 * yields at its first armed check after a few dozen microseconds. It gets its probation as its
 * first long turn.
 */
final class Slice extends Padded {
  /** The shortest turn that long goroutines get under a flood of short ones. */
  private static final long OWED_TURN_NANOS = 1_000_000;

  /** Each three units of short work earn one of long work, which leaves a fifth after overheads. */
  private static final int SHORT_TO_LONG = 3;

  /** Expired goroutines get a turn at least once in this many slices, ahead of interrupted ones. */
  private static final int EXPIRED_PERIOD = 4;

  /** So many goroutines waiting for one worker are a crowd. */
  private static final int CROWD = 4;

  private static final int SCREENED_RUNS = 64;
  private static final long SCREENING_NANOS = 40_000;

  private static final VarHandle REQUEST =
      Handles.field(MethodHandles.lookup(), "request", long.class);

  private final Worker worker;
  private final SchedulerCore core;

  /** The progress at which the goroutine must yield, or 0. Set by anyone, withdrawn by anyone. */
  private volatile long request;

  /** When the turn of the running long goroutine ends, or 0. Written by the worker. */
  private volatile long longEndsAt;

  /** Until when that goroutine may not be interrupted. Written by the worker, before the above. */
  private long protectedUntil;

  /** When a short goroutine was first seen running. Written by sysmon before its request. */
  long shortStartedAt;

  // The worker's own.
  private boolean preempted;
  private boolean asking;
  private long longStartedAt;
  private long expiredTurnAt;
  private long credit;
  private long nanosAfterTurn;
  private int runsToScreen;
  private long screenedProgress;
  private long screenedAt;

  Slice(Worker worker) {
    this.worker = worker;
    this.core = worker.core;
  }

  boolean isLong() {
    return longEndsAt != 0;
  }

  /** Whether a long goroutine runs that must give way: to anything, or to a short one. */
  boolean mustGiveWay(long now, boolean shortOneWaits) {
    long endsAt = longEndsAt;
    return endsAt != 0 && (now >= endsAt || (shortOneWaits && now >= protectedUntil));
  }

  /** Asks a long goroutine to give way to a short one, if it must. Returns whether it asked. */
  boolean interrupt(long now) {
    long progress = worker.progress;
    if (!mustGiveWay(now, true)) {
      return false;
    }
    StackRoom.require();
    return request(progress);
  }

  /** Asks the goroutine running at {@code progress} to yield. Returns false if one is asked. */
  boolean request(long progress) {
    if (request != 0 || !REQUEST.compareAndSet(this, 0L, progress)) {
      return false;
    }
    Preemption.countRequest(1);
    if (worker.progress != progress) {
      withdrawRequest();
    }
    return true;
  }

  /** Returns the progress that the withdrawn request named, or 0. */
  long withdrawRequest() {
    long named = request == 0 ? 0 : (long) REQUEST.getAndSet(this, 0L);
    if (named != 0) {
      Preemption.countRequest(-1);
    }
    return named;
  }

  boolean isRequested() {
    return request != 0;
  }

  /** The worker is about to run a goroutine. */
  void beginRun() {
    if (runsToScreen > 0 && !isLong()) {
      runsToScreen--;
      screenedProgress = worker.progress;
      screenedAt = Clock.now();
      request(screenedProgress);
    }
  }

  private long startedAt() {
    if (isLong()) {
      return longStartedAt;
    }
    return screenedProgress == worker.progress ? screenedAt : shortStartedAt;
  }

  /** Runs in the goroutine, at a check. A pinned one fails to yield, and is asked again later. */
  void yieldIfRequested(@Nullable BooleanSupplier isSafe) {
    long progress = worker.progress;
    long screenedFor = screenedProgress == progress ? Clock.now() - screenedAt : Long.MAX_VALUE;
    if (asking || screenedFor < SCREENING_NANOS) {
      return;
    }
    StackRoom.require();
    if (withdrawRequest() == progress && (isSafe == null || ask(isSafe))) {
      if (screenedFor >= core.probationNanos) {
        Observation.report(Offence.Kind.PREEMPTED, worker, progress, startedAt());
      }
      preempted = true;
      try {
        Thread.yield();
      } finally {
        if (worker.progress == progress) {
          preempted = false;
        }
      }
    }
  }

  /** The code that answers may itself hold checks, which must neither yield nor ask again. */
  private boolean ask(BooleanSupplier question) {
    JdkThreads.pin();
    asking = true;
    try {
      return question.getAsBoolean();
    } finally {
      asking = false;
      JdkThreads.unpin();
    }
  }

  /** Puts the goroutine that has just yielded among the long ones, if it was made to yield. */
  boolean requeueIfPreempted(Runnable task) {
    if (!preempted) {
      return false;
    }
    preempted = false;
    worker.counters.preemptions++;
    Events.mark(worker, EventSink.Mark.PREEMPTION);
    long now = Clock.now();
    if (isLong()) {
      core.longQueue.add(task, longEndsAt + nanosAfterTurn - now);
      return true;
    }
    core.longQueue.add(task, startedAt() + core.sliceNanos - now);
    if (worker.queue.size() + core.global.size() / core.idle.procs() >= CROWD) {
      runsToScreen = SCREENED_RUNS;
    }
    return true;
  }

  /**
   * Accounts for {@code elapsed} of short work, and returns a long goroutine if one is owed time.
   */
  @Nullable Runnable takeOwedTurn(long elapsed, long now) {
    if (core.longQueue.isEmpty()) {
      credit = 0;
      return null;
    }
    credit += Math.min(elapsed, core.sliceNanos) / SHORT_TO_LONG;
    return credit < OWED_TURN_NANOS ? null : beginLongRun(now, credit);
  }

  /** A long goroutine to run until a short one needs the processor. */
  @Nullable Runnable takeSpareTurn() {
    return beginLongRun(Clock.now(), 0);
  }

  private @Nullable Runnable beginLongRun(long now, long protectedNanos) {
    Runnable task = core.longQueue.poll(now - expiredTurnAt > EXPIRED_PERIOD * core.sliceNanos);
    if (task == null) {
      return null;
    }
    long length = core.sliceNanos;
    nanosAfterTurn = 0;
    if (task instanceof LongQueue.Interrupted interrupted) {
      task = interrupted.task();
      length = interrupted.nanosLeft();
      long afterProbation = Math.max(core.sliceNanos - core.probationNanos, 0);
      nanosAfterTurn = length > afterProbation ? afterProbation : 0;
    } else {
      expiredTurnAt = now;
    }
    longStartedAt = now;
    protectedUntil = now + protectedNanos;
    longEndsAt = now + length - nanosAfterTurn;
    core.longRunners.incrementAndGet();
    return task;
  }

  /** Charges the run to the credit, and returns the time. */
  long endLongRun() {
    long now = Clock.now();
    longEndsAt = 0;
    core.longRunners.decrementAndGet();
    long floor = protectedUntil > longStartedAt ? -OWED_TURN_NANOS : Math.min(credit, 0);
    credit = Math.max(credit - (now - longStartedAt), floor);
    return now;
  }
}
