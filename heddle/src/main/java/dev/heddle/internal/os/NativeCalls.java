package dev.heddle.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.heddle.internal.jdk.JdkThreads;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** Calls C functions whose arguments are all integers or pointers, through a single handle. */
public final class NativeCalls {
  private static final MethodHandle HANDLE =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(
                  JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

  private NativeCalls() {}

  /** Ends the process at once, without the JVM's knowledge. */
  public static void exit(int status) {
    call(find("_exit"), status, 0, 0, 0, 0);
  }

  /** A function of the C library. */
  static MemorySegment find(String name) {
    return Linker.nativeLinker().defaultLookup().find(name).orElseThrow();
  }

  /** Makes the call. A function ignores the arguments that it does not have. */
  static long call(
      MemorySegment function, long first, long second, long third, long fourth, long fifth) {
    try {
      return (long) HANDLE.invokeExact(function, first, second, third, fourth, fifth);
    } catch (Throwable failure) {
      throw JdkThreads.rethrow(failure);
    }
  }
}
