package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle;

/**
 * Passes one thread's {@code ScopedValue} bindings to another. The JDK keeps them in an immutable
 * chain on the heap, so they can be shared, and stay readable after the scope that made them ends.
 */
public final class ScopedValues {
  private static final VarHandle BINDINGS = Internals.field(Thread.class, "scopedValueBindings");

  /** The field alone would not do, since the JVM clears it when the stack overflows. */
  private static final MethodHandle CURRENT =
      Internals.function(
              Internals.type("java.lang.ScopedValue"),
              "scopedValueBindings",
              methodType(Internals.type("java.lang.ScopedValue$Snapshot")))
          .asType(methodType(Object.class));

  private ScopedValues() {}

  /** The caller's bindings as of now, which may be none. */
  public static Object capture() {
    try {
      return (Object) CURRENT.invokeExact();
    } catch (Throwable failure) {
      throw JdkThreads.rethrow(failure);
    }
  }

  /** Has a thread that has not started run with bindings that {@link #capture} returned. */
  public static void passTo(Thread unstarted, Object bindings) {
    BINDINGS.set(unstarted, bindings);
  }
}
