package dev.heddle;

import org.jspecify.annotations.Nullable;

/** What a {@link Context} cancels along with itself: a child, an action or a running call. */
abstract class Dependent {
  /** The context that cancels this. It is null in place of the background one, which never does. */
  final @Nullable Context parent;

  // The parent's list of dependents, guarded by the parent's lock.
  @Nullable Dependent next;
  @Nullable Dependent previous;

  Dependent(@Nullable Context parent) {
    this.parent = parent == null || parent == Context.background() ? null : parent;
  }

  /**
   * Cancels this and none of its own dependents. No lock is held. Several threads may call it, and
   * more than once.
   */
  abstract void onCancelled(Throwable cause);

  /** Joins the parent, or is cancelled at once if the parent is. */
  final void attach() {
    Throwable cause = parent == null ? null : parent.link(this);
    if (cause != null) {
      onCancelled(cause);
    }
  }

  /** Leaves the parent, if it has not yet. */
  final void detach() {
    if (parent != null) {
      parent.unlink(this);
    }
  }
}
