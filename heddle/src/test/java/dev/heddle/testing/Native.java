package dev.heddle.testing;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;

/** Blocks the OS thread in native code, out of the JDK's sight. */
public final class Native {
  private static final MethodHandle USLEEP =
      Linker.nativeLinker()
          .downcallHandle(
              Linker.nativeLinker().defaultLookup().find("usleep").orElseThrow(),
              FunctionDescriptor.ofVoid(ValueLayout.JAVA_INT));

  private Native() {}

  public static void sleepMicros(int micros) {
    try {
      USLEEP.invokeExact(micros);
    } catch (Throwable failure) {
      throw new AssertionError(failure);
    }
  }
}
