package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import org.jspecify.annotations.Nullable;

/**
 * A carrier that may be stopped beneath its virtual thread. Where monitors pin, only that thread
 * can find out whether it holds one, so it leaves the answer here before it stops.
 */
public class StoppingThread extends Thread {
  /** Whether the virtual thread held a monitor at its latest stop. Written on this thread. */
  volatile boolean stoppedInMonitor;

  /**
   * Whether a wait for a spin lock must not sleep, since the virtual thread's state would show it.
   * Written on this thread.
   */
  public boolean staysRunnable;

  /** An unstarted thread that inherits no thread-local values. */
  protected StoppingThread(ThreadGroup group, @Nullable Runnable body, String name) {
    super(group, body, name, 0, false);
  }

  /** Precedes a stop of the caller's carrier, before any other thread hears of it. */
  public static void noteStop() {
    if (Release.CURRENT.monitorsPin() && JdkThreads.carrier() instanceof StoppingThread carrier) {
      try {
        carrier.stoppedInMonitor = (int) Pins.REASON.invokeExact() == Pins.MONITOR;
      } catch (Throwable failure) {
        throw JdkThreads.rethrow(failure);
      }
    }
  }

  private static final class Pins {
    static final int MONITOR = 4;
    static final MethodHandle REASON =
        Internals.function(
                Internals.type("jdk.internal.vm.Continuation"),
                "isPinned0",
                methodType(int.class, Internals.type("jdk.internal.vm.ContinuationScope")))
            .bindTo(Internals.constant(Internals.type("java.lang.VirtualThread"), "VTHREAD_SCOPE"));
  }
}
