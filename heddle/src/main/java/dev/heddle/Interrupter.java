package dev.heddle;

import org.jspecify.annotations.Nullable;

/**
 * One {@link Context#call}. It is <i>armed</i>, perhaps <i>fired</i>, and then <i>ended</i>, after
 * which it never interrupts. Its monitor orders those steps, and no carrier takes it.
 *
 * <p>A thread has one interrupt flag for all its nested calls and for everyone else. The call that
 * raised the flag <i>owns</i> it. On ending, the owner clears it, and raises it again in the name
 * of an enclosing call that has fired.
 */
final class Interrupter extends Dependent {
  private static final ThreadLocal<@Nullable Interrupter> INNERMOST = new ThreadLocal<>();

  private final Thread thread = Thread.currentThread();
  private final @Nullable Interrupter enclosing = INNERMOST.get();

  // Guarded by the monitor.
  private boolean fired;
  private boolean ended;
  private boolean ownsFlag;

  Interrupter(Context context) {
    super(context);
  }

  <T extends @Nullable Object, X extends Exception> T call(Call<T, X> body) throws X {
    try {
      INNERMOST.set(this);
      attach();
      return body.call();
    } finally {
      boolean owned;
      synchronized (this) {
        ended = true;
        owned = ownsFlag;
      }
      INNERMOST.set(enclosing);
      detach();
      if (owned) {
        var unused = Thread.interrupted();
        for (Interrupter outer = enclosing; outer != null; outer = outer.enclosing) {
          outer.raiseIfFired();
        }
      }
    }
  }

  @Override
  synchronized void onCancelled(Throwable cause) {
    if (!fired && !ended) {
      fired = true;
      raiseIfFired();
    }
  }

  private synchronized void raiseIfFired() {
    if (fired && !thread.isInterrupted()) {
      ownsFlag = true;
      thread.interrupt();
    }
  }
}
