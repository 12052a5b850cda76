package dev.heddle.internal.sched;

import dev.heddle.internal.sched.policy.LongRun;
import dev.heddle.internal.sched.policy.Tuning;
import org.jspecify.annotations.Nullable;

/** The present run of one worker. The same object stands for each of its runs in turn. */
public final class Run extends LongRun {
  /** The thread that it keeps. */
  public final Worker worker;

  /** What the agent's preemptor keeps for this worker. Written by the preemptor. */
  public @Nullable Object preemptorState;

  /**
   * While it is set, a parked run that is resumed does not leave its check. The preemptor writes it
   * and then reads the state, whereas the worker reads it after the state has changed.
   */
  public volatile boolean isHeld;

  /** How often the worker's runs have stopped. Written under the lock of {@link LongRuns}. */
  public volatile int stops;

  /** What the worker had allocated shortly before the run. Written by the worker. */
  long allocatedBefore;

  /** The same for direct buffers, of which other threads' count too. */
  long directBefore;

  /**
   * The worker's time on a core when the run turned out long, or 0 if that was not read. Written
   * under the lock of {@link LongRuns}.
   */
  long cpuTimeBefore;

  /** When it was taken from the backlog, if it was. Written by the worker. */
  long takenAt;

  /** Until when it keeps its processor from short runs. Written by whoever resumes it. */
  long protectedUntil;

  Run(Worker worker) {
    this.worker = worker;
  }

  /** Whether it seems to have gone on for a while with no chance to give way. */
  boolean isSlow(long now) {
    return worker.current != null
        && now - Math.max(worker.search.roundsAt, worker.checkpoint.lookedAt) > Tuning.SLOW_RUN;
  }

  /** Whether it has lately reached no armed check. */
  public boolean isSilent(long now) {
    return worker.checkpoint.isSilent(now);
  }
}
