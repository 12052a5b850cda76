package dev.heddle.internal.os;

import static dev.heddle.internal.os.Syscall.CLOSE_ON_EXEC;
import static dev.heddle.internal.os.Syscall.NON_BLOCKING;
import static dev.heddle.internal.os.Syscall.word;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.heddle.internal.jdk.SpinLock;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/**
 * An edge-triggered epoll instance, with an event descriptor that ends its wait early. One thread
 * at a time waits and reads the events; any thread may add, remove and wake it up.
 */
public final class Epoll {
  public static final int IN = 0x1;
  public static final int PRIORITY = 0x2;
  public static final int OUT = 0x4;
  public static final int ERROR = 0x8;
  public static final int HANG_UP = 0x10;
  public static final int READ_HANG_UP = 0x2000;

  private static final int EDGE_TRIGGERED = 1 << 31;
  private static final int ADD = 1;
  private static final int DELETE = 2;

  /** Few enough that what an event touches is still in the cache when its goroutine runs. */
  public static final int BATCH = 64;

  private static final long NANOS_PER_SECOND = 1_000_000_000;
  private static final long NANOS_PER_MILLISECOND = 1_000_000;

  // In ints. x86-64 packs epoll_event; aarch64 aligns its data to eight bytes.
  private static final int EVENT_SIZE = Syscall.isX64() ? 3 : 4;
  private static final int DATA_OFFSET = EVENT_SIZE - 2;

  private final Arena arena = Arena.ofAuto();
  private final MemorySegment events = arena.allocate(JAVA_LONG, 2L * BATCH);
  private final MemorySegment timeout = arena.allocate(JAVA_LONG, 2);

  /** A {@code pollfd} that names this instance, and after it a {@code timespec} of zero. */
  private final MemorySegment self = arena.allocate(JAVA_LONG, 3);

  private final MemorySegment errno = arena.allocate(JAVA_INT);
  private final int epoll;
  private final int wakeUpDescriptor;
  private final boolean precise;

  /**
   * Whether a precise wait is one call, and not a {@code ppoll} of the instance and then a look.
   */
  private final boolean hasPreciseCall;

  /** Keeps a late {@link #wakeUp} from writing to a number that has been reused. */
  private final SpinLock closeLock = new SpinLock();

  /** Guarded by {@link #closeLock}. */
  private boolean closed;

  /** Opens the instance. */
  public Epoll() throws IOException {
    epoll = Errno.check(Syscall.EPOLL_CREATE1.call(CLOSE_ON_EXEC, 0));
    wakeUpDescriptor = Syscall.EVENTFD2.call(0, NON_BLOCKING | CLOSE_ON_EXEC);
    // Each write is an edge, so the counter is never read.
    int added = wakeUpDescriptor < 0 ? wakeUpDescriptor : control(ADD, wakeUpDescriptor, IN);
    if (added < 0) {
      close();
      throw Errno.failure(added);
    }
    // Kernels before 5.11 lack the call, and a filter that does not know it may kill the process.
    hasPreciseCall = !ThreadLimits.filtersSystemCalls() && awaitPrecisely(0) >= 0;
    self.set(JAVA_INT, 0, epoll);
    self.set(JAVA_SHORT, Integer.BYTES, (short) IN);
    precise = hasPreciseCall || awaitInTwoCalls(0) >= 0;
  }

  /** Whether {@link #await} can wait for a fraction of a millisecond. */
  public boolean isPrecise() {
    return precise;
  }

  /** Starts reporting {@code descriptor}, first with its present state. Returns 0 or an error. */
  public int add(int descriptor) {
    int result = control(ADD, descriptor, IN | OUT | PRIORITY | READ_HANG_UP);
    return result == Errno.EEXIST ? 0 : result;
  }

  /** Stops reporting {@code descriptor}, if it was added. */
  public void remove(int descriptor) {
    control(DELETE, descriptor, 0);
  }

  private int control(int operation, int descriptor, int interest) {
    var event = new int[EVENT_SIZE];
    event[0] = interest | EDGE_TRIGGERED;
    event[DATA_OFFSET] = descriptor;
    return Syscall.EPOLL_CTL.call(
        epoll, word(operation), word(descriptor), MemorySegment.ofArray(event), NULL, NULL);
  }

  /**
   * Waits up to {@code nanos}, without limit if that is the largest long, and counts the events.
   */
  public int await(long nanos) {
    int count;
    if (nanos == 0 || nanos == Long.MAX_VALUE) {
      count = awaitMillis(nanos == 0 ? 0 : -1);
    } else if (hasPreciseCall) {
      count = awaitPrecisely(nanos);
    } else if (precise && nanos < 2 * NANOS_PER_MILLISECOND) {
      count = awaitInTwoCalls(nanos);
    } else { // It may end early, and the caller then waits for the rest.
      count = awaitMillis(Math.min(nanos / NANOS_PER_MILLISECOND, Integer.MAX_VALUE));
    }
    if (count < 0 && count != Errno.EINTR) {
      throw new IllegalStateException("epoll_wait: " + Errno.message(count));
    }
    return Math.max(count, 0);
  }

  /**
   * Whether {@link #await} would find an event. It takes none, so any thread may ask at any time,
   * though once the instance is closed the answer means nothing.
   */
  public boolean hasEvents() {
    long noWait = self.address() + Long.BYTES;
    try {
      return NativeCalls.call(Futex.SYSCALL, Syscall.PPOLL.number, self.address(), 1, noWait, 0)
          > 0;
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private int awaitMillis(long millis) {
    return Syscall.EPOLL_PWAIT.callAndWait(errno, epoll, events.address(), BATCH, millis);
  }

  private int awaitPrecisely(long nanos) {
    return Syscall.EPOLL_PWAIT2.callAndWait(errno, epoll, events.address(), BATCH, timespec(nanos));
  }

  private int awaitInTwoCalls(long nanos) {
    int ready = Syscall.PPOLL.callAndWait(errno, self.address(), 1, timespec(nanos), 0);
    return ready > 0 ? awaitMillis(0) : ready;
  }

  private long timespec(long nanos) {
    timeout.setAtIndex(JAVA_LONG, 0, nanos / NANOS_PER_SECOND);
    timeout.setAtIndex(JAVA_LONG, 1, nanos % NANOS_PER_SECOND);
    return timeout.address();
  }

  /** What happened in the event at {@code index}. */
  public int flags(int index) {
    return events.getAtIndex(JAVA_INT, (long) index * EVENT_SIZE);
  }

  /** The descriptor of the event at {@code index}, which may be the instance's own. */
  public int descriptor(int index) {
    return events.getAtIndex(JAVA_INT, (long) index * EVENT_SIZE + DATA_OFFSET);
  }

  /** Gives the present or next {@link #await} an event. */
  public void wakeUp() {
    MemorySegment one = MemorySegment.ofArray(new long[] {1});
    closeLock.lock();
    try {
      if (!closed) {
        Syscall.WRITE.call(wakeUpDescriptor, one, word(Long.BYTES));
      }
    } finally {
      closeLock.locked = false;
    }
  }

  /** Closes the instance. Afterwards only {@link #wakeUp} and {@link #hasEvents} may be called. */
  public void close() {
    closeLock.lock();
    closed = true;
    closeLock.locked = false;
    Syscall.CLOSE.call(wakeUpDescriptor, 0);
    Syscall.CLOSE.call(epoll, 0);
  }
}
