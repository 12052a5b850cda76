package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.timer.Clock;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One goroutine of a {@link GoroutinePool}. It is <i>summoned</i> to a lane, <i>working</i>,
 * <i>free</i> on one lane's stack, or <i>gone</i>. Whoever pops it either sends or dismisses it.
 */
final class PoolMember implements Runnable {
  /** How long it runs one lane's tasks before other goroutines and lanes get a turn. */
  private static final long TURN_NANOS = 200_000;

  final Thread thread;
  private final GoroutinePool pool;

  // Set by whoever pops this member; cleared by the member.
  private volatile @Nullable PoolLane destination;
  private volatile boolean dismissed;

  /** Guarded by the lock of the lane on which it is free. */
  @Nullable PoolMember nextFree;

  // Guarded by the pool's roster.
  @Nullable PoolMember older;
  @Nullable PoolMember newer;

  PoolMember(GoroutinePool pool, ThreadFactory factory, PoolLane first) {
    this.pool = pool;
    this.destination = first;
    this.thread = factory.newThread(this);
  }

  void send(PoolLane lane) {
    destination = lane;
    LockSupport.unpark(thread);
  }

  void dismiss() {
    dismissed = true;
    LockSupport.unpark(thread);
  }

  @Override
  public void run() {
    try {
      while (!dismissed) {
        PoolLane lane = destination;
        if (lane == null) {
          LockSupport.park(pool);
          Thread.interrupted();
        } else {
          destination = null;
          lane.summoned.set(false);
          work(lane);
          pool.free(this);
        }
      }
    } finally {
      pool.strikeOff(this);
      pool.summonWhereNeeded();
    }
  }

  private void work(PoolLane first) {
    for (PoolLane lane = first; lane != null; lane = pool.nextLane(lane)) {
      long turnEndsAt = 0;
      while (performOne(lane) && !lane.tasks.isEmpty()) {
        long now = Clock.now();
        if (turnEndsAt == 0) {
          turnEndsAt = now + TURN_NANOS;
        } else if (now >= turnEndsAt) {
          Thread.yield();
          break;
        }
      }
    }
  }

  private boolean performOne(PoolLane lane) {
    Runnable task = lane.tasks.poll();
    if (task == null) {
      return false;
    }
    Thread.interrupted();
    if (pool.isStopped()) {
      thread.interrupt();
    }
    try {
      pool.summonIfNeeded(lane); // This task may block.
    } catch (OutOfMemoryError full) {
      // The lane's other tasks wait for this member.
    }
    try {
      task.run();
    } catch (Throwable failure) {
      report(failure);
    }
    scrub();
    return true;
  }

  private void report(Throwable failure) {
    try {
      thread.getUncaughtExceptionHandler().uncaughtException(thread, failure);
    } catch (Throwable ignored) {
      // As for any thread, what the handler throws is dropped.
    }
  }

  private void scrub() {
    JdkThreads.clearThreadLocals();
    if (!thread.getName().isEmpty()) {
      thread.setName("");
    }
    if (thread.getContextClassLoader() != ClassLoader.getSystemClassLoader()) {
      thread.setContextClassLoader(ClassLoader.getSystemClassLoader());
    }
    thread.setUncaughtExceptionHandler(null);
  }
}
