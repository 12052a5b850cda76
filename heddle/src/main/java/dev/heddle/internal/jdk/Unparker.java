package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A cheaper {@link LockSupport#unpark}. The JDK first sets a permit, which a virtual thread that is
 * already parked only clears again; those two atomic writes are a fifteenth of a switch. Here such
 * a thread goes straight to its scheduler, and any other gets the permit.
 */
public final class Unparker {
  private static final boolean IS_DIRECT = JdkThreads.ACCESSIBLE && Internals.canLink(Direct.class);

  private Unparker() {}

  /** Loads and links what {@link #unpark} needs, which must not fail half way through a wake-up. */
  public static void prepare() {}

  /** Wakes {@code thread}, if there is one, or makes its next park return at once. */
  public static void unpark(@Nullable Thread thread) {
    if (!IS_DIRECT || !Direct.resume(thread, Direct.UNPARKED)) {
      LockSupport.unpark(thread);
    }
  }

  /**
   * Wakes a parked virtual thread, which keeps any permit that others give it meanwhile; an
   * ordinary wake-up would use that permit up. Returns false, having done nothing, if it cannot.
   */
  public static boolean resumeKeepingPermit(Thread thread) {
    return IS_DIRECT && Direct.UNBLOCKED >= 0 && Direct.resume(thread, Direct.UNBLOCKED);
  }

  private static final class Direct {
    static final Class<?> VIRTUAL = Internals.type("java.lang.VirtualThread");
    static final VarHandle STATE = Internals.field(VIRTUAL, "state");
    static final int PARKED = Internals.intConstant(VIRTUAL, "PARKED");
    static final int TIMED_PARKED = Internals.intConstant(VIRTUAL, "TIMED_PARKED");
    static final int UNPARKED = Internals.intConstant(VIRTUAL, "UNPARKED");

    /** The JDK resumes a thread from this state as from the one above, but leaves its permit. */
    static final int UNBLOCKED =
        Release.CURRENT.monitorsPin() ? -1 : Internals.intConstant(VIRTUAL, "UNBLOCKED");

    static final MethodHandle SUBMIT =
        Internals.method(VIRTUAL, "submitRunContinuation", methodType(void.class))
            .asType(methodType(void.class, Thread.class));

    static {
      Thread unscheduled = JdkThreads.virtualBuilder(dropped -> {}).unstarted(() -> {});
      resume(unscheduled, UNPARKED);
      submit(unscheduled);
    }

    static boolean isParked(int state) {
      return state == PARKED || state == TIMED_PARKED;
    }

    static boolean resume(@Nullable Thread thread, int runnableState) {
      if (!VIRTUAL.isInstance(thread)) {
        return false;
      }
      int state = (int) STATE.getOpaque(thread);
      if (!isParked(state) || !STATE.compareAndSet(thread, state, runnableState)) {
        return false;
      }
      submit(thread);
      return true;
    }

    /** Nothing else can wake the thread now, so this waits for memory as the JDK does. */
    static void submit(@Nullable Thread thread) {
      while (true) {
        try {
          SUBMIT.invokeExact(thread);
          return;
        } catch (OutOfMemoryError inTheHandleItself) {
          JdkThreads.yieldCarrier();
        } catch (Throwable failure) {
          throw JdkThreads.rethrow(failure);
        }
      }
    }
  }
}
