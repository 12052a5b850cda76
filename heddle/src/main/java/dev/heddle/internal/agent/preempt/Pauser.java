package dev.heddle.internal.agent.preempt;

import dev.heddle.internal.jdk.Bridge;
import dev.heddle.internal.jdk.Frames;
import dev.heddle.internal.jdk.JdkModules;
import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.ThreadInspection;
import dev.heddle.internal.os.Jvmti;
import dev.heddle.internal.sched.LongRuns;
import dev.heddle.internal.sched.Run;
import dev.heddle.internal.sched.observe.EventSink;
import dev.heddle.internal.sched.observe.Events;
import dev.heddle.internal.sched.policy.LongRun.State;
import org.jspecify.annotations.Nullable;

/**
 * Stops a goroutine's thread at a safepoint poll, wherever it is. The thread may then hold any
 * lock, so it is resumed at once from a place where the runtime or the JVM could need it. Used by
 * the preemptor alone.
 */
final class Pauser {
  /**
   * The parts of the JDK that hold what linking, thread switches or recordings need. Its locks are
   * here too, since one that is half taken or half released names no holder to let go first.
   */
  private static final String[] DELICATE = {
    "java.lang.invoke.MethodHandleNatives",
    "java.lang.invoke.MethodType",
    "java.lang.invoke.InvokerBytecodeGenerator",
    "java.lang.Shutdown",
    "java.util.concurrent.locks.",
    "jdk.internal.vm.Continuation",
    "jdk.jfr."
  };

  private final Jvmti jvmti = new Jvmti();

  /** Once the JVM is halting it resumes nothing, so no thread may be caught on its way there. */
  private final Object haltLock = JdkThreads.haltLock();

  /**
   * Native code may have pinned an array, and would stop before it let go. Every collector but G1
   * would wait for that, and with it the whole process.
   */
  private final boolean mayStopInNative;

  /** How an attempt ended, and the stack if that was read. */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  record Attempt(State outcome, StackTraceElement @Nullable [] stack) {}

  Pauser(Bridge bridge) {
    mayStopInNative = bridge.isFlagOn("UseG1GC");
    Thread self = Thread.currentThread();
    long handle = jvmti.handleOf(self);
    jvmti.isInJava(handle);
    jvmti.release(handle);
    StackTraceElement[] stack = null;
    for (int call = 0; call < Jvmti.WARM_UP_CALLS; call++) {
      stack = ThreadInspection.mountedStack(self);
    }
    var unused = ThreadInspection.carrierOf(Thread.ofVirtual().unstarted(self));
    var unusedAttempt =
        new Attempt(stack != null && isSafe(stack) ? State.PAUSED : State.NATIVE, stack);
    jvmti.claimSuspension();
  }

  Attempt pause(LongRuns runs, Run run, State state, Thread goroutine) {
    Preemptor.Notes notes = Preemptor.Notes.of(run);
    StackTraceElement[] stack = null;
    boolean paused = false;
    long handle = jvmti.handleOf(goroutine);
    synchronized (haltLock) {
      // Suspending holds up every switch in the process until the thread is on a core. The question
      // holds up only that thread, and it is on a core when it has answered.
      boolean suspended = (jvmti.isInJava(handle) || mayStopInNative) && jvmti.suspend(handle);
      try {
        if (suspended && (mayStopInNative || jvmti.isInJava(handle))) {
          // It may have unmounted meanwhile, or be in another run.
          boolean isThere = ThreadInspection.carrierOf(goroutine) == run.worker;
          stack = isThere ? ThreadInspection.mountedStack(goroutine) : null;
          paused =
              stack != null
                  && isSafe(stack)
                  && runs.change(run, notes.progress, state, State.PAUSED);
        }
      } finally {
        if (paused) {
          notes.handle = handle;
        } else {
          release(handle, suspended);
        }
      }
    }
    if (paused) {
      Events.mark(run.worker, EventSink.Mark.PREEMPTION);
      Events.switched(run.worker);
      return new Attempt(State.PAUSED, stack);
    }
    stack = stack != null ? stack : ThreadInspection.mountedStack(goroutine);
    return new Attempt(isHarmlessNative(stack) ? State.NATIVE : State.UNSTOPPABLE, stack);
  }

  void resume(Run run) {
    release(Preemptor.Notes.of(run).handle, true);
    Events.switched(run.worker);
  }

  private void release(long handle, boolean suspended) {
    if (suspended) {
      jvmti.resume(handle);
    }
    jvmti.release(handle);
  }

  /** Whether the innermost frame is native, other than compression's, which pins its arrays. */
  private static boolean isHarmlessNative(StackTraceElement @Nullable [] stack) {
    return stack != null
        && stack.length > 0
        && stack[0].isNativeMethod()
        && !stack[0].getClassName().startsWith("java.util.zip.");
  }

  /** Judges the frames that the program's innermost one has called, and looks for a loader. */
  private static boolean isSafe(StackTraceElement[] stack) {
    for (StackTraceElement frame : stack) {
      String type = frame.getClassName();
      if (Frames.isHeddles(frame)) {
        return false;
      } else if (!JdkModules.include(frame.getModuleName())) {
        break;
      } else if (type.equals("java.lang.VirtualThread") && !frame.getMethodName().equals("run")) {
        return false;
      }
      for (String prefix : DELICATE) {
        if (type.startsWith(prefix)) {
          return false;
        }
      }
    }
    return !Frames.loadsAClass(stack);
  }
}
