package dev.heddle.internal.sched.observe;

import org.jspecify.annotations.Nullable;

/**
 * Receives what the workers of every scheduler do, while {@link Events} holds it. Its methods are
 * called by workers, sysmon and mounted goroutines, and must not block, throw or load a class.
 */
public interface EventSink {
  /** Something that happens in an instant. */
  enum Mark {
    /** The worker took goroutines from another. */
    STEAL,
    /** Its goroutine was preempted. */
    PREEMPTION,
    /** Its processor was taken from its goroutine, or given up by it. */
    HAND_OFF,
    /** It found sockets ready. */
    POLL
  }

  /**
   * The worker's task has changed, or its processor has in the middle of a task. A processor is
   * passed on only after this call.
   */
  void switched(Carrier worker);

  /**
   * The calling thread, which may be any, is making {@code task} runnable. What this returns goes
   * through the queues with the task, and unless it is null, comes back in {@link #caused}.
   */
  @Nullable Object causeOf(Runnable task);

  /** The worker is about to switch to the task for which {@link #causeOf} gave {@code cause}. */
  void caused(Carrier worker, Object cause);

  /** Notes {@code mark} on the processor that {@code worker} holds, or has only just lost. */
  void marked(Carrier worker, Mark mark);
}
