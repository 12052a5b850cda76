package dev.heddle.internal.os;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.Release;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * The Linux system calls behind sockets, the poller and {@link Futex}, made through {@code
 * syscall(2)}. That needs no recent C library, skips its cancellation checks, and lets three
 * downcall handles serve them all, where each would take milliseconds to link. A call returns its
 * result, or minus {@code errno}.
 */
public enum Syscall {
  ACCEPT4(288, 242),
  BIND(49, 200),
  CLOSE(3, 57),
  CONNECT(42, 203),
  EPOLL_CREATE1(291, 20),
  EPOLL_CTL(233, 21),
  EPOLL_PWAIT(281, 22),
  EPOLL_PWAIT2(441, 441),
  EVENTFD2(290, 19),
  FUTEX(202, 98),
  GETPEERNAME(52, 205),
  GETSOCKNAME(51, 204),
  GETSOCKOPT(55, 209),
  GETTID(186, 178),
  IOCTL(16, 29),
  LISTEN(50, 201),
  OPENAT(257, 56),
  PPOLL(271, 73),
  RECVFROM(45, 207),
  SCHED_GETATTR(315, 275),
  SCHED_SETATTR(314, 274),
  SENDFILE(40, 71),
  SENDTO(44, 206),
  SETSOCKOPT(54, 208),
  SHUTDOWN(48, 210),
  SOCKET(41, 198),
  WRITE(1, 64);

  /** {@code O_NONBLOCK}, which sockets and event descriptors share. */
  public static final int NON_BLOCKING = 0x800;

  /** {@code O_CLOEXEC}, which every kind of descriptor shares. */
  public static final int CLOSE_ON_EXEC = 0x80000;

  final long number;

  Syscall(int onX64, int onArm) {
    number = isX64() ? onX64 : onArm;
  }

  /** Whether this is Linux on an architecture whose numbers are listed here. */
  public static boolean isSupported() {
    return "Linux".equals(System.getProperty("os.name"))
        && (isX64() || "aarch64".equals(System.getProperty("os.arch")));
  }

  /** Whether the epoll back end can run, whose calls are given memory in the heap. */
  public static boolean supportsEpoll() {
    return isSupported() && Release.CURRENT.passesHeapToNativeCode();
  }

  static boolean isX64() {
    String architecture = System.getProperty("os.arch");
    return "amd64".equals(architecture) || "x86_64".equals(architecture);
  }

  /** An integer in the place of an argument that may be a pointer. */
  public static MemorySegment word(long value) {
    return MemorySegment.ofAddress(value);
  }

  /**
   * Makes a call that does not wait for a peer. Its pointers may lead into the Java heap. Unless
   * the call {@link #maySleep}, it holds off garbage collection until it returns.
   */
  public int call(
      long first,
      MemorySegment second,
      MemorySegment third,
      MemorySegment fourth,
      MemorySegment fifth,
      MemorySegment sixth) {
    if (maySleep()) {
      return callOnCopies(first, second, third, fourth, fifth, sixth);
    }
    var errno = new int[1];
    MemorySegment state = MemorySegment.ofArray(errno);
    try {
      long result =
          (long)
              Linked.BRIEF.invokeExact(state, number, first, second, third, fourth, fifth, sixth);
      return result < 0 ? -errno[0] : (int) result;
    } catch (Throwable failure) {
      throw JdkThreads.rethrow(failure);
    }
  }

  /**
   * Whether the kernel can keep this call for milliseconds. One that makes a descriptor waits while
   * the table of descriptors grows, and a Unix socket's address is looked up in a file system.
   */
  boolean maySleep() {
    return this == ACCEPT4
        || this == SOCKET
        || this == EPOLL_CREATE1
        || this == EVENTFD2
        || this == BIND
        || this == CONNECT;
  }

  private int callOnCopies(long first, MemorySegment... others) {
    try (Arena arena = Arena.ofConfined()) {
      long size = Long.BYTES;
      for (MemorySegment argument : others) {
        size += argument.byteSize() + Long.BYTES;
      }
      MemorySegment copies = arena.allocate(size, Long.BYTES);
      var words = new long[others.length];
      long offset = Long.BYTES; // The error number comes first.
      for (int index = 0; index < others.length; index++) {
        MemorySegment argument = others[index];
        words[index] = argument.isNative() ? argument.address() : copies.address() + offset;
        MemorySegment.copy(argument, 0, copies, offset, argument.byteSize());
        offset += (argument.byteSize() + Long.BYTES - 1) & -Long.BYTES;
      }
      int result = callAndWait(copies, first, words[0], words[1], words[2], words[3], words[4]);
      for (int index = 0; index < others.length; index++) {
        if (!others[index].isNative()) {
          MemorySegment.copy(
              copies, words[index] - copies.address(), others[index], 0, others[index].byteSize());
        }
      }
      return result;
    }
  }

  /** Makes a call that does not wait for a peer, with up to three arguments. */
  public int call(long first, MemorySegment second, MemorySegment third) {
    return call(first, second, third, MemorySegment.NULL, MemorySegment.NULL, MemorySegment.NULL);
  }

  /** Makes a call that does not wait for a peer, with up to two integers. */
  public int call(long first, long second) {
    return call(first, word(second), MemorySegment.NULL);
  }

  /**
   * Calls {@code recvfrom} or {@code sendto} with no address. This is the hot call, and has a
   * handle of its own so that its integers need no segments.
   */
  public int transfer(int descriptor, ByteBuffer buffer, int count, int flags) {
    // A buffer that only wraps an array for this call stays here, and so need not be allocated.
    return buffer.hasArray()
        ? transfer(
            descriptor, buffer.array(), buffer.arrayOffset() + buffer.position(), count, flags)
        : transferOutOfLine(descriptor, buffer, 0, count, flags);
  }

  /** Calls {@code recvfrom} or {@code sendto} on part of an array. */
  public int transfer(int descriptor, byte[] bytes, int offset, int count, int flags) {
    return transferOutOfLine(descriptor, bytes, offset, count, flags);
  }

  private int transferOutOfLine(int descriptor, Object memory, int offset, int count, int flags) {
    try {
      return (int) Transfers.outOfLine.invokeExact(this, descriptor, memory, offset, count, flags);
    } catch (Throwable failure) {
      throw JdkThreads.rethrow(failure);
    }
  }

  /** Has two calls, since a segment that may come from either branch is really allocated. */
  @SuppressWarnings("UnusedMethod") // Called through Transfers.outOfLine.
  private int transferNow(int descriptor, Object memory, int offset, int count, int flags)
      throws Throwable {
    return memory instanceof byte[] bytes
        ? transferNow(descriptor, MemorySegment.ofArray(bytes).asSlice(offset, count), count, flags)
        : transferNow(descriptor, MemorySegment.ofBuffer((ByteBuffer) memory), count, flags);
  }

  private int transferNow(int descriptor, MemorySegment bytes, long count, long flags)
      throws Throwable {
    CallingThread.Place place = CallingThread.borrow();
    MemorySegment state = MemorySegment.ofArray(place.errno);
    long result =
        (long)
            Transfers.HANDLE.invokeExact(
                state, number, (long) descriptor, bytes, count, flags, 0L, 0L);
    int outcome = result < 0 ? -place.errno[0] : (int) result;
    place.giveBack();
    return outcome;
  }

  /**
   * Makes a call that may wait. Its pointers are addresses of native memory, and {@code errno} is
   * four bytes of native memory for the call's own use.
   */
  public int callAndWait(MemorySegment errno, long first, long second, long third, long fourth) {
    return callAndWait(errno, first, second, third, fourth, 0, 0);
  }

  private int callAndWait(
      MemorySegment errno,
      long first,
      long second,
      long third,
      long fourth,
      long fifth,
      long sixth) {
    try {
      long result =
          (long)
              Linked.WAITING.invokeExact(errno, number, first, second, third, fourth, fifth, sixth);
      return result < 0 ? -errno.get(JAVA_INT, 0) : (int) result;
    } catch (Throwable failure) {
      throw JdkThreads.rethrow(failure);
    }
  }

  /**
   * A handle whose call has pointers for its second argument onward, up to {@code pointers} of
   * them. Both architectures pass variadic integers and pointers as they pass fixed ones.
   */
  private static MethodHandle link(int pointers) {
    var arguments = new MemoryLayout[7];
    Arrays.fill(arguments, JAVA_LONG);
    Arrays.fill(arguments, 2, 2 + pointers, ADDRESS);
    var shape = FunctionDescriptor.of(JAVA_LONG, arguments);
    Linker linker = Linker.nativeLinker();
    MemorySegment syscall = NativeCalls.find("syscall");
    Linker.Option errno = Linker.Option.captureCallState("errno");
    return pointers == 0
        ? linker.downcallHandle(syscall, shape, errno)
        : linker.downcallHandle(syscall, shape, errno, Linker.Option.critical(true));
  }

  private static final class Linked {
    static final MethodHandle BRIEF = link(5);
    static final MethodHandle WAITING = link(0);
  }

  /** Linked apart, on the first transfer. */
  private static final class Transfers {
    static final MethodHandle HANDLE = link(1);

    /**
     * Not final, so that the compiler cannot inline through it. Inlined at the end of a long chain
     * of calls, a downcall passes the limit on depth, and its segments are then really allocated.
     */
    static MethodHandle outOfLine = find();

    private static MethodHandle find() {
      var type =
          MethodType.methodType(
              int.class, int.class, Object.class, int.class, int.class, int.class);
      try {
        return MethodHandles.lookup().findVirtual(Syscall.class, "transferNow", type);
      } catch (ReflectiveOperationException missing) {
        throw new LinkageError(missing.getMessage(), missing);
      }
    }
  }
}
