package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.Padded;
import dev.heddle.internal.sched.policy.Share;
import dev.heddle.internal.timer.TimerHeap;
import org.jspecify.annotations.Nullable;

/**
 * A permit to run goroutines, with the timers that they start (Go's P). It is <i>idle</i> in {@link
 * IdleWorkers}, <i>granted</i> to a worker that has yet to wake, or <i>held</i>. Nothing here needs
 * the permit for safety, so sysmon may take it at any instruction.
 */
final class Processor extends Padded {
  final int index;
  final TimerHeap timers = new TimerHeap();

  /** Set by the worker that installs it; cleared by whoever takes it from that worker. */
  volatile @Nullable Worker holder;

  /** Used by whoever has the processor. */
  final Share share = new Share();

  // Hints that its holder writes: the runs that have ended on it, the brief ones, their count when
  // one was last
  // taken from the backlog, and the new and woken ones from there that were short.
  long runs;
  long briefRuns;
  long runsAtBacklog;
  long shortFirstRuns;
  long shortLaterRuns;

  Processor(int index) {
    this.index = index;
  }
}
