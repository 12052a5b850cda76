package dev.heddle;

import dev.heddle.internal.jdk.Handles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** An action that waits for a context's end: see {@link Context#onCancel}. */
public final class Registration extends Dependent implements AutoCloseable {
  private static final VarHandle ACTION =
      Handles.field(MethodHandles.lookup(), "action", Runnable.class);

  /** The action, until the one thread that starts or withdraws it swaps it for null. */
  @SuppressWarnings("UnusedVariable") // Read through ACTION.
  private volatile @Nullable Runnable action;

  Registration(Context context, Runnable action) {
    super(context);
    this.action = action;
  }

  /**
   * Withdraws the action, and returns true if that kept it from running. It does not wait for an
   * action that has started.
   */
  public boolean withdraw() {
    boolean prevented = take() != null;
    detach();
    return prevented;
  }

  /** As {@link #withdraw}. */
  @Override
  public void close() {
    withdraw();
  }

  @Override
  void onCancelled(Throwable cause) {
    start();
  }

  /** Starts the action and returns its thread, or null if it was started or withdrawn before. */
  @Nullable Thread start() {
    Runnable taken = take();
    return taken == null ? null : Callbacks.start(taken);
  }

  private @Nullable Runnable take() {
    return (Runnable) ACTION.getAndSet(this, (Runnable) null);
  }
}
