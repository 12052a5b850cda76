package dev.heddle.net;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts the arrays that hold output for slow peers: offered frames, and encrypted records.
 *
 * <p>Records may take half of the limit, and any queue may grow until three quarters are in use.
 * The last quarter is kept for connections that are keeping up, so that peers which have stopped
 * reading cannot get them refused. Nothing is reserved between asking and adding, so each thread
 * may overshoot by one array.
 */
final class OutputBudget {
  /** A queue counts as keeping up if it holds no more than this fraction of the average array. */
  private static final int PROMPT_FRACTION = 4;

  private final long limit;

  // Changed atomically by each outbox.
  private final AtomicLong used = new AtomicLong();
  private final AtomicInteger holders = new AtomicInteger();

  OutputBudget(long limit) {
    this.limit = limit;
  }

  /**
   * Whether a connection that is {@code queued} bytes behind may take {@code more}. While nothing
   * is held at all, one frame may be of any size.
   */
  boolean admits(int queued, int more) {
    long now = used.get();
    return now == 0
        || now + more <= limit - limit / 4
        || (now + more <= limit && queued <= now / Math.max(holders.get(), 1) / PROMPT_FRACTION);
  }

  /** Whether TLS should encrypt so little at a time that what is left unsent need not count. */
  boolean isTight() {
    return used.get() > limit / 2;
  }

  /** Records that one connection, which held {@code before} bytes, now holds {@code after}. */
  void resize(long before, long after) {
    used.addAndGet(after - before);
    if (before == 0 || after == 0) {
      holders.addAndGet(Long.signum(after) - Long.signum(before));
    }
  }
}
