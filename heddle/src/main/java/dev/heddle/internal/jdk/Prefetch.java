package dev.heddle.internal.jdk;

import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Draws what a parked virtual thread needs in order to resume into the cache. Waking a batch of
 * threads misses on each in turn, since every atomic write waits for the reads before it. A loop of
 * these plain reads beforehand overlaps the misses.
 */
public final class Prefetch {
  private static final boolean IS_LINKED = Internals.links(Reads.class);

  private Prefetch() {}

  /**
   * Reads the header of {@code waiter}, and if it is a virtual thread, of its parts. The caller
   * stores the meaningless result, or the compiler would drop the reads.
   */
  public static int of(@Nullable Object waiter) {
    return IS_LINKED ? Reads.of(waiter) : 0;
  }

  private static final class Reads {
    private static final Class<?> VIRTUAL = Internals.type("java.lang.VirtualThread");
    private static final VarHandle LOCK = Internals.field(Thread.class, "interruptLock");
    private static final VarHandle TASK = Internals.field(VIRTUAL, "runContinuation");
    private static final VarHandle CONTINUATION = Internals.field(VIRTUAL, "cont");
    private static final VarHandle STACK =
        Internals.field(Internals.type("jdk.internal.vm.Continuation"), "tail");
    private static final VarHandle OLDER_STACK =
        Internals.field(Internals.type("jdk.internal.vm.StackChunk"), "parent");

    static {
      of(JdkThreads.virtualBuilder(dropped -> {}).unstarted(() -> {})); // Links the reads.
    }

    static int of(@Nullable Object waiter) {
      if (!VIRTUAL.isInstance(waiter)) {
        return 0;
      }
      Object newest = STACK.getAcquire(read(CONTINUATION, waiter));
      // The JVM publishes a stack with no fence, so it is whole only if the thread has parked
      // since.
      Object stack = Unparker.isParked((Thread) waiter) ? newest : null;
      return touch(read(LOCK, waiter))
          + touch(read(TASK, waiter))
          + (read(OLDER_STACK, stack) == null ? 0 : 1);
    }

    private static int touch(@Nullable Object object) {
      return object instanceof Thread ? 1 : 0;
    }

    private static @Nullable Object read(VarHandle field, @Nullable Object holder) {
      return holder == null ? null : field.get(holder);
    }
  }
}
