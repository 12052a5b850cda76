package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.io.IOException;
import java.lang.invoke.MethodHandle;

/**
 * What {@link ThreadUsage} can tell without {@code java.management}. It reads the JVM's records of
 * threads, and Linux's {@code schedstat}, whose clock advances only at the kernel's ticks while a
 * thread is on a core.
 */
final class BareThreadUsage {
  private static final Class<?> RECORDS = Bridge.threadRecords();
  private static final MethodHandle IN_NATIVE = find("isInNative");
  private static final MethodHandle ALLOCATED = find("allocatedBytes");
  private static final MethodHandle KERNEL_ID = find("kernelId");

  static {
    var unused = isInNative(JdkThreads.carrier()); // Links the call, and finds the JVM's tables.
  }

  private BareThreadUsage() {}

  private static MethodHandle find(String name) {
    return Internals.function(RECORDS, name, methodType(long.class, Thread.class));
  }

  static boolean isInNative(Thread platform) {
    return call(IN_NATIVE, platform) != 0;
  }

  static long allocatedBytes(Thread platform) {
    return call(ALLOCATED, platform);
  }

  /** The nanoseconds that a thread has spent on a core, or -1 if they cannot be read. */
  static long cpuTime(Thread platform) {
    var digits = new byte[20];
    try {
      LocklessFile.read("/proc/self/task/" + call(KERNEL_ID, platform) + "/schedstat", digits);
    } catch (IOException absent) {
      return -1;
    }
    long nanos = 0;
    for (int index = 0; index < digits.length && digits[index] >= '0'; index++) {
      nanos = 10 * nanos + digits[index] - '0';
    }
    return nanos;
  }

  private static long call(MethodHandle method, Thread platform) {
    try {
      return (long) method.invokeExact(platform);
    } catch (Throwable failure) {
      throw JdkThreads.rethrow(failure);
    }
  }
}
