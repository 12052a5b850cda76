package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;

/**
 * What a platform thread has used and is doing, from the native methods behind {@code
 * ThreadMXBean}. The bean itself takes tens of milliseconds to load.
 */
public final class ThreadUsage {
  private static final boolean IS_MANAGED = JdkModules.has("java.management");

  private ThreadUsage() {}

  /** Whether a thread, or the virtual thread on it, is in native code. */
  public static boolean isInNative(Thread platform) {
    return IS_MANAGED ? Natives.isInNative(platform) : BareThreadUsage.isInNative(platform);
  }

  /**
   * As {@link #isInNative}, for a carrier that may be switching virtual threads, which can crash
   * the JVM's own answer. The first call takes some milliseconds.
   */
  public static boolean isBusyCarrierInNative(Thread carrier) {
    return Internals.canLink(BareThreadUsage.class)
        ? BareThreadUsage.isInNative(carrier)
        : isInNative(carrier);
  }

  /** The nanoseconds that a live thread has spent on a core. */
  public static long cpuTime(Thread platform) {
    return IS_MANAGED ? call(Natives.CPU_TIME, platform) : BareThreadUsage.cpuTime(platform);
  }

  /** The bytes that a live thread, and the virtual threads on it, have allocated. */
  public static long allocatedBytes(Thread platform) {
    return IS_MANAGED
        ? call(Natives.ALLOCATED, platform)
        : BareThreadUsage.allocatedBytes(platform);
  }

  private static long call(MethodHandle method, Thread platform) {
    try {
      return (long)
          method.invokeExact(platform == Thread.currentThread() ? 0L : platform.threadId());
    } catch (Throwable failure) {
      throw JdkThreads.rethrow(failure);
    }
  }

  private static final class Natives {
    static {
      Internals.initialise(ManagementFactory.class.getName()); // It loads the native library.
    }

    private static final Class<?> NATIVES = Internals.initialise("sun.management.ThreadImpl");
    private static final MethodHandle CPU_TIME =
        Internals.function(NATIVES, "getThreadTotalCpuTime0", methodType(long.class, long.class));
    private static final MethodHandle ALLOCATED =
        Internals.function(
            NATIVES, "getThreadAllocatedMemory0", methodType(long.class, long.class));
    private static final MethodHandle DESCRIBE =
        Internals.function(
            NATIVES,
            "getThreadInfo1",
            methodType(void.class, long[].class, int.class, ThreadInfo[].class));

    static boolean isInNative(Thread platform) {
      var infos = new ThreadInfo[1];
      try {
        DESCRIBE.invokeExact(new long[] {platform.threadId()}, 0, infos);
      } catch (Throwable failure) {
        throw JdkThreads.rethrow(failure);
      }
      return infos[0] != null && infos[0].isInNative();
    }
  }
}
