package dev.heddle.internal.poll;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.os.Epoll;
import dev.heddle.internal.timer.Clock;
import org.jspecify.annotations.Nullable;

/**
 * The events that one thread has {@linkplain Poller#claim claimed}. It wakes their waiters after it
 * has given up the turn to poll, so that others can poll meanwhile. Used by that thread alone.
 */
public final class EventBatch {
  private static final long LONGEST_SKIP_NANOS = 2_000_000;

  private final int[] descriptors = new int[Epoll.BATCH];
  private final int[] flags = new int[Epoll.BATCH];
  private int count;
  private @Nullable PollSlot lastWoken;
  private long wokenAt;

  /**
   * Whether the last reader that this thread woke has yet to run. More events would only queue
   * behind it while their memory leaves the cache, and a selector would report the same ones again.
   */
  public boolean isBehind() {
    return lastWoken != null && lastWoken.isReady() && Clock.now() - wokenAt < LONGEST_SKIP_NANOS;
  }

  /** Forgets the last reader. The thread has nothing left to run, so another has taken that one. */
  public void catchUp() {
    lastWoken = null;
  }

  void add(int descriptor, int eventFlags) {
    descriptors[count] = descriptor;
    flags[count++] = eventFlags;
  }

  void noteWoken(@Nullable PollSlot reader) {
    if (reader != null) {
      lastWoken = reader;
      wokenAt = Clock.now();
    }
  }

  /** Wakes the waiters. The kernel reports no event twice, so one that throws stops no other. */
  public void dispatch() {
    int claimed = count;
    count = 0;
    PollSlot reader = null;
    Throwable failure = null;
    for (int index = 0; index < claimed; index++) {
      try {
        DescriptorTable.Entry entry = DescriptorTable.get(descriptors[index]);
        PollSlot woken = entry == null ? null : entry.onEvent(flags[index]);
        reader = woken != null ? woken : reader;
      } catch (Throwable thrown) {
        failure = thrown;
      }
    }
    noteWoken(reader);
    if (failure != null) {
      throw JdkThreads.rethrow(failure);
    }
  }
}
