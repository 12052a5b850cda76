package dev.heddle.internal.os;

import dev.heddle.internal.jdk.SpinLock;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * How long the kernel lets one thread keep a core that others want: see sched_setattr(2). Since
 * Linux 6.12 a thread that wakes with a shorter quantum takes the core at once, and nobody's share
 * of the time changes. Under a seccomp filter, which may kill for the call, nothing is asked.
 *
 * <p>The thread itself and sysmon both set it. A race leaves it wrong only until the next change.
 */
public final class Quantum {
  /** Written once, by {@link #prepare}. */
  private static volatile boolean isAvailable;

  /** The kernel's id of the thread, or 0. Written by the thread. */
  private volatile long threadId;

  private volatile long nanos;

  /** Links the calls, if the system has a use for them. Until then no quantum changes. */
  public static void prepare() {
    isAvailable = !ThreadLimits.filtersSystemCalls() && Attributes.change(0, 0);
  }

  /** Sets the quantum of the caller's platform thread, which owns this object. */
  public void setOwn(long wanted) {
    if (wanted != nanos && isAvailable) {
      threadId = NativeCalls.call(Futex.SYSCALL, Syscall.GETTID.number, 0, 0, 0, 0);
      set(wanted);
    }
  }

  /** Sets the quantum of a live thread that has set its own before. */
  public void set(long wanted) {
    if (wanted != nanos && threadId != 0) {
      nanos = wanted;
      Attributes.change(threadId, wanted);
    }
  }

  /** One {@code struct sched_attr}. */
  private static final class Attributes {
    private static final int SIZE = 48;
    private static final int POLICY = 4;
    private static final int FLAGS = 8;
    private static final int NICE = 16;
    private static final int RUNTIME = 24;

    /** New threads and processes get the default quantum. It would also undo a negative nice. */
    private static final long RESET_ON_FORK = 1;

    private static final SpinLock LOCK = new SpinLock();
    private static final MemorySegment MEMORY = Arena.global().allocate(SIZE, Long.BYTES);
    private static final ByteBuffer FIELDS = MEMORY.asByteBuffer().order(ByteOrder.nativeOrder());

    /** Changes only the quantum, and only of an ordinary thread. Zero stands for the default. */
    static boolean change(long threadId, long nanos) {
      LOCK.lock();
      try {
        if (call(Syscall.SCHED_GETATTR, threadId, SIZE) != 0
            || FIELDS.getInt(POLICY) != 0
            || FIELDS.getInt(NICE) < 0
            || FIELDS.getLong(RUNTIME) == 0) {
          return false;
        }
        FIELDS.putLong(FLAGS, RESET_ON_FORK).putLong(RUNTIME, nanos);
        return call(Syscall.SCHED_SETATTR, threadId, 0) == 0;
      } finally {
        LOCK.locked = false;
      }
    }

    private static long call(Syscall call, long threadId, int third) {
      return NativeCalls.call(Futex.SYSCALL, call.number, threadId, MEMORY.address(), third, 0);
    }
  }
}
