package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle;
import java.util.concurrent.Executor;

/**
 * The private parts of {@link Thread} and {@code VirtualThread}. They need {@code java.lang} open
 * to Heddle; only {@link #ACCESSIBLE}, {@link #carrier} and {@link #yieldCarrier} work without.
 */
public final class JdkThreads {
  /** Whether {@code java.lang} is open to Heddle, in a release that it knows. */
  public static final boolean ACCESSIBLE =
      Thread.class.getModule().isOpen("java.lang", JdkThreads.class.getModule())
          && Release.refusal() == null;

  /** More than the calls of a method handle after which the JDK generates a class for it. */
  public static final int WARM_UP_CALLS = 200;

  /** Whether sleeping has been linked. Written once, by {@link #prepareToSleep}. */
  private static volatile boolean maySleep;

  private JdkThreads() {}

  /** The platform thread beneath the caller, or the caller itself when that cannot be known. */
  public static Thread carrier() {
    if (!ACCESSIBLE) {
      return Thread.currentThread();
    }
    try {
      return (Thread) Carriers.CURRENT.invokeExact();
    } catch (Throwable failure) {
      throw rethrow(failure);
    }
  }

  /** Offers the core to another OS thread, leaving a virtual caller mounted. */
  public static void yieldCarrier() {
    if (!ACCESSIBLE) {
      Thread.yield();
      return;
    }
    try {
      Carriers.YIELD.invokeExact();
    } catch (Throwable failure) {
      throw rethrow(failure);
    }
  }

  /** Sleeps in the kernel, leaving a virtual caller mounted, and its permit and interrupt alone. */
  static void sleepCarrier(long nanos) {
    Thread carrier = carrier();
    if (!maySleep
        || Thread.currentThread().isInterrupted()
        || (carrier instanceof StoppingThread stopping && stopping.staysRunnable)) {
      yieldCarrier();
      return;
    }
    sleep(carrier, nanos);
  }

  private static void sleep(Thread carrier, long nanos) {
    try {
      try {
        Carriers.SLEEP.invokeExact(nanos);
      } catch (InterruptedException interrupt) {
        Carriers.SET_INTERRUPT.invokeExact(carrier); // The JVM clears only the carrier's flag.
      }
    } catch (VirtualMachineError outOfStackOrMemory) {
      // The sleep is only cut short, and the caller tries its lock again.
    } catch (Throwable failure) {
      throw rethrow(failure);
    }
  }

  /** Links what {@link #sleepCarrier} needs, which until then only yields. */
  public static void prepareToSleep() {
    Thread self = Thread.currentThread();
    for (int call = 0; call < WARM_UP_CALLS; call++) {
      self.interrupt();
      sleep(self, 1);
      Thread.interrupted();
    }
    maySleep = true;
  }

  /** A builder of virtual threads that run on {@code scheduler}, as do their children. */
  public static Thread.Builder.OfVirtual virtualBuilder(Executor scheduler) {
    try {
      return (Thread.Builder.OfVirtual) Carriers.BUILDER.invoke(scheduler);
    } catch (Throwable failure) {
      throw rethrow(failure);
    }
  }

  /**
   * Keeps a virtual caller on its carrier until {@link #unpin}, even when it waits for a monitor.
   * Calls do not nest.
   */
  public static void pin() {
    invokeIfVirtual(Pinning.PIN);
  }

  /** Ends {@link #pin}. */
  public static void unpin() {
    invokeIfVirtual(Pinning.UNPIN);
  }

  private static void invokeIfVirtual(MethodHandle method) {
    Thread current = Thread.currentThread();
    if (current.isVirtual()) {
      try {
        method.invokeExact(current);
      } catch (Throwable failure) {
        throw rethrow(failure);
      }
    }
  }

  /** Whether a virtual thread's next park would return at once. */
  public static boolean hasPermit(Thread virtual) {
    return (boolean) Permits.PERMIT.getOpaque(virtual);
  }

  /** The monitor that a thread holds while it halts the JVM. */
  public static Object haltLock() {
    return Internals.constant(Internals.type("java.lang.Shutdown"), "haltLock");
  }

  /**
   * Starts the JDK's own socket pollers. They are virtual threads, so if a goroutine were the first
   * to wait on a {@code java.net} socket, they would run on its scheduler for good.
   */
  public static void startJdkPollers() {
    Internals.initialise("sun.nio.ch.Poller");
  }

  /** Forgets every thread-local value of the caller, inheritable or not. */
  public static void clearThreadLocals() {
    Thread current = Thread.currentThread();
    Locals.PLAIN.set(current, null);
    Locals.INHERITABLE.set(current, null);
  }

  /** Throws {@code failure} as it is, checked or not. Write {@code throw rethrow(failure)}. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  public static <X extends Throwable> X rethrow(Throwable failure) throws X {
    throw (X) failure;
  }

  private static final class Carriers {
    static final MethodHandle CURRENT;
    static final MethodHandle YIELD;
    static final MethodHandle SLEEP;
    static final MethodHandle SET_INTERRUPT;
    static final MethodHandle BUILDER;

    static {
      try {
        var lookup = Internals.lookupIn(Thread.class);
        CURRENT = lookup.findStatic(Thread.class, "currentCarrierThread", methodType(Thread.class));
        YIELD = lookup.findStatic(Thread.class, "yield0", methodType(void.class));
        String sleeper = Release.CURRENT.sleeper();
        SLEEP = lookup.findStatic(Thread.class, sleeper, methodType(void.class, long.class));
        SET_INTERRUPT = lookup.findVirtual(Thread.class, "setInterrupt", methodType(void.class));
        BUILDER =
            lookup.findConstructor(
                lookup.findClass("java.lang.ThreadBuilders$VirtualThreadBuilder"),
                methodType(void.class, Executor.class));
      } catch (ReflectiveOperationException missing) {
        throw unsupported(missing);
      }
    }
  }

  private static final class Pinning {
    static final MethodHandle PIN = Release.CURRENT.pinning(true);
    static final MethodHandle UNPIN = Release.CURRENT.pinning(false);
  }

  private static final class Permits {
    static final VarHandle PERMIT =
        Internals.field(Internals.type("java.lang.VirtualThread"), "parkPermit");
  }

  private static final class Locals {
    static final VarHandle PLAIN = Internals.field(Thread.class, "threadLocals");
    static final VarHandle INHERITABLE = Internals.field(Thread.class, "inheritableThreadLocals");
  }

  static LinkageError unsupported(ReflectiveOperationException cause) {
    return new LinkageError(
        "JDK " + Runtime.version() + " lacks what Heddle needs: " + cause.getMessage(), cause);
  }
}
