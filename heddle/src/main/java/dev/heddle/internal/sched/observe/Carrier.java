package dev.heddle.internal.sched.observe;

import dev.heddle.internal.os.RuntimeThread;
import org.jspecify.annotations.Nullable;

/** A worker, as the diagnostics see it. Every answer may be stale at once. */
public abstract class Carrier extends RuntimeThread {
  /** What the {@link EventSink} keeps for this worker. Written by the sink. */
  public volatile @Nullable Object sinkState;

  /** An unstarted thread. */
  protected Carrier(String name) {
    super(name, null);
  }

  /** The index of its processor, or -1. */
  public abstract int heldIndex();

  /** What the JDK submitted for the goroutine that is mounted on it. */
  public abstract @Nullable Runnable task();

  /** A number that changes when the run of that goroutine ends. */
  public abstract long progress();

  /** Whether that goroutine is stopped until its turn comes. */
  public abstract boolean isPreempted();

  /** The name of its scheduler. */
  public abstract String schedulerName();

  /** How many processors its scheduler has. */
  public abstract int schedulerProcs();
}
