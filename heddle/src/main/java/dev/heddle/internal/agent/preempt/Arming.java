package dev.heddle.internal.agent.preempt;

import dev.heddle.internal.agent.bytecode.Sites;
import dev.heddle.internal.agent.bytecode.Sites.Kind;
import dev.heddle.internal.jdk.Frames;
import dev.heddle.internal.jdk.JdkModules;
import dev.heddle.internal.jdk.Tasks;
import dev.heddle.internal.jdk.ThreadInspection;
import dev.heddle.internal.jdk.ThreadUsage;
import dev.heddle.internal.os.Futex;
import dev.heddle.internal.os.Quantum;
import dev.heddle.internal.os.Syscall;
import dev.heddle.internal.sched.Preload;
import dev.heddle.internal.sched.Run;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.timer.Clock;
import org.jspecify.annotations.Nullable;

/**
 * Arms the checks on the stack of a run that reaches none, a step at a time: first the loops
 * nearest the top, and last the counted loop in which it stays, since that stops the loop's
 * vectorisation. Used by the preemptor alone, apart from {@link #suggest}.
 *
 * <p>Most slow runs end before they could be sampled twice. So one sample is taken of whichever
 * sysmon suggests, and it counts if the worker's CPU clock then shows that the run was really slow,
 * and not merely kept off its core.
 */
final class Arming {
  private boolean canPark;
  private boolean armed;
  long armedAt;

  /** Set by any sysmon, and cleared by the preemptor. */
  private volatile @Nullable Run suggested;

  /** When the next suggestion is welcome. Written by the preemptor. */
  private volatile long suggestAt;

  private long suggestionPeriod = Tuning.ARMING_PERIOD;
  private @Nullable Sample sample;

  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record Sample(
      Run run, StackTraceElement[] stack, long chances, long cpuTime, long time) {}

  /** Links what a check needs, so that its first use loads nothing on a goroutine's stack. */
  void prepare() {
    if (Syscall.isSupported()) {
      Futex.preload();
      if (!Boolean.getBoolean("noq")) Quantum.prepare();
      Sites.preload();
      Preload.initialise(Sample.class);
      canPark = true;
    }
  }

  /** Returns whether the preemptor should wake for it. */
  boolean suggest(Run run, long now) {
    if (now >= suggestAt) {
      suggested = run;
    }
    return now >= suggestAt;
  }

  /** Takes a sample of the suggested run or judges the last one, and returns how soon to go on. */
  long followSuggestion() {
    long now = Clock.now();
    Sample taken = sample;
    Run run = suggested;
    suggested = null;
    if (taken != null && now - taken.time >= 2 * Tuning.SLOW_RUN) {
      sample = null;
      long used = ThreadUsage.cpuTime(taken.run.worker) - taken.cpuTime;
      boolean slow = used / (taken.run.chances() - taken.chances + 1) >= Tuning.SLOW_RUN / 2;
      boolean gained = slow && step(taken.stack, Tuning.NEAR_FRAMES, now);
      suggestionPeriod =
          gained ? Tuning.ARMING_PERIOD : Math.min(suggestionPeriod * 3 / 2, Tuning.LONGEST_RETRY);
      suggestAt = now + suggestionPeriod;
    } else if (taken == null && run != null && run.isSlow(now)) {
      long chances = run.chances();
      long cpuTime = ThreadUsage.cpuTime(run.worker);
      Thread goroutine = Tasks.threadOf(run.worker.task());
      StackTraceElement[] stack =
          goroutine == null ? null : ThreadInspection.mountedStack(goroutine);
      sample = stack == null ? null : new Sample(run, stack, chances, cpuTime, now);
    }
    return sample == null ? Clock.NEVER : 2 * Tuning.SLOW_RUN;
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
    int count = 0;
    for (int index = 0, left = frames; index < stack.length && left > 0; index++) {
      left -= JdkModules.include(stack[index].getModuleName()) ? 0 : 1;
      count += count < Tuning.SITES_A_STEP && arm(stack[index], Kind.LOOP) ? 1 : 0;
    }
    for (int index = 0; index < Math.min(stack.length, Tuning.SITES_A_STEP); index++) {
      count += count == 0 && arm(stack[index], Kind.COUNTED_LOOP) ? 1 : 0;
    }
    armed |= count > 0;
    armedAt = count > 0 ? Clock.now() : armedAt;
    return count > 0;
  }

  private static boolean arm(StackTraceElement frame, Kind kind) {
    return !JdkModules.include(frame.getModuleName())
        && Sites.arm(Sites.of(frame.getClassName(), frame.getMethodName(), kind));
  }

  boolean isArmed() {
    return armed;
  }

  void disarm() {
    Sites.disarmAll();
    armed = false;
  }
}
