package dev.heddle.internal.os;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.StoppingThread;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Stops an OS thread unseen by Java: see futex(2). Unlike a park it leaves the thread's permit,
 * interrupt flag and state alone, all of which a mounted virtual thread shares with its carrier.
 *
 * <p>A waiter reads its {@link #ticket}, then its condition, and then waits. A waker sets the
 * condition and then calls {@link #wake}, which outdates the ticket. Threads share the words, so a
 * wait may end early.
 */
public final class Futex {
  private static final long WAIT_PRIVATE = 128;
  private static final long WAKE_PRIVATE = 129;
  private static final int WORDS = 4096;
  private static final MemorySegment MEMORY =
      Arena.global().allocate((long) WORDS * Integer.BYTES, Integer.BYTES);

  // A buffer, since the handles of segments differ between releases.
  private static final ByteBuffer TABLE = MEMORY.asByteBuffer();
  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());

  static final MemorySegment SYSCALL = NativeCalls.find("syscall");

  private Futex() {}

  /**
   * Loads and links everything that a stop needs, so that later calls take no lock and allocate
   * nothing.
   */
  public static void preload() {
    Thread self = Thread.currentThread();
    for (int call = 0; call < JdkThreads.WARM_UP_CALLS; call++) {
      StoppingThread.noteStop();
      int outdated = ticket(self);
      wake(self);
      await(self, outdated);
    }
  }

  /** What {@link #await} needs. */
  public static int ticket(Thread waiter) {
    return (int) WORD.getVolatile(TABLE, offset(waiter));
  }

  /** Stops the OS thread of the caller, unless the ticket is outdated. */
  public static void await(Thread waiter, int ticket) {
    call(waiter, WAIT_PRIVATE, ticket);
  }

  /** Ends the wait of {@code waiter}. */
  public static void wake(Thread waiter) {
    var unused = (int) WORD.getAndAdd(TABLE, offset(waiter), 1);
    call(waiter, WAKE_PRIVATE, Integer.MAX_VALUE);
  }

  private static void call(Thread waiter, long operation, int value) {
    long word = MEMORY.address() + offset(waiter);
    NativeCalls.call(SYSCALL, Syscall.FUTEX.number, word, operation, value, 0);
  }

  private static int offset(Thread waiter) {
    return (int) (waiter.threadId() % WORDS) * Integer.BYTES;
  }
}
