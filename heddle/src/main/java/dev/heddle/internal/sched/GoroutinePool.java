package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.SpinLock;
import dev.heddle.internal.timer.Clock;
import dev.heddle.internal.timer.Timer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks on at most so many goroutines, and keeps finished ones on per-processor free lists
 * (Go's gfree). {@link #execute} is safe on a carrier.
 *
 * <p>A member is <i>working</i>, <i>free</i> (on one list) or <i>gone</i>. Whoever takes it off a
 * list gives it exactly one assignment. A task that finds no member joins the backlog and then
 * looks again; a member joins a list or goes, and then looks at the backlog; so no task is
 * stranded. The pool has <i>terminated</i> once it is shut down with no member and no backlog.
 */
public final class GoroutinePool extends AbstractExecutorService {
  /** Members that stay free through a whole period go. */
  private static final long SWEEP_NANOS = 2_000_000_000L;

  /** Assignments that are not tasks. */
  private enum Signal implements Runnable {
    LOOK_AGAIN,
    GO;

    @Override
    public void run() {}
  }

  private final ThreadFactory factory;
  private final int maxGoroutines;
  private final FreeList[] freeLists;
  private final ConcurrentLinkedQueue<Runnable> backlog = new ConcurrentLinkedQueue<>();
  private final CountDownLatch termination = new CountDownLatch(1);
  private final Sweeper sweeper = new Sweeper();
  private final SpinLock roster = new SpinLock();

  // Written under the roster's lock.
  private @Nullable Member newest;
  private volatile int memberCount;
  private boolean terminated;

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
    this.freeLists = new FreeList[core.idle.procs()];
    for (int index = 0; index < freeLists.length; index++) {
      freeLists[index] = new FreeList();
    }
  }

  @Override
  public void execute(Runnable task) {
    Objects.requireNonNull(task, "task");
    if (!shutdown) {
      if (assign(task)) {
        return;
      }
      backlog.add(task);
      if (!shutdown || !backlog.remove(task)) {
        assign(Signal.LOOK_AGAIN);
        return;
      }
      terminateIfDone();
    }
    throw new RejectedExecutionException("the pool is shut down");
  }

  private int ownList() {
    return Math.max(Worker.processorIndex(), 0) % freeLists.length;
  }

  private boolean assign(Runnable task) {
    int own = ownList();
    for (int visited = 0; visited < freeLists.length; visited++) {
      int index = own + visited;
      if (freeLists[index < freeLists.length ? index : index - freeLists.length].assign(task)) {
        return true;
      }
    }
    return memberCount < maxGoroutines && enrol(new Member(task));
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // The lock is held.
  private boolean enrol(Member member) {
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
    boolean started = false;
    try {
      member.thread.start();
      started = true;
    } finally {
      if (!started) {
        strikeOff(member);
      }
    }
    return true;
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // The lock is held.
  private void strikeOff(Member member) {
    roster.lock();
    try {
      if (member.older != null) {
        member.older.newer = member.newer;
      }
      if (member.newer != null) {
        member.newer.older = member.older;
      } else {
        newest = member.older;
      }
      memberCount--;
    } finally {
      roster.locked = false;
    }
    terminateIfDone();
  }

  private void terminateIfDone() {
    if (!shutdown || !backlog.isEmpty()) {
      return;
    }
    roster.lock();
    try {
      if (memberCount > 0) {
        return;
      }
      terminated = true;
    } finally {
      roster.locked = false;
    }
    sweeper.cancel();
    termination.countDown();
  }

  @Override
  public void shutdown() {
    shutdown = true;
    for (FreeList list : freeLists) {
      while (list.assign(Signal.LOOK_AGAIN)) {
        // Each member sees the shutdown and goes.
      }
    }
    terminateIfDone();
  }

  @Override
  public List<Runnable> shutdownNow() {
    shutdown = true;
    stopped = true;
    var unstarted = new ArrayList<Runnable>();
    for (Runnable task; (task = backlog.poll()) != null; ) {
      unstarted.add(task);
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
      for (Member member = newest; member != null; member = member.older) {
        threads[index++] = member.thread;
      }
      return threads;
    } finally {
      roster.locked = false;
    }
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

  /** One pooled goroutine. */
  private final class Member implements Runnable {
    final Thread thread = factory.newThread(this);

    /** Set by whoever takes this member off a list; cleared by the member. */
    volatile @Nullable Runnable assignment;

    /** Guarded by the free list's lock. */
    @Nullable Member nextFree;

    // Guarded by the roster's lock.
    @Nullable Member older;
    @Nullable Member newer;

    Member(Runnable first) {
      assignment = first;
    }

    @Override
    public void run() {
      try {
        while (performAssignment()) {
          while (performOneOfBacklog()) {
            // Each call has its own frame, so a free member keeps no task alive.
          }
          if (shutdown) {
            break;
          }
          becomeFree();
        }
      } finally {
        strikeOff(this);
        if (!backlog.isEmpty()) {
          assign(Signal.LOOK_AGAIN);
        }
      }
    }

    private void becomeFree() {
      FreeList list = freeLists[ownList()];
      list.push(this);
      if (shutdown || !backlog.isEmpty()) {
        list.assign(Signal.LOOK_AGAIN);
      }
      sweeper.arm();
      while (assignment == null) {
        LockSupport.park(GoroutinePool.this);
        Thread.interrupted();
      }
    }

    private boolean performAssignment() {
      Runnable task = assignment;
      assignment = null;
      if (task != null && !(task instanceof Signal)) {
        perform(task);
      }
      return task != Signal.GO;
    }

    private boolean performOneOfBacklog() {
      Runnable task = backlog.poll();
      if (task != null) {
        perform(task);
      }
      return task != null;
    }

    private void perform(Runnable task) {
      Thread.interrupted();
      if (stopped) {
        thread.interrupt();
      }
      try {
        task.run();
      } catch (Throwable failure) {
        report(failure);
      }
      JdkThreads.clearThreadLocals();
      if (!thread.getName().isEmpty()) {
        thread.setName("");
      }
      if (thread.getContextClassLoader() != ClassLoader.getSystemClassLoader()) {
        thread.setContextClassLoader(ClassLoader.getSystemClassLoader());
      }
      thread.setUncaughtExceptionHandler(null);
    }

    private void report(Throwable failure) {
      try {
        thread.getUncaughtExceptionHandler().uncaughtException(thread, failure);
      } catch (Throwable ignored) {
        // As for any thread, what the handler throws is dropped.
      }
    }
  }

  /** A stack of free members, so that the warmest is reused and the coldest can go. */
  private static final class FreeList extends SpinLock {
    /** Written under the lock, read by anyone. */
    volatile @Nullable Member top;

    // Guarded by the lock.
    private int size;
    private int leastSinceSweep;

    void push(Member member) {
      lock();
      member.nextFree = top;
      top = member;
      size++;
      locked = false;
    }

    /** Gives the top member an assignment, if there is one. */
    boolean assign(Runnable task) {
      if (top == null) {
        return false;
      }
      lock();
      Member member = top;
      if (member != null) {
        top = member.nextFree;
        member.nextFree = null;
        member.assignment = task;
        leastSinceSweep = --size < leastSinceSweep ? size : leastSinceSweep;
      }
      locked = false;
      if (member != null) {
        LockSupport.unpark(member.thread);
      }
      return member != null;
    }

    /** Dismisses as many members as were never needed since the last sweep. */
    void sweep() {
      lock();
      int unneeded = leastSinceSweep;
      locked = false;
      while (unneeded-- > 0 && assign(Signal.GO)) {
        // Counted in the condition.
      }
      lock();
      leastSinceSweep = size;
      locked = false;
    }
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
      for (FreeList list : freeLists) {
        list.sweep();
      }
      armed.set(false);
      for (FreeList list : freeLists) {
        if (list.top != null) {
          arm();
        }
      }
    }
  }
}
