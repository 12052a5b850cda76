package dev.heddle.internal.sched.policy;

import org.jspecify.annotations.Nullable;

/**
 * The order in which stopped runs resume. Short runs go before all of them.
 *
 * <ol>
 *   <li>Runs with <i>priority</i>, which lasts a slice at most: the holders of awaited locks, the
 *       first of a lower class that is owed its share, and a run that has just arrived alone.
 *   <li><i>Young</i> runs, in order of arrival, so that a burst finishes request by request.
 *   <li><i>Old</i> runs, by turns of a slice. One that is stopped early keeps its place, unless it
 *       <i>spins</i> in wait for another: then it goes last, however young.
 * </ol>
 *
 * <p>A run that outlives its youth suggests a crowd of hogs, behind which a request would wait a
 * youth for each. So for as long again the newest young run goes first.
 *
 * <p>While runs must <i>finish in order</i> to fit the heap, old ones go before young ones, the
 * turns of heavy ones do not end, and the share is smaller.
 */
final class RunOrder {
  private static final long ENDLESS_TURN = Long.MAX_VALUE / 2;

  private final long slice;
  private final Line prior = new Line();
  private final Line young = new Line();
  private final Line old = new Line();
  private long newestFirstUntil = -Tuning.YOUTH;

  int procs = 1;
  boolean finishInOrder;

  /** A list of stopped runs, which allocates nothing. */
  private static final class Line {
    @Nullable LongRun first;
    @Nullable LongRun last;

    /** Until when this class has had its share. */
    long servedAt;

    void insertAfter(@Nullable LongRun earlier, LongRun run, long now) {
      servedAt = first == null ? now : servedAt;
      LongRun later = earlier == null ? first : earlier.later;
      link(earlier, run);
      link(run, later);
    }

    void link(@Nullable LongRun earlier, @Nullable LongRun later) {
      if (earlier == null) {
        first = later;
      } else {
        earlier.later = later;
      }
      if (later == null) {
        last = earlier;
      } else {
        later.earlier = earlier;
      }
    }
  }

  RunOrder(long slice) {
    this.slice = slice;
  }

  /** The run has turned out long. */
  void arrive(LongRun run, long now) {
    run.arrivedAt = now;
    run.chargedAt = now;
    run.used = 0;
    run.spins = false;
    run.turnLeft = slice;
    run.priorityLeft = 0;
    run.hasHeadStart = false;
  }

  /**
   * A run that arrives alone is likely to be nearly done, so it need not wait out others' youth.
   */
  void giveHeadStart(LongRun run) {
    run.priorityLeft = slice / 2;
    run.hasHeadStart = true;
  }

  /** Puts a run back in order of arrival, if its priority is only a head start. */
  void endHeadStart(LongRun run, long now) {
    if (run.hasHeadStart && run.priorityLeft > 0) {
      setPriority(run, 0, now);
    }
  }

  /** Counts the time up to {@code now} against a run that has been computing. */
  void charge(LongRun run, long now) {
    long elapsed = Math.max(now - run.chargedAt, 0);
    boolean wasYoung = run.isYoung();
    Line line = lineOf(run);
    line.servedAt = Math.min(line.servedAt + elapsed * sharePeriod() / procs, now);
    run.chargedAt += elapsed;
    run.used += elapsed;
    run.turnLeft -= elapsed;
    if (run.priorityLeft > 0) {
      run.priorityLeft = Math.max(run.priorityLeft - elapsed, 0);
      run.turnLeft = Math.min(run.turnLeft, run.priorityLeft);
    }
    if (finishInOrder && run.isHeavy() && lineOf(run) == old) {
      keepTurn(run);
    }
    if (wasYoung && !run.isYoung()) {
      run.turnLeft = finishInOrder && run.isHeavy() ? ENDLESS_TURN : 0;
      newestFirstUntil =
          now >= newestFirstUntil + Tuning.YOUTH ? now + Tuning.YOUTH : newestFirstUntil;
    }
  }

  /** A run that has just taken much of the heap goes on, in case runs must now finish in order. */
  void keepTurn(LongRun run) {
    run.turnLeft = ENDLESS_TURN;
  }

  /** Gives a run a slice of priority, unless it has some left. */
  void promote(LongRun run, long now) {
    run.hasHeadStart = false;
    if (run.priorityLeft == 0) {
      setPriority(run, slice, now);
    }
  }

  /** Priority decides a run's line, so one that is stopped moves to another. */
  private void setPriority(LongRun run, long nanos, long now) {
    if (run.state.isStopped()) {
      remove(run);
      run.priorityLeft = nanos;
      add(run, now);
    } else {
      run.priorityLeft = nanos;
    }
  }

  void add(LongRun run, long now) {
    Line line = lineOf(run);
    LongRun earlier = line == old && run.turnLeft > 0 && !run.spins ? null : line.last;
    if (line == young && line.first != null && run.arrivedAt < line.first.arrivedAt) {
      earlier = null;
    }
    while (line == young && earlier != null && earlier.arrivedAt > run.arrivedAt) {
      earlier = earlier.earlier;
    }
    // A run that could not be stopped before has had no place to keep, and may be the newest.
    LongRun ahead = earlier == null && line == old && finishInOrder ? old.first : null;
    while (ahead != null && ahead.isHeavy() && ahead.arrivedAt < run.arrivedAt) {
      earlier = ahead;
      ahead = ahead.later;
    }
    line.insertAfter(earlier, run, now);
  }

  void remove(LongRun run) {
    lineOf(run).link(run.earlier, run.later);
    run.earlier = null;
    run.later = null;
  }

  /** The run computes from {@code now} on. */
  void resume(LongRun run, long now) {
    run.spins = false;
    run.chargedAt = now;
    if (run.turnLeft <= 0) {
      run.turnLeft = slice;
    } else if (!finishInOrder) {
      run.turnLeft = Math.min(run.turnLeft, slice);
    }
  }

  /** The stopped run that is to resume first. */
  @Nullable LongRun first(long now) {
    payShare(young, now);
    payShare(old, now);
    if (prior.first != null) {
      return prior.first;
    } else if (young.first == null || (finishInOrder && old.first != null)) {
      return old.first;
    }
    return now < newestFirstUntil ? young.last : young.first;
  }

  private int sharePeriod() {
    return Tuning.SHARE_PERIOD * (finishInOrder ? Tuning.SHARE_PERIOD : 1);
  }

  private void payShare(Line line, long now) {
    LongRun starved = line.first;
    if (starved != null && now - line.servedAt >= sharePeriod() * slice / procs) {
      line.servedAt = now;
      promote(starved, now);
    }
  }

  /** Whether a computing run, which has just been charged, must stop for {@code stopped}. */
  boolean mustGiveWay(LongRun run, LongRun stopped, long now) {
    if (rank(run) != rank(stopped) || lineOf(run) == young) {
      return isBehind(run, stopped, now);
    }
    return run.turnLeft <= 0 || (!finishInOrder && run.turnLeft > slice);
  }

  /** Whether, of two runs, {@code run} is the one to stop. */
  boolean isBehind(LongRun run, LongRun other, long now) {
    if (rank(run) != rank(other)) {
      return rank(run) > rank(other);
    } else if (lineOf(run) != young) {
      return run.turnLeft < other.turnLeft;
    }
    return now < newestFirstUntil
        ? run.arrivedAt < other.arrivedAt
        : run.arrivedAt > other.arrivedAt;
  }

  private int rank(LongRun run) {
    return run.priorityLeft > 0 ? 0 : (lineOf(run) == young) != finishInOrder ? 1 : 2;
  }

  private Line lineOf(LongRun run) {
    return run.priorityLeft > 0 ? prior : run.isYoung() && !run.spins ? young : old;
  }
}
