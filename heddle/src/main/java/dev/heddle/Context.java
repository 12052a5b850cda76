package dev.heddle;

import dev.heddle.internal.sched.Timers;
import dev.heddle.internal.timer.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A signal to stop, which passes from a context to all its descendants. The first cancellation
 * fixes the cause. Close each context that you make: until it is cancelled, its parent keeps it.
 *
 * <p>Request values travel in a {@link ScopedValue}, not here.
 */
public final class Context extends Dependent implements AutoCloseable {
  // A context is live, and then cancelled. Its cause is fixed first, and becomes visible when its
  // signal closes. It stays in its parent's list until all its descendants are cancelled too, so a
  // second caller of cancel finds those that the first has yet to reach, and cancels them itself.
  // No thread holds the locks of two contexts.

  private static final Context BACKGROUND = new Context(null, Clock.NEVER, null);

  /** The channel that is closed on cancellation. Its lock is the context's lock. */
  private final Signal signal = new Signal();

  /** The earliest deadline of this context and its ancestors. */
  private final @Nullable Deadline deadline;

  /** Written once, under the lock, before the signal closes. */
  private @Nullable Throwable cause;

  /** The newest dependent. Guarded by the lock. */
  private @Nullable Dependent dependents;

  private Context(@Nullable Context parent, long due, @Nullable Instant instant) {
    super(parent);
    Deadline inherited = parent == null ? null : parent.deadline;
    boolean sooner = due < (inherited == null ? Clock.NEVER : inherited.due);
    deadline = sooner ? new Deadline(this, due, instant) : inherited;
  }

  /** The root of all contexts. It is never cancelled: cancelling or closing it does nothing. */
  public static Context background() {
    return BACKGROUND;
  }

  /** A context that is cancelled with this one, and can be cancelled sooner. */
  public Context child() {
    return derive(Clock.NEVER, null, false);
  }

  /** A child that is cancelled after {@code timeout}, with a {@link TimeoutException} as cause. */
  public Context withTimeout(Duration timeout) {
    long nanos = Wait.nanos(timeout);
    return derive(Clock.after(nanos), null, nanos <= 0);
  }

  /**
   * A child that is cancelled at {@code deadline}, with a {@link TimeoutException} as cause.
   * Setting the system's clock afterwards does not move it.
   */
  public Context withDeadline(Instant deadline) {
    long due = Clock.at(Objects.requireNonNull(deadline, "the deadline is null"));
    return derive(due, deadline, due <= Clock.now());
  }

  private Context derive(long due, @Nullable Instant instant, boolean expired) {
    var child = new Context(this, due, instant);
    child.attach();
    if (expired) {
      child.cancel(new Expired());
    } else if (child.deadline != deadline && child.deadline != null) {
      Timers.start(child.deadline, due);
      if (child.isCancelled()) {
        child.deadline.cancel(); // Whoever cancelled it may have looked before the timer started.
      }
    }
    return child;
  }

  /** When this context or an ancestor expires, or null if none does. */
  public @Nullable Instant deadline() {
    return deadline == null ? null : deadline.instant();
  }

  /** Cancels with a {@link CancellationException} as cause. */
  public void cancel() {
    Throwable known = cause();
    cancel(known == null ? new Cancelled() : known);
  }

  /** Cancels this context, unless it is already. All its descendants are cancelled on return. */
  public void cancel(Throwable cause) {
    Objects.requireNonNull(cause, "the cause is null");
    if (this != BACKGROUND) {
      onCancelled(cause);
      cancelDependents(null);
    }
  }

  /**
   * As {@link #cancel()}, and then waits for the {@link #onCancel} actions that this call started,
   * here and on descendants. Returns false if one is still running after {@code timeout}.
   */
  public boolean cancelAndWait(Duration timeout) throws InterruptedException {
    long due = Clock.after(Wait.nanos(timeout));
    var actions = new ArrayList<Thread>();
    if (this != BACKGROUND) {
      onCancelled(new Cancelled());
      cancelDependents(actions);
    }
    for (Thread action : actions) {
      if (!action.join(Duration.ofNanos(due - Clock.now()))) {
        return false;
      }
    }
    return true;
  }

  /** As {@link #cancel()}. */
  @Override
  public void close() {
    cancel();
  }

  /** Whether this context is cancelled, which is exactly when {@link #done} is ready. */
  public boolean isCancelled() {
    return Channel.isReady(signal.epoch(false));
  }

  /** Why this context was cancelled, or null if it is not. */
  public @Nullable Throwable cause() {
    return isCancelled() ? cause : null;
  }

  /**
   * Returns if this context is not cancelled.
   *
   * @throws CancellationException otherwise, with {@link #cause} as its cause
   */
  public void throwIfCancelled() {
    Throwable known = cause();
    if (known != null) {
      var cancelled = new CancellationException(known.getMessage());
      cancelled.initCause(known);
      throw cancelled;
    }
  }

  /** A {@link Select} case that is ready once this context is cancelled. */
  public Op done() {
    return this == BACKGROUND ? Op.timeout(Clock.NEVER) : new ReceiveOp<>(signal);
  }

  /**
   * Runs {@code action} in a new goroutine once this context is cancelled, which may be at once.
   * With no JVM flag it gets an ordinary virtual thread.
   */
  public Registration onCancel(Runnable action) {
    var registration = new Registration(this, Objects.requireNonNull(action, "the action is null"));
    registration.attach();
    return registration;
  }

  /**
   * Runs {@code body} on the calling thread, and interrupts it if this context is or becomes
   * cancelled. Whatever the body returns or throws passes through.
   *
   * <p>That interrupt never outlasts the call. One from elsewhere is kept, unless it comes after
   * the context's own and before the call ends, when the thread's one flag cannot tell them apart.
   */
  public <T extends @Nullable Object, X extends Exception> T call(Call<T, X> body) throws X {
    Objects.requireNonNull(body, "the body is null");
    return this == BACKGROUND ? body.call() : new Interrupter(this).call(body);
  }

  @Override
  public String toString() {
    return signal.toString();
  }

  @Override
  void onCancelled(Throwable reason) {
    signal.lock();
    try {
      if (cause == null) {
        cause = reason;
      }
    } finally {
      signal.locked = false;
    }
    signal.close();
    if (deadline != null && deadline.context == this) {
      deadline.cancel();
    }
  }

  /**
   * Walks down from this cancelled context, without recursion since trees can be deep.
   *
   * @param actions if not null, takes the thread of each action that this starts
   */
  private void cancelDependents(@Nullable List<Thread> actions) {
    Context current = this;
    while (true) {
      Dependent dependent = current.newestDependent();
      if (dependent == null) {
        current.detach();
        if (current == this) {
          return;
        }
        current = Objects.requireNonNull(current.parent);
      } else if (actions != null && dependent instanceof Registration registration) {
        Thread action = registration.start();
        registration.detach();
        if (action != null) {
          actions.add(action);
        }
      } else {
        dependent.onCancelled(Objects.requireNonNull(current.cause));
        if (dependent instanceof Context child) {
          current = child;
        } else {
          dependent.detach();
        }
      }
    }
  }

  private @Nullable Dependent newestDependent() {
    signal.lock();
    try {
      return dependents;
    } finally {
      signal.locked = false;
    }
  }

  /** Adds {@code dependent} and returns null, or returns the cause if it is too late. */
  @Nullable Throwable link(Dependent dependent) {
    signal.lock();
    try {
      if (isCancelled()) {
        return cause;
      }
      dependent.next = dependents;
      if (dependents != null) {
        dependents.previous = dependent;
      }
      dependents = dependent;
      return null;
    } finally {
      signal.locked = false;
    }
  }

  void unlink(Dependent dependent) {
    signal.lock();
    try {
      if (dependent.previous != null) {
        dependent.previous.next = dependent.next;
      } else if (dependents == dependent) {
        dependents = dependent.next;
      }
      if (dependent.next != null) {
        dependent.next.previous = dependent.previous;
      }
      dependent.next = null;
      dependent.previous = null;
    } finally {
      signal.locked = false;
    }
  }

  private final class Signal extends Channel {
    Signal() {
      super(0);
    }

    @Override
    boolean isTimed() {
      return deadline != null;
    }

    @Override
    String role() {
      return "Context";
    }
  }

  /** The timer of the context that set a deadline. Descendants share it unless theirs is sooner. */
  private static final class Deadline extends PersistentTimer implements Runnable {
    static {
      // A carrier must not load classes, so the thread that sets the first deadline does.
      var unused = new Expired();
      Callbacks.preload();
    }

    final Context context;
    final long due;

    /**
     * The deadline by the wall clock. The first thread to ask writes it, since few ask; threads
     * that race to do so differ by nanoseconds.
     */
    private volatile @Nullable Instant instant;

    Deadline(Context context, long due, @Nullable Instant instant) {
      this.context = context;
      this.due = due;
      this.instant = instant;
    }

    Instant instant() {
      Instant known = instant;
      if (known == null) {
        known = Instant.now().plusNanos(due - Clock.now());
        instant = known;
      }
      return known;
    }

    @Override
    void expire() {
      context.onCancelled(new Expired());
      if (context.newestDependent() == null) {
        context.detach();
      } else {
        // A timer's thread must not walk a large tree, nor interrupt the program's threads.
        Callbacks.start(this);
      }
    }

    @Override
    public void run() {
      context.cancelDependents(null);
    }
  }

  /** The default cause. A stack trace would cost more than all the rest of a context's life. */
  private static final class Cancelled extends CancellationException {
    private static final long serialVersionUID = 1;

    Cancelled() {
      super("the context was cancelled");
    }

    @Override
    @SuppressWarnings("UnsynchronizedOverridesSynchronized") // It touches no state.
    public Throwable fillInStackTrace() {
      return this;
    }
  }

  /** The cause at a deadline. It has no stack trace, which would show only the timer's thread. */
  private static final class Expired extends TimeoutException {
    private static final long serialVersionUID = 1;

    Expired() {
      super("the context's deadline passed");
    }

    @Override
    @SuppressWarnings("UnsynchronizedOverridesSynchronized") // It touches no state.
    public Throwable fillInStackTrace() {
      return this;
    }
  }
}
