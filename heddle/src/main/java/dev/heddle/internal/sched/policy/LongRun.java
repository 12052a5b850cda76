package dev.heddle.internal.sched.policy;

import org.jspecify.annotations.Nullable;

/**
 * What the policy knows of one <i>run</i>: a goroutine's stay on a worker, from being mounted until
 * it parks, yields or ends. Its {@link RunTable}'s owner writes every field, under one lock.
 */
public class LongRun {
  /** What a run is doing. */
  public enum State {
    /** In probation or at least unnoticed, and not in the table. */
    SHORT,
    /** Past probation, with a processor. */
    RUNNING,
    /** Computing without a processor. */
    DETACHED,
    /** The same, and the last attempt to pause it failed. */
    UNSTOPPABLE,
    /** Computing in native code, where it delays no collection. */
    NATIVE,
    /** Without a processor, and blocked in native code or in a pinned park. */
    BLOCKED,
    /** The same, but for a core or a lock of the JVM's. A crowd of these all go on at once. */
    CONTENDING,
    /** In a blocking call for which it gave up its processor itself. */
    ANNOUNCED,
    /** Stopped at a check. It resumes with a processor. */
    PARKED,
    /** Stopped by the JVM. It resumes without one. */
    PAUSED;

    /** Whether it waits to be resumed. */
    public boolean isStopped() {
      return this == PARKED || this == PAUSED;
    }

    /** Whether it computes without a processor. */
    public boolean isDetached() {
      return this == DETACHED || this == UNSTOPPABLE || this == NATIVE;
    }

    /** Whether the run computes, with a processor or without. */
    public boolean computes() {
      return this == RUNNING || isDetached();
    }

    /** Whether the run computes, or would if it were not stopped. */
    boolean isActive() {
      return computes() || isStopped();
    }
  }

  /** Anyone may read it. */
  public volatile State state = State.SHORT;

  // Whether the run is its goroutine's first, and had been set aside. Written by its worker.
  public boolean isFirst;
  public boolean isFromBacklog;

  /** If it had been set aside, whether that was as one of a burst. Written by its worker. */
  public boolean isFromBurst;

  /**
   * Stands for what its goroutine had waited on. It is -1 if that has no name, as with a socket,
   * and 0 if it was not read. Written by its worker.
   */
  public int source;

  /** Whether it has made another goroutine runnable. Written by its worker. */
  public boolean hasWokenAnother;

  /** The time that it spent on a core as a long run, once it has ended. */
  public long cpuTime;

  boolean isCountedAsHog;

  /** The sifting whose burst it came from, if any. */
  @Nullable Sifting burst;

  /** Whether it went ahead of the other young runs, as that burst's share. */
  boolean isShare;

  /** Whether it has computed without a processor while nothing could be paused. */
  boolean ranUnchecked;

  /** Its position in the table. */
  int index;

  // For RunOrder.
  long arrivedAt;
  long chargedAt;
  long used;
  long youth = Tuning.YOUTH;
  long turnLeft;
  long priorityLeft;
  boolean hasHeadStart;
  boolean spins;
  @Nullable LongRun earlier;
  @Nullable LongRun later;

  final MemoryBound.Claim heap = new MemoryBound.Claim();
  final MemoryBound.Claim direct = new MemoryBound.Claim();

  boolean isHeavy() {
    return heap.isHeavy || direct.isHeavy;
  }

  /** Whether it has run for less than its youth. */
  public final boolean isYoung() {
    return used < youth;
  }
}
