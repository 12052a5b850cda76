package dev.heddle.internal.sched.observe;

import org.jspecify.annotations.Nullable;

/**
 * One run of a goroutine that kept a processor while others waited.
 *
 * @param heldNanos how long it is known to have run by then
 * @param place where a preempted goroutine parked; the others are still running, to be sampled
 */
public record Offence(
    Kind kind,
    Carrier worker,
    long progress,
    Runnable task,
    long heldNanos,
    @Nullable Throwable place) {
  /** What was done about it. */
  public enum Kind {
    /** It parked at a check. */
    PREEMPTED,
    /** It lost its processor while computing. */
    COMPUTING,
    /** It lost its processor while its OS thread was blocked. */
    BLOCKED
  }

  /** Whether the same run is still going on. */
  public boolean continues() {
    return worker.progress() == progress;
  }
}
