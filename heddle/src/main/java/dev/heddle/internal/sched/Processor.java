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

  // The counts that follow are hints, which its holder writes.

  /** The runs that have ended on it. */
  long runs;

  /** Those among them that are known not to have been slow. */
  long briefRuns;

  /** How many had ended when the new goroutines in the backlog last had a turn. */
  long runsAtBacklog;

  // The new goroutines from the backlog whose runs were short, and the woken ones.
  long shortFirstRuns;
  long shortLaterRuns;

  Processor(int index) {
    this.index = index;
  }
}
