package dev.heddle.internal.pool;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.SpinLock;
import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.sched.Preload;
import dev.heddle.internal.sched.SchedulerCore;
import dev.heddle.internal.sched.Timers;
import dev.heddle.internal.sched.Worker;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.timer.Clock;
import dev.heddle.internal.timer.Timer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks on a limited number of reused goroutines, its <i>members</i>. {@link #execute} is safe
 * on a carrier.
 *
 * <p>A task joins the {@link PoolShard} of the submitter's processor. Invariant: while a shard has
 * tasks, a member is assigned to it, or else every member is working at the limit. Before a member
 * runs a task it has another member assigned for the tasks behind it. So a task that blocks holds
 * up no other, yet tasks that do not block run one after another with no switch between them. At
 * the limit, a member that finishes looks at every shard, and a thread that found no member to
 * assign looks again after giving up, so one of the two sees the other.
 *
 * <p>The pool has <i>terminated</i> once it is shut down with no member and no task.
 */
public final class GoroutinePool extends AbstractExecutorService {
  private final ThreadFactory factory;
  private final int maxGoroutines;
  private final PoolShard[] shards;
  private final CountDownLatch termination = new CountDownLatch(1);
  private final Sweeper sweeper = new Sweeper();
  private final SpinLock membersLock = new SpinLock();

  // Written under membersLock.
  private @Nullable PoolMember newest;
  private volatile int memberCount;
  private volatile boolean terminated;

  // Written by shutdown and shutdownNow.
  private volatile boolean shutdown;
  private volatile boolean stopped;

  static {
    Preload.initialise(PoolMember.class);
  }

  /** Makes a pool with no goroutine yet. */
  public GoroutinePool(SchedulerCore core, int maxGoroutines) {
    if (maxGoroutines < 1) {
      throw new IllegalArgumentException("maxGoroutines must be at least 1, not " + maxGoroutines);
    }
    this.maxGoroutines = maxGoroutines;
    this.factory =
        JdkThreads.virtualBuilder(core.asForkJoinPool())
            .inheritInheritableThreadLocals(false)
            .factory();
    // A pool of one runs its tasks in the order in which they came.
    this.shards = new PoolShard[Math.min(core.procs(), maxGoroutines)];
    for (int index = 0; index < shards.length; index++) {
      shards[index] = new PoolShard(index);
    }
  }

  @Override
  public void execute(Runnable task) {
    Objects.requireNonNull(task, "task");
    if (!shutdown) {
      PoolShard shard = ownShard();
      shard.tasks.add(task);
      if (!shutdown || !shard.tasks.remove(task)) {
        assignOrWithdraw(task, shard);
        return;
      }
      terminateIfDone();
    }
    throw new RejectedExecutionException("the pool is shut down");
  }

  /** Finds a member for a queued task. It throws only once it has taken the task out again. */
  private void assignOrWithdraw(Runnable task, PoolShard shard) {
    try {
      assignIfNeeded(shard);
    } catch (VirtualMachineError outOfStackOrMemory) {
      if (shard.tasks.remove(task)) {
        throw outOfStackOrMemory;
      }
    }
  }

  private PoolShard ownShard() {
    return shards[Math.max(Worker.processorIndex(), 0) % shards.length];
  }

  void assignIfNeeded(PoolShard shard) {
    while (!shard.assigned.get()
        && !shard.tasks.isEmpty()
        && hasSpareMember()
        && shard.assigned.compareAndSet(false, true)) {
      boolean found = false;
      try {
        found = assignFreeMember(shard) || startMember(new PoolMember(this, factory, shard));
      } finally {
        if (!found) {
          shard.assigned.set(false);
        }
      }
      if (found) {
        return;
      }
    }
  }

  /**
   * Finds a member for each shard that needs one. It waits out a full heap, as nobody else will
   * try.
   */
  void assignWhereNeeded() {
    for (int index = 0; index < shards.length; ) {
      try {
        assignIfNeeded(shards[index]);
        index++;
      } catch (OutOfMemoryError full) {
        Warnings.survive(full);
      }
    }
  }

  private boolean hasSpareMember() {
    if (memberCount < maxGoroutines) {
      return !terminated;
    }
    for (PoolShard shard : shards) {
      if (shard.hasFreeMember()) {
        return true;
      }
    }
    return false;
  }

  private boolean assignFreeMember(PoolShard destination) {
    int own = ownShard().index;
    for (int visited = 0; visited < shards.length; visited++) {
      PoolMember member = shards[(own + visited) % shards.length].pop();
      if (member != null) {
        member.assignTo(destination);
        return true;
      }
    }
    return false;
  }

  /** The shard that a member serves after a turn at {@code last}, or null if it is free to rest. */
  @Nullable PoolShard nextShard(PoolShard last) {
    for (int step = memberCount < maxGoroutines ? shards.length : 1;
        step <= shards.length;
        step++) {
      PoolShard shard = shards[(last.index + step) % shards.length];
      if (!shard.tasks.isEmpty()) {
        return shard;
      }
    }
    return null;
  }

  /** Puts a member that has run out of tasks on a stack of free ones. */
  void free(PoolMember member) {
    PoolShard shard = ownShard();
    shard.push(member);
    if (memberCount == maxGoroutines) {
      assignWhereNeeded();
    }
    if (shutdown) {
      shard.retire(Integer.MAX_VALUE);
    } else {
      sweeper.arm();
    }
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // The lock is held.
  private boolean startMember(PoolMember member) {
    membersLock.lock();
    try {
      if (memberCount == maxGoroutines || terminated) {
        return false;
      }
      member.older = newest;
      if (newest != null) {
        newest.newer = member;
      }
      newest = member;
      memberCount++;
    } finally {
      membersLock.locked = false;
    }
    try {
      member.thread.start();
    } catch (VirtualMachineError outOfStackOrMemory) {
      removeMember(member);
      throw outOfStackOrMemory;
    }
    return true;
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // The lock is held.
  void removeMember(PoolMember member) {
    membersLock.lock();
    if (member.older != null) {
      member.older.newer = member.newer;
    }
    if (member.newer != null) {
      member.newer.older = member.older;
    } else {
      newest = member.older;
    }
    member.older = null;
    member.newer = null;
    memberCount--;
    membersLock.locked = false;
    terminateIfDone();
  }

  private void terminateIfDone() {
    if (!shutdown) {
      return;
    }
    for (PoolShard shard : shards) {
      if (!shard.tasks.isEmpty()) {
        return;
      }
    }
    membersLock.lock();
    terminated = memberCount == 0;
    membersLock.locked = false;
    if (terminated) {
      sweeper.cancel();
      termination.countDown();
    }
  }

  @Override
  public void shutdown() {
    shutdown = true;
    for (PoolShard shard : shards) {
      shard.retire(Integer.MAX_VALUE);
    }
    terminateIfDone();
  }

  @Override
  public List<Runnable> shutdownNow() {
    shutdown = true;
    stopped = true;
    var unstarted = new ArrayList<Runnable>();
    for (PoolShard shard : shards) {
      for (Runnable task = shard.tasks.poll(); task != null; task = shard.tasks.poll()) {
        unstarted.add(task);
      }
    }
    for (Thread thread : memberThreads()) {
      thread.interrupt();
    }
    shutdown();
    return unstarted;
  }

  private Thread[] memberThreads() {
    membersLock.lock();
    try {
      var threads = new Thread[memberCount];
      int index = 0;
      for (PoolMember member = newest; member != null; member = member.older) {
        threads[index++] = member.thread;
      }
      return threads;
    } finally {
      membersLock.locked = false;
    }
  }

  boolean isStopped() {
    return stopped;
  }

  @Override
  public boolean isShutdown() {
    return shutdown;
  }

  @Override
  public boolean isTerminated() {
    return termination.getCount() == 0;
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    return termination.await(timeout, unit);
  }

  /** Ends the members that go unused. It is pending while any is free, so they need no timers. */
  private final class Sweeper extends Timer {
    /** Whether the timer is started. Set by whoever starts it, and cleared as it fires. */
    private final AtomicBoolean armed = new AtomicBoolean();

    void arm() {
      if (!armed.get() && !armed.getAndSet(true)) {
        try {
          Timers.start(this, Clock.after(Tuning.POOL_SWEEP_PERIOD));
        } catch (OutOfMemoryError full) {
          armed.set(isPending()); // The next member to come free tries again.
        }
      }
    }

    @Override
    protected void fire() {
      for (PoolShard shard : shards) {
        shard.sweep();
      }
      armed.set(false);
      for (PoolShard shard : shards) {
        if (shard.hasFreeMember()) {
          arm();
        }
      }
    }
  }
}
