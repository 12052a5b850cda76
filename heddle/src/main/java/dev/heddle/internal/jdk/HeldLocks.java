package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle;
import java.util.Set;
import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/**
 * One look at the monitors of a thread, virtual or not.
 *
 * @param loadsAClass whether it holds the JVM's own locks for that
 */
public record HeldLocks(boolean holdsAMonitor, boolean loadsAClass) {
  private static final Class<?> READ_WRITE =
      Internals.type(ReentrantReadWriteLock.class.getName() + "$Sync");
  private static final Class<?> READS = Internals.type(READ_WRITE.getName() + "$HoldCounter");
  private static final VarHandle FIRST_READER = Internals.field(READ_WRITE, "firstReader");
  private static final VarHandle LAST_READS = Internals.field(READ_WRITE, "cachedHoldCounter");
  private static final VarHandle READER = Internals.field(READS, "tid");
  private static final VarHandle READ_COUNT = Internals.field(READS, "count");

  /** Adds the ids of a lock's owner, and of its first and its latest reader. */
  public static void addHolders(AbstractOwnableSynchronizer lock, Set<Long> ids) {
    Thread owner = ThreadInspection.ownerOf(lock);
    if (owner != null) {
      ids.add(owner.threadId());
    } else if (READ_WRITE.isInstance(lock)) {
      if (read(FIRST_READER, lock) instanceof Thread first) {
        ids.add(first.threadId());
      }
      Object reads = read(LAST_READS, lock);
      if (reads != null && (int) READ_COUNT.get(reads) > 0) {
        ids.add((long) READER.get(reads));
      }
    }
  }

  /** Looks at {@code thread}, which must not mount or unmount meanwhile. */
  public static HeldLocks of(Thread thread) {
    return Release.CURRENT.monitorsPin() ? ofPinned(thread) : Snapshots.take(thread);
  }

  private static HeldLocks ofPinned(Thread thread) {
    StackTraceElement[] stack = ThreadInspection.mountedStack(thread);
    boolean holds =
        ThreadInspection.carrierOf(thread) instanceof StoppingThread carrier
            && carrier.stoppedInMonitor;
    return new HeldLocks(holds, stack != null && Frames.loadsAClass(stack));
  }

  private static @Nullable Object read(VarHandle field, @Nullable Object holder) {
    return holder == null ? null : field.get(holder);
  }

  /** The JVM's snapshots of threads, which JDK 21 lacks. */
  static final class Snapshots {
    static final Class<?> SNAPSHOT = Internals.type("jdk.internal.vm.ThreadSnapshot");
    private static final MethodHandle CREATE =
        Internals.function(SNAPSHOT, "create", methodType(SNAPSHOT, Thread.class))
            .asType(methodType(Object.class, Thread.class));
    static final VarHandle LOCKS = Internals.field(SNAPSHOT, "locks");
    private static final VarHandle STACK = Internals.field(SNAPSHOT, "stackTrace");

    /** It is null if the thread has ended. */
    static @Nullable Object create(Thread thread) {
      try {
        return thread.isAlive() ? (Object) CREATE.invokeExact(thread) : null;
      } catch (Throwable failure) {
        throw JdkThreads.rethrow(failure);
      }
    }

    static HeldLocks take(Thread thread) {
      Object snapshot = create(thread);
      return new HeldLocks(
          read(LOCKS, snapshot) instanceof Object[] locks && locks.length > 0,
          read(STACK, snapshot) instanceof StackTraceElement[] stack && Frames.loadsAClass(stack));
    }
  }
}
