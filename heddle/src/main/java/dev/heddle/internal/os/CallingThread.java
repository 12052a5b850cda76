package dev.heddle.internal.os;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.StoppingThread;
import org.jspecify.annotations.Nullable;

/**
 * A thread that lends its system calls a place for {@code errno}. A new one for each call would be
 * all that a request allocates, and fresh memory is never in the cache.
 *
 * <p>A place is <i>free</i> or <i>lent</i>, and is borrowed and returned only on this thread or the
 * virtual thread that it carries. A borrower that has moved to another carrier, as it may while its
 * call is being linked, never returns the place, and the next borrower makes another.
 */
public class CallingThread extends StoppingThread {
  /** Written on this thread. */
  private Place place = new Place();

  /** An unstarted thread that inherits no thread-local values. */
  protected CallingThread(ThreadGroup group, @Nullable Runnable body, String name) {
    super(group, body, name);
  }

  /** A place that is the caller's alone until {@link Place#giveBack}. */
  static Place borrow() {
    if (!(JdkThreads.carrier() instanceof CallingThread thread)) {
      return new Place();
    }
    Place place = thread.place;
    if (place.lent) {
      place = new Place();
      thread.place = place;
    }
    place.lent = true;
    return place;
  }

  /** Where one call at a time leaves {@code errno}. */
  static final class Place {
    final int[] errno = new int[1];

    /** Written on the thread whose place this is. */
    private boolean lent;

    void giveBack() {
      if (JdkThreads.carrier() instanceof CallingThread thread && thread.place == this) {
        lent = false;
      }
    }
  }
}
