package dev.heddle.internal.os;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicLong;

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

  /** Whether quanta can be set. */
  public static boolean isAvailable() {
    return isAvailable;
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

  /**
   * The {@code struct sched_attr}s, of which each caller borrows one. Nobody waits for another,
   * since a thread that sets its own quantum often loses its core in that call.
   */
  private static final class Attributes {
    private static final int SIZE = 48;
    private static final int POLICY = 4;
    private static final int FLAGS = 8;
    private static final int NICE = 16;
    private static final int RUNTIME = 24;

    /** New threads and processes get the default quantum. It would also undo a negative nice. */
    private static final long RESET_ON_FORK = 1;

    /** A bit for each structure, which its borrower sets and clears. */
    private static final AtomicLong LENT = new AtomicLong();

    private static final MemorySegment MEMORY =
        Arena.global().allocate(Long.SIZE * SIZE, Long.BYTES);
    private static final ByteBuffer FIELDS = MEMORY.asByteBuffer().order(ByteOrder.nativeOrder());

    /** Changes only the quantum, and only of an ordinary thread. Zero stands for the default. */
    static boolean change(long threadId, long nanos) {
      long lent;
      long bit;
      do {
        lent = LENT.get();
        bit = Long.lowestOneBit(~lent);
      } while (!LENT.compareAndSet(lent, lent | bit));
      try {
        return bit != 0 && change(threadId, nanos, SIZE * Long.numberOfTrailingZeros(bit));
      } finally {
        LENT.addAndGet(-bit);
      }
    }

    private static boolean change(long threadId, long nanos, int start) {
      if (call(Syscall.SCHED_GETATTR, threadId, start, SIZE) != 0
          || FIELDS.getInt(start + POLICY) != 0
          || FIELDS.getInt(start + NICE) < 0
          || FIELDS.getLong(start + RUNTIME) == 0) {
        return false;
      }
      FIELDS.putLong(start + FLAGS, RESET_ON_FORK).putLong(start + RUNTIME, nanos);
      return call(Syscall.SCHED_SETATTR, threadId, start, 0) == 0;
    }

    private static long call(Syscall call, long threadId, int start, int third) {
      return NativeCalls.call(
          Futex.SYSCALL, call.number, threadId, MEMORY.address() + start, third, 0);
    }
  }
}
