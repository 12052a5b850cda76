package dev.heddle.internal.jdk;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The two kinds of memory that a program can run out of, as one figure. Direct buffers have a limit
 * of their own, so a byte of theirs counts as the same part of the heap.
 */
public final class MemoryUsage {
  private static final Class<?> BITS = Internals.initialise("java.nio.Bits");
  private static final AtomicLong DIRECT = (AtomicLong) Internals.constant(BITS, "RESERVED_MEMORY");

  /** The size of the heap. */
  public static final long CAPACITY = Runtime.getRuntime().maxMemory();

  private static final double DIRECT_WEIGHT =
      (double) CAPACITY / Math.max((long) Internals.constant(BITS, "MAX_MEMORY"), 1);

  private MemoryUsage() {}

  /** The bytes in use, garbage included, in whichever kind of memory is the fuller. */
  public static long inUse() {
    Runtime runtime = Runtime.getRuntime();
    return Math.max(runtime.totalMemory() - runtime.freeMemory(), direct());
  }

  /**
   * A count that grows by what a platform thread allocates. The JDK keeps no such count for direct
   * buffers, so every thread's are included, and it falls as they are freed.
   */
  public static long allocatedBy(Thread platform) {
    return ThreadUsage.allocatedBytes(platform) + direct();
  }

  private static long direct() {
    return (long) (DIRECT.get() * DIRECT_WEIGHT);
  }
}
