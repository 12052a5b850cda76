package dev.heddle.internal.agent.preempt;

import dev.heddle.internal.agent.bytecode.Sites;
import dev.heddle.internal.agent.bytecode.Sites.Kind;
import dev.heddle.internal.jdk.Frames;
import dev.heddle.internal.jdk.JdkModules;
import dev.heddle.internal.os.Futex;
import dev.heddle.internal.os.Syscall;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.timer.Clock;

/**
 * Arms the checks on the stack of a run that reaches none, a step at a time: first the loops
 * nearest the top, and last the counted loop in which it stays, since that stops the loop's
 * vectorisation. Used by the preemptor alone.
 */
final class Arming {
  private boolean canPark;
  private boolean armed;
  private long nextStepAt;

  /** Links what a check needs, so that its first use loads nothing on a goroutine's stack. */
  void prepare() {
    if (Syscall.isSupported()) {
      Futex.preload();
      Sites.preload();
      canPark = true;
    }
  }

  /** Returns whether it armed something, or may at another look. */
  boolean step(StackTraceElement[] stack, long now) {
    if (!canPark || stack.length == 0 || Frames.loadsAClass(stack)) {
      return false; // Loading a class is slow only once.
    } else if (now < nextStepAt) {
      return true;
    }
    int count = 0;
    for (int index = 0; index < stack.length && count < Tuning.SITES_A_STEP; index++) {
      count += arm(stack[index], Kind.LOOP) ? 1 : 0;
    }
    for (int index = 0; index < Math.min(stack.length, Tuning.SITES_A_STEP); index++) {
      count += count == 0 && arm(stack[index], Kind.COUNTED_LOOP) ? 1 : 0;
    }
    armed |= count > 0;
    nextStepAt = count > 0 ? Clock.after(Tuning.ARMING_PERIOD) : nextStepAt;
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
