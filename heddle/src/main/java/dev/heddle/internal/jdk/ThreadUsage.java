package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.management.ManagementFactory;

/**
 * What a platform thread has used, from the native methods behind {@code ThreadMXBean}. The bean
 * itself takes tens of milliseconds to load.
 */
public final class ThreadUsage {
  private static final MethodHandle CPU_TIME = find("getThreadTotalCpuTime0");
  private static final MethodHandle ALLOCATED = find("getThreadAllocatedMemory0");

  private ThreadUsage() {}

  private static MethodHandle find(String name) {
    Internals.initialise(ManagementFactory.class.getName()); // It loads the native library.
    Class<?> owner = Internals.initialise("sun.management.ThreadImpl");
    return Internals.function(owner, name, methodType(long.class, long.class));
  }

  /** The nanoseconds that a live thread has spent on a core. */
  public static long cpuTime(Thread platform) {
    return call(CPU_TIME, platform);
  }

  /** The bytes that a live thread, and the virtual threads on it, have allocated. */
  public static long allocatedBytes(Thread platform) {
    return call(ALLOCATED, platform);
  }

  private static long call(MethodHandle method, Thread platform) {
    try {
      return (long)
          method.invokeExact(platform == Thread.currentThread() ? 0L : platform.threadId());
    } catch (Throwable failure) {
      throw JdkThreads.rethrow(failure);
    }
  }
}
