package dev.heddle.internal.sched.observe;

import org.jspecify.annotations.Nullable;

/** Why parts of the agent could not start. A part that has not failed has null. */
public final class AgentFailures {
  /** Written by the thread that starts the agent. */
  public static volatile @Nullable String scheduler;

  /** Written by the thread that starts the agent. */
  public static volatile @Nullable String sockets;

  /** Written by the preemptor, before it says that it has prepared. */
  public static volatile @Nullable String pauses;

  private AgentFailures() {}
}
