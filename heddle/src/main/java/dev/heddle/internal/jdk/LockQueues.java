package dev.heddle.internal.jdk;

import java.lang.invoke.VarHandle;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import java.util.concurrent.locks.AbstractQueuedLongSynchronizer;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;
import org.jspecify.annotations.Nullable;

/** Who is queued for a {@code java.util.concurrent} lock, of either of the JDK's two families. */
public final class LockQueues {
  private static final VarHandle LOCK =
      Internals.field(AbstractQueuedSynchronizer.ConditionObject.class, "this$0");
  private static final VarHandle LONG_LOCK =
      Internals.field(AbstractQueuedLongSynchronizer.ConditionObject.class, "this$0");

  private LockQueues() {}

  /** The lock of a condition, or null if {@code blocker} is no condition. */
  public static @Nullable AbstractOwnableSynchronizer lockOfCondition(@Nullable Object blocker) {
    return (AbstractOwnableSynchronizer)
        (blocker instanceof AbstractQueuedSynchronizer.ConditionObject
            ? LOCK.get(blocker)
            : blocker instanceof AbstractQueuedLongSynchronizer.ConditionObject
                ? LONG_LOCK.get(blocker)
                : null);
  }

  /** The threads that wait to own the lock alone, which include a condition's signalled ones. */
  public static Collection<Thread> exclusiveWaiters(AbstractOwnableSynchronizer lock) {
    return switch (lock) {
      case AbstractQueuedSynchronizer queued -> queued.getExclusiveQueuedThreads();
      case AbstractQueuedLongSynchronizer queued -> queued.getExclusiveQueuedThreads();
      default -> List.of();
    };
  }
}
