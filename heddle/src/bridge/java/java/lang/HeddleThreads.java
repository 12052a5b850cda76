package java.lang;

import static java.lang.HeddleStructs.at;

import jdk.internal.misc.Unsafe;
import jdk.internal.vm.Continuation;

/**
 * Reads HotSpot's record of a platform thread. Heddle defines this class in {@code java.lang}. Each
 * method answers 0 for a thread that has ended.
 */
final class HeddleThreads {
  private static final Unsafe UNSAFE = Unsafe.getUnsafe();
  private static final long RECORD = UNSAFE.objectFieldOffset(Thread.class, "eetop");
  private static final int IN_NATIVE = 4;

  // What read can be asked for, and then the further fields that it needs.
  private static final int STATE = 0;
  private static final int KERNEL_ID = 1;
  private static final int ALLOCATED = 2;
  private static final int OS_THREAD = 3;
  private static final int BUFFER = 4;
  private static final int BUFFER_START = 5;
  private static final int BUFFER_TOP = 6;
  private static final long[] OFFSETS =
      HeddleStructs.fields(
          new String[] {"Thread", "JavaThread", "OSThread", "ThreadLocalAllocBuffer"},
          "_thread_state",
          "_thread_id",
          "_allocated_bytes",
          "_osthread",
          "_tlab",
          "_start",
          "_top");

  private HeddleThreads() {}

  /** 1 if the thread is in native code. */
  static long isInNative(Thread thread) {
    return read(thread, STATE) == IN_NATIVE ? 1 : 0;
  }

  static long kernelId(Thread thread) {
    return read(thread, KERNEL_ID);
  }

  static long allocatedBytes(Thread thread) {
    return read(thread, ALLOCATED);
  }

  /** An ending thread gives up its record under its own monitor, and frees it afterwards. */
  private static long read(Thread thread, int what) {
    Continuation.pin();
    try {
      synchronized (thread) {
        long record = UNSAFE.getLongVolatile(thread, RECORD);
        if (record == 0) {
          return 0;
        }
        return switch (what) {
          case STATE -> UNSAFE.getIntVolatile(null, record + OFFSETS[STATE]);
          case KERNEL_ID -> UNSAFE.getInt(at(record + OFFSETS[OS_THREAD]) + OFFSETS[KERNEL_ID]);
          default -> at(record + OFFSETS[ALLOCATED]) + usedOf(record + OFFSETS[BUFFER]);
        };
      }
    } finally {
      Continuation.unpin();
    }
  }

  /** The thread may replace its allocation buffer meanwhile, so the start is read twice. */
  private static long usedOf(long buffer) {
    long start = UNSAFE.getLongVolatile(null, buffer + OFFSETS[BUFFER_START]);
    long top = UNSAFE.getLongVolatile(null, buffer + OFFSETS[BUFFER_TOP]);
    boolean same =
        start != 0 && start == UNSAFE.getLongVolatile(null, buffer + OFFSETS[BUFFER_START]);
    return same && top > start ? top - start : 0;
  }
}
