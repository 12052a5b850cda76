package dev.heddle.internal.sched.observe;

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

  /** Notes {@code mark} on the processor that {@code worker} holds, or has only just lost. */
  void marked(Carrier worker, Mark mark);
}
