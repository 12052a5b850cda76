package dev.heddle.internal.poll;

import dev.heddle.internal.jdk.SpinLock;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * What is registered with epoll, by descriptor number, for the whole process. An event that is
 * stale may reach the number's next owner, which then makes one system call in vain.
 */
final class DescriptorTable {
  /** The receiver of a descriptor's events. */
  interface Entry {
    /**
     * Takes the flags of one epoll event, and returns the reading slot if that woke somebody. Two
     * threads that have polled may call it at once.
     */
    @Nullable PollSlot onEvent(int flags);
  }

  private static final VarHandle ENTRY = MethodHandles.arrayElementVarHandle(Entry[].class);
  private static final int PAGE_BITS = 10;
  private static final int IN_PAGE = (1 << PAGE_BITS) - 1;
  private static final SpinLock growthLock = new SpinLock();

  /** Replaced, never changed, under {@link #growthLock}. A page is never replaced. */
  private static volatile Entry[][] pages = {new Entry[IN_PAGE + 1]};

  private DescriptorTable() {}

  static @Nullable Entry get(int descriptor) {
    Entry[][] known = pages;
    int page = descriptor >>> PAGE_BITS;
    return page < known.length && known[page] != null
        ? (Entry) ENTRY.getVolatile(known[page], descriptor & IN_PAGE)
        : null;
  }

  /** Sets the entry of a descriptor if it is {@code expected}. */
  static boolean replace(int descriptor, @Nullable Entry expected, @Nullable Entry entry) {
    return ENTRY.compareAndSet(
        page(descriptor >>> PAGE_BITS), descriptor & IN_PAGE, expected, entry);
  }

  private static Entry[] page(int index) {
    Entry[][] known = pages;
    if (index < known.length && known[index] != null) {
      return known[index];
    }
    growthLock.lock();
    try {
      known = pages;
      var grown = new Entry[Math.max(index + 1, known.length)][];
      System.arraycopy(known, 0, grown, 0, known.length);
      if (grown[index] == null) {
        grown[index] = new Entry[IN_PAGE + 1];
      }
      pages = grown;
      return grown[index];
    } finally {
      growthLock.locked = false;
    }
  }
}
