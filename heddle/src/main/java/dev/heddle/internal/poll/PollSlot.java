package dev.heddle.internal.poll;

import dev.heddle.internal.jdk.Handles;
import dev.heddle.internal.jdk.Unparker;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Where the one waiter of a direction meets the poller (Go's {@code rg} and {@code wg}).
 *
 * <pre>
 * state    signal(true)     signal(false)   the waiter
 * nil      ready            nil             prepare: wait
 * ready    ready            ready           prepare, finish: nil
 * wait     ready            nil             commit: waiter
 * waiter   ready, and wake  nil, and wake   finish: nil
 * </pre>
 *
 * <p>A waiter calls {@link #prepare}, then looks for reasons not to wait, then calls {@link
 * #commit}. Whoever gives such a reason publishes it before {@code signal(false)}, so one of the
 * two sees the other. A waiter is a thread to unpark or a callback to run, and is woken once.
 */
public class PollSlot {
  private static final VarHandle STATE =
      Handles.field(MethodHandles.lookup(), "state", Object.class);
  private static final Object READY = new Object();
  private static final Object WAIT = new Object();

  /** Written by the waiter and by signallers, as in the table. */
  private volatile @Nullable Object state;

  /** Announces a wait. Returns false instead if there was readiness, which it consumes. */
  public final boolean prepare() {
    if (state != READY && STATE.getAndSet(this, WAIT) != READY) {
      return true;
    }
    // Readiness that this overwrites is covered by the system call which the waiter makes next.
    state = null;
    return false;
  }

  /**
   * Publishes a thread that is about to park, or a callback that must be safe on a carrier. Returns
   * false if a signal has come since {@link #prepare}.
   */
  public final boolean commit(Runnable waiter) {
    return STATE.compareAndSet(this, WAIT, waiter);
  }

  /** Ends a wait, however far it got. Returns whether there was readiness, which it consumes. */
  public final boolean finish() {
    return STATE.getAndSet(this, (Object) null) == READY;
  }

  /**
   * Ends any wait, and if {@code ready}, the next one too should there be none now. Returns whether
   * it woke a waiter.
   */
  public final boolean signal(boolean ready) {
    Object seen;
    do {
      seen = state;
      if (seen == READY || (seen == null && !ready)) {
        return false;
      }
    } while (!STATE.compareAndSet(this, seen, ready ? READY : null));
    if (seen instanceof Thread thread) {
      Unparker.unpark(thread);
    } else if (seen instanceof Runnable callback) {
      callback.run();
    }
    return seen != null && seen != WAIT;
  }

  /** Whether there is readiness that no waiter has consumed. */
  public final boolean isReady() {
    return state == READY;
  }

  /** Whether a wait has been announced and not yet signalled. */
  public final boolean isAwaited() {
    Object seen = state;
    return seen != null && seen != READY;
  }
}
