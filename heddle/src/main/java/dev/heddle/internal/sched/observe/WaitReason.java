package dev.heddle.internal.sched.observe;

import java.util.List;

/**
 * The park blocker of a thread that waits on channels. Any thread may ask, and the answers describe
 * a recent moment: the wait may be ending meanwhile.
 */
public interface WaitReason {
  /** What a thread waits in. */
  enum Kind {
    CHANNEL_RECEIVE,
    CHANNEL_SEND,
    SELECT,
    WAIT_GROUP,
    TIMER
  }

  /** What the thread waits in. */
  Kind kind();

  /** Whether a timeout, a running timer or a context's deadline will end the wait unaided. */
  boolean isTimed();

  /**
   * What is awaited, to be compared by identity and described by {@code toString}: one object for
   * each channel, context, timer or wait group. Empty for a select that has none.
   */
  List<Object> awaited();
}
