package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.SpinLock;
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
 * Runs tasks on at most so many reused goroutines. {@link #execute} is safe on a carrier.
 *
 * <p>A task joins the {@link PoolLane} of the submitter's processor. Invariant: while a lane has
 * tasks, a member is summoned to it, or else every member is working at the limit. A member renews
 * the summons before it runs a task, so one that blocks holds up no other, yet tasks that do not
 * block run one after another with no switch between them. At the limit, a member that finishes
 * looks at every lane, and a summons that found nobody looks again for a member.
 *
 * <p>The pool has <i>terminated</i> once it is shut down with no member and no task.
 */
public final class GoroutinePool extends AbstractExecutorService {
  /** Members that stay free through a whole period go. */
  private static final long SWEEP_NANOS = 2_000_000_000L;

  private final ThreadFactory factory;
  private final int maxGoroutines;
  private final PoolLane[] lanes;
  private final CountDownLatch termination = new CountDownLatch(1);
  private final Sweeper sweeper = new Sweeper();
  private final SpinLock roster = new SpinLock();

  // Written under the roster's lock.
  private @Nullable PoolMember newest;
  private volatile int memberCount;
  private volatile boolean terminated;

  // Written by shutdown and shutdownNow.
  private volatile boolean shutdown;
  private volatile boolean stopped;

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
    this.lanes = new PoolLane[Math.min(core.idle.procs(), maxGoroutines)];
    for (int index = 0; index < lanes.length; index++) {
      lanes[index] = new PoolLane(index);
    }
  }

  @Override
  public void execute(Runnable task) {
    Objects.requireNonNull(task, "task");
    if (!shutdown) {
      PoolLane lane = ownLane();
      lane.tasks.add(task);
      if (!shutdown || !lane.tasks.remove(task)) {
        summonFor(task, lane);
        return;
      }
      terminateIfDone();
    }
    throw new RejectedExecutionException("the pool is shut down");
  }

  /** Throws only if the task will not run, since the caller may then submit it again. */
  private void summonFor(Runnable task, PoolLane lane) {
    try {
      summonIfNeeded(lane);
    } catch (VirtualMachineError outOfStackOrMemory) {
      if (lane.tasks.remove(task)) {
        throw outOfStackOrMemory;
      }
    }
  }

  private PoolLane ownLane() {
    return lanes[Math.max(Worker.processorIndex(), 0) % lanes.length];
  }

  void summonIfNeeded(PoolLane lane) {
    while (!lane.summoned.get()
        && !lane.tasks.isEmpty()
        && hasSpareMember()
        && lane.summoned.compareAndSet(false, true)) {
      boolean sent = false;
      try {
        sent = sendFreeMember(lane) || enrol(new PoolMember(this, factory, lane));
      } finally {
        if (!sent) {
          lane.summoned.set(false);
        }
      }
      if (sent) {
        return;
      }
    }
  }

  void summonWhereNeeded() {
    for (PoolLane lane : lanes) {
      summonIfNeeded(lane);
    }
  }

  private boolean hasSpareMember() {
    if (memberCount < maxGoroutines) {
      return !terminated;
    }
    for (PoolLane lane : lanes) {
      if (lane.hasFreeMember()) {
        return true;
      }
    }
    return false;
  }

  private boolean sendFreeMember(PoolLane destination) {
    int own = ownLane().index;
    for (int visited = 0; visited < lanes.length; visited++) {
      PoolMember member = lanes[(own + visited) % lanes.length].pop();
      if (member != null) {
        member.send(destination);
        return true;
      }
    }
    return false;
  }

  /** The lane that a member serves after a turn at {@code last}, or null if it is free to rest. */
  @Nullable PoolLane nextLane(PoolLane last) {
    for (int step = memberCount < maxGoroutines ? lanes.length : 1; step <= lanes.length; step++) {
      PoolLane lane = lanes[(last.index + step) % lanes.length];
      if (!lane.tasks.isEmpty()) {
        return lane;
      }
    }
    return null;
  }

  void free(PoolMember member) {
    PoolLane lane = ownLane();
    lane.push(member);
    if (memberCount == maxGoroutines) {
      summonWhereNeeded();
    }
    if (shutdown) {
      lane.dismiss(Integer.MAX_VALUE);
    } else {
      sweeper.arm();
    }
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // The lock is held.
  private boolean enrol(PoolMember member) {
    roster.lock();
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
      roster.locked = false;
    }
    try {
      member.thread.start();
    } catch (VirtualMachineError outOfStackOrMemory) {
      strikeOff(member);
      throw outOfStackOrMemory;
    }
    return true;
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // The lock is held.
  void strikeOff(PoolMember member) {
    roster.lock();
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
    roster.locked = false;
    terminateIfDone();
  }

  private void terminateIfDone() {
    if (!shutdown) {
      return;
    }
    for (PoolLane lane : lanes) {
      if (!lane.tasks.isEmpty()) {
        return;
      }
    }
    roster.lock();
    terminated = memberCount == 0;
    roster.locked = false;
    if (terminated) {
      sweeper.cancel();
      termination.countDown();
    }
  }

  @Override
  public void shutdown() {
    shutdown = true;
    for (PoolLane lane : lanes) {
      lane.dismiss(Integer.MAX_VALUE);
    }
    terminateIfDone();
  }

  @Override
  public List<Runnable> shutdownNow() {
    shutdown = true;
    stopped = true;
    var unstarted = new ArrayList<Runnable>();
    for (PoolLane lane : lanes) {
      for (Runnable task = lane.tasks.poll(); task != null; task = lane.tasks.poll()) {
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
    roster.lock();
    try {
      var threads = new Thread[memberCount];
      int index = 0;
      for (PoolMember member = newest; member != null; member = member.older) {
        threads[index++] = member.thread;
      }
      return threads;
    } finally {
      roster.locked = false;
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

  /** Runs while any member is free, so that a free member needs no timer of its own. */
  private final class Sweeper extends Timer {
    private final AtomicBoolean armed = new AtomicBoolean();

    void arm() {
      if (!armed.get() && !armed.getAndSet(true)) {
        Timers.start(this, Clock.after(SWEEP_NANOS));
      }
    }

    @Override
    protected void fire() {
      for (PoolLane lane : lanes) {
        lane.sweep();
      }
      armed.set(false);
      for (PoolLane lane : lanes) {
        if (lane.hasFreeMember()) {
          arm();
        }
      }
    }
  }
}
