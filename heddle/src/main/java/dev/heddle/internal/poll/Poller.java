package dev.heddle.internal.poll;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * The netpoller as the scheduler sees it. It has no thread: workers and sysmon take turns to call
 * {@link #await} and then {@link #claim}, one at a time. Neither method may run user code or wait
 * for a lock that a virtual thread can hold, or queue on, while unmounted.
 *
 * <p>States: <i>open</i> with a count of leases, one for each descriptor, then <i>shut</i> for
 * good. It shuts only while the count is zero.
 */
public abstract class Poller {
  private static final int SHUT = -1;

  /** Written by whoever opens or closes a descriptor, and by {@link #shutIfUnused}. */
  private final AtomicInteger leases = new AtomicInteger();

  /**
   * Collects events, waiting up to {@code timeoutNanos} for the first: 0 does not wait, and {@link
   * Long#MAX_VALUE} waits without limit. It may return early. Returns whether there is anything to
   * {@link #claim}.
   */
  public abstract boolean await(long timeoutNanos);

  /**
   * Whether there is anything to {@link #claim}, which is then kept for the next {@link #await}. A
   * pinned virtual thread may ask. A poller that cannot tell says no.
   */
  public boolean peek() {
    return false;
  }

  /**
   * Whether a socket is ready that no poll has found yet. Any thread may ask, at any time. A poller
   * that cannot tell says no.
   */
  public boolean hasEvents() {
    return false;
  }

  /**
   * Moves the events that {@link #await} has just collected to an empty batch, which the caller
   * must then dispatch. A poller that cannot part with them wakes their waiters at once.
   */
  public abstract void claim(EventBatch batch);

  /**
   * Ends the waiting {@link #await} in progress, or else the next one that would wait. Any thread
   * may call it at any time, even once the poller is shut.
   */
  public abstract void wakeUp();

  /** Frees what the poller holds of the operating system. Called once, never during a poll. */
  protected abstract void dispose();

  /** Keeps the poller open until {@link #release}. Returns false if it is shut. */
  public final boolean tryLease() {
    for (int count; (count = leases.get()) != SHUT; ) {
      if (leases.compareAndSet(count, count + 1)) {
        return true;
      }
    }
    return false;
  }

  /** Ends one lease. */
  public final void release() {
    leases.decrementAndGet();
  }

  /** The number of leases, which is the number of open descriptors. */
  public final int leases() {
    return Math.max(leases.get(), 0);
  }

  /** Shuts the poller unless it is leased. Only the thread whose turn it is to poll may call it. */
  public final boolean shutIfUnused() {
    boolean unused = leases.compareAndSet(0, SHUT);
    if (unused) {
      dispose();
    }
    return unused;
  }
}
