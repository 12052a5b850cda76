package dev.heddle.internal.jdk;

import java.lang.invoke.ConstantBootstraps;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Makes a {@link VarHandle} in a field initialiser, without a checked exception. */
public final class Handles {
  private Handles() {}

  /** The handle of an instance field of the class that made {@code lookup}. */
  public static VarHandle field(MethodHandles.Lookup lookup, String name, Class<?> type) {
    return ConstantBootstraps.fieldVarHandle(
        lookup, name, VarHandle.class, lookup.lookupClass(), type);
  }
}
