package dev.heddle.internal.agent.patch;

import dev.heddle.internal.jdk.Bridge;
import dev.heddle.internal.jdk.Proof;
import dev.heddle.internal.jdk.Release;
import dev.heddle.internal.sched.Preemption;
import dev.heddle.internal.sched.SchedulerCore;

/**
 * Makes Heddle the default scheduler, and so the keeper of timed waits and the subject of {@code
 * VirtualThreadSchedulerMXBean}, and has the JDK's known-blocking calls hand off at once.
 */
public final class SchedulerPatches {
  private SchedulerPatches() {}

  /** Applies the group, or throws and leaves the JDK's scheduler in place. */
  public static void apply(Bridge bridge, Patcher patcher, Preemption.Preemptor preemptor) {
    bridge.requireUnusedScheduler();
    Proof.require();
    var blockingCalls = new BlockingCalls();
    bridge.connectBlocker(blockingCalls, blockingCalls);
    Preemption.install(preemptor);
    try {
      bridge.replaceScheduler(SchedulerCore.global().asForkJoinPool());
      patcher.apply(Release.CURRENT.schedulerPatches(), false); // Last, since it cannot be undone.
    } catch (RuntimeException | Error failure) {
      bridge.restoreScheduler();
      Preemption.install(null);
      throw failure;
    }
    patcher.apply(Release.CURRENT.optionalPatches(), true);
  }
}
