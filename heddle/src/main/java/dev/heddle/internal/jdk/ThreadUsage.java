package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.management.ManagementFactory;

/**
 * What a platform thread has used and is doing, from the native methods behind {@code
 * ThreadMXBean}. The bean itself takes tens of milliseconds to load.
 */
public final class ThreadUsage {
  private static final boolean IS_MANAGED = JdkModules.has("java.management");

  /** Written by whoever calls {@link #prepare}. */
  private static volatile boolean tellsNative;

  static {
    if (!IS_MANAGED && BareThreadUsage.cpuTime(JdkThreads.carrier()) < 0) {
      throw new IllegalStateException("this system needs the module java.management");
    }
  }

  private ThreadUsage() {}

  /** Links what {@link #isInNative} needs, which takes some milliseconds and loads classes. */
  public static void prepare() {
    tellsNative = Internals.canLink(BareThreadUsage.class);
  }

  /**
   * Whether a thread, or the virtual thread on it, is known to be in native code. Nothing is known
   * before {@link #prepare}. The bean's own answer can crash the JVM if the thread is switching
   * virtual threads (JDK-8392031).
   */
  public static boolean isInNative(Thread platform) {
    return tellsNative && BareThreadUsage.isInNative(platform);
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
  }
}
