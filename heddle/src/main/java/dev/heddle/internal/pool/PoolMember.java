package dev.heddle.internal.pool;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.timer.Clock;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One goroutine of a {@link GoroutinePool}. It is <i>assigned</i> to a shard, <i>working</i>,
 * <i>free</i> on one shard's stack, or <i>gone</i>. Whoever pops it either assigns or retires it.
 */
final class PoolMember implements Runnable {
  final Thread thread;
  private final GoroutinePool pool;

  // Set by whoever pops this member. The member clears the destination as it arrives.
  private volatile @Nullable PoolShard destination;
  private volatile boolean retired;

  /** The member below this one on a stack of free ones. Guarded by that shard's lock. */
  @Nullable PoolMember nextFree;

  // Guarded by the lock on the pool's members.
  @Nullable PoolMember older;
  @Nullable PoolMember newer;

  PoolMember(GoroutinePool pool, ThreadFactory factory, PoolShard first) {
    this.pool = pool;
    this.destination = first;
    this.thread = factory.newThread(this);
  }

  void assignTo(PoolShard shard) {
    destination = shard;
    LockSupport.unpark(thread);
  }

  void retire() {
    retired = true;
    LockSupport.unpark(thread);
  }

  @Override
  public void run() {
    try {
      while (!retired) {
        PoolShard shard = destination;
        if (shard == null) {
          LockSupport.park(pool);
          Thread.interrupted();
        } else {
          destination = null;
          shard.assigned.set(false);
          work(shard);
          pool.free(this);
        }
      }
    } finally {
      pool.removeMember(this);
      pool.assignWhereNeeded();
    }
  }

  private void work(PoolShard first) {
    for (PoolShard shard = first; shard != null; shard = pool.nextShard(shard)) {
      long turnEndsAt = 0;
      while (runOneTask(shard) && !shard.tasks.isEmpty()) {
        long now = Clock.now();
        if (turnEndsAt == 0) {
          turnEndsAt = now + Tuning.POOL_TURN;
        } else if (now >= turnEndsAt) {
          Thread.yield();
          break;
        }
      }
    }
  }

  private boolean runOneTask(PoolShard shard) {
    Runnable task = shard.tasks.poll();
    if (task == null) {
      return false;
    }
    Thread.interrupted();
    if (pool.isStopped()) {
      thread.interrupt();
    }
    try {
      pool.assignIfNeeded(shard); // The tasks behind this one must not wait if it blocks.
    } catch (OutOfMemoryError full) {
      // The shard's other tasks wait for this member.
    }
    try {
      task.run();
    } catch (Throwable failure) {
      report(failure);
    }
    resetThread();
    return true;
  }

  private void report(Throwable failure) {
    try {
      thread.getUncaughtExceptionHandler().uncaughtException(thread, failure);
    } catch (Throwable ignored) {
      // As for any thread, what the handler throws is dropped.
    }
  }

  private void resetThread() {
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
