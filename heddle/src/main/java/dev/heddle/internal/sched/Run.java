package dev.heddle.internal.sched;

import dev.heddle.internal.sched.policy.LongRun;
import org.jspecify.annotations.Nullable;

/** The present run of one worker. The same object stands for each of its runs in turn. */
public final class Run extends LongRun {
  /** The thread that it keeps. */
  public final Worker worker;

  /** What the agent's preemptor keeps for this worker. Written by the preemptor. */
  public @Nullable Object preemptorState;

  /** How often the worker's runs have stopped. Written under the lock of {@link LongRuns}. */
  public volatile int stops;

  /** What the worker had allocated shortly before the run. Written by the worker. */
  long allocatedBefore;

  /** Until when it keeps its processor from short runs. Written by whoever resumes it. */
  long protectedUntil;

  Run(Worker worker) {
    this.worker = worker;
  }

  /** Whether it has lately reached no armed check. */
  public boolean isSilent(long now) {
    return worker.checkpoint.isSilent(now);
  }
}
