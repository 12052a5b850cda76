package dev.heddle.internal.agent.preempt;

import dev.heddle.internal.agent.bytecode.Sites;
import dev.heddle.internal.agent.bytecode.Sites.Kind;
import dev.heddle.internal.jdk.Frames;
import dev.heddle.internal.jdk.JdkModules;
import dev.heddle.internal.jdk.Tasks;
import dev.heddle.internal.jdk.ThreadInspection;
import dev.heddle.internal.os.Futex;
import dev.heddle.internal.os.Quantum;
import dev.heddle.internal.os.Syscall;
import dev.heddle.internal.sched.Run;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.timer.Clock;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * Arms the checks on the stack of a run that reaches none, a step at a time: first the loops
 * nearest the top, and last the counted loop in which it stays, since a check costs most there.
 * Used by the preemptor alone, apart from {@link #suggest}.
 *
 * <p>Most slow runs end before they could be sampled twice, so each step may come from another run.
 * A method is armed only at its second sighting, since any run may be slow for once.
 */
final class Arming {
  private boolean canPark;
  private boolean armed;

  /** The methods that earlier samples have lately shown, by their sites. */
  private final BitSet sighted = new BitSet(Sites.COUNT);

  private long forgetAt;
  long armedAt;

  // Set by any sysmon. The preemptor clears the run.
  private volatile @Nullable Run suggested;
  private volatile long suggestedProgress;

  /** When the next suggestion is welcome. Written by the preemptor. */
  private volatile long suggestAt;

  private long suggestionPeriod = Tuning.ARMING_PERIOD;

  /** Links what a check needs, so that its first use loads nothing on a goroutine's stack. */
  void prepare() {
    if (Syscall.isSupported()) {
      Futex.preload();
      Quantum.prepare();
      Sites.preload();
      canPark = true;
    }
  }

  /** Returns whether the preemptor should wake for it. */
  boolean suggest(Run run, long now) {
    if (now >= suggestAt) {
      suggestedProgress = run.worker.progress();
      suggested = run;
    }
    return now >= suggestAt;
  }

  /** Samples the suggested run if it still goes on, less often while that arms nothing. */
  void followSuggestion() {
    Run run = suggested;
    suggested = null;
    Thread goroutine = run == null ? null : Tasks.threadOf(run.worker.task());
    long progress = suggestedProgress;
    if (run == null || goroutine == null || run.worker.progress() != progress) {
      return;
    }
    // The thread gives its stack at its next poll, which is in this run unless that ends first.
    StackTraceElement[] stack = ThreadInspection.mountedStack(goroutine);
    if (stack != null) {
      long now = Clock.now();
      suggestionPeriod =
          step(stack, Tuning.NEAR_FRAMES, now)
              ? Tuning.ARMING_PERIOD
              : Math.min(2 * suggestionPeriod, Tuning.LONGEST_RETRY);
      suggestAt = now + suggestionPeriod;
    }
  }

  /**
   * Arms among the program's innermost {@code frames}. Returns whether it armed something, or may
   * at another look.
   */
  boolean step(StackTraceElement[] stack, int frames, long now) {
    if (!canPark || stack.length == 0 || Frames.loadsAClass(stack)) {
      return false; // Loading a class is slow only once.
    } else if (now < armedAt + Tuning.ARMING_PERIOD) {
      return true;
    }
    if (now >= forgetAt) {
      forgetAt = now + Tuning.SIGHTING_MEMORY;
      sighted.clear();
    }
    int depth = 0;
    for (int left = frames; depth < stack.length && left > 0; depth++) {
      left -= JdkModules.include(stack[depth].getModuleName()) ? 0 : 1;
    }
    int count = 0;
    for (int index = 0; index < depth && count < Tuning.SITES_A_STEP; index++) {
      count += arm(stack[index], Kind.LOOP) ? 1 : 0;
    }
    for (int index = 0; index < Math.min(stack.length, Tuning.SITES_A_STEP); index++) {
      count += count == 0 && arm(stack[index], Kind.COUNTED_LOOP) ? 1 : 0;
    }
    for (int index = 0; index < depth; index++) {
      sighted.set(siteOf(stack[index], Kind.LOOP));
    }
    armed |= count > 0;
    armedAt = count > 0 ? Clock.now() : armedAt;
    return count > 0;
  }

  private boolean arm(StackTraceElement frame, Kind kind) {
    return !JdkModules.include(frame.getModuleName())
        && sighted.get(siteOf(frame, Kind.LOOP))
        && Sites.arm(siteOf(frame, kind));
  }

  private static int siteOf(StackTraceElement frame, Kind kind) {
    return Sites.of(frame.getClassName(), frame.getMethodName(), kind);
  }

  boolean isArmed() {
    return armed;
  }

  void disarm() {
    Sites.disarmAll();
    armed = false;
  }
}
