package dev.heddle.internal.jdk;

import java.util.concurrent.atomic.AtomicLong;

/** The memory of direct buffers, which the JDK counts only for the whole process. */
public final class DirectMemory {
  private static final Class<?> BITS = Internals.initialise("java.nio.Bits");
  private static final AtomicLong RESERVED =
      (AtomicLong) Internals.constant(BITS, "RESERVED_MEMORY");

  /** The most bytes that they may take. */
  public static final long LIMIT = (long) Internals.field(BITS, "MAX_MEMORY").get();

  private DirectMemory() {}

  /** The bytes that they take now, garbage included. */
  public static long inUse() {
    return RESERVED.get();
  }
}
