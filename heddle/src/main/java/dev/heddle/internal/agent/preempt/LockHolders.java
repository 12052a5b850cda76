package dev.heddle.internal.agent.preempt;

import dev.heddle.internal.jdk.HeldLocks;
import dev.heddle.internal.jdk.Tasks;
import dev.heddle.internal.jdk.ThreadInspection;
import dev.heddle.internal.os.RuntimeThread;
import dev.heddle.internal.sched.LongRuns;
import dev.heddle.internal.sched.Preemption;
import dev.heddle.internal.sched.Run;
import dev.heddle.internal.sched.Worker;
import dev.heddle.internal.sched.policy.Tuning;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import java.util.concurrent.locks.LockSupport;

/**
 * Finds the long runs that other threads wait for, so that they go first: the owners of awaited
 * {@code java.util.concurrent} locks, those of any monitor while one is awaited, and whoever is
 * loading a class. Used by the preemptor alone.
 */
final class LockHolders {
  private final ThreadGroup root = RuntimeThread.rootGroup();
  private Thread[] platformThreads = new Thread[64];

  /** Links all that a scan needs, which a paused thread could otherwise hold up. */
  LockHolders() {
    synchronized (this) {
      var unused = HeldLocks.of(Thread.currentThread());
    }
    var unused = waiters();
    var unusedState = ThreadInspection.stateOf(Thread.currentThread());
  }

  void promote(LongRuns runs) {
    var holders = new HashSet<Long>();
    boolean monitorIsAwaited = false;
    for (Thread waiter : waiters()) {
      if (LockSupport.getBlocker(waiter) instanceof AbstractOwnableSynchronizer lock) {
        HeldLocks.addHolders(lock, holders);
      } else {
        monitorIsAwaited |= ThreadInspection.stateOf(waiter) == Thread.State.BLOCKED;
      }
    }
    int stacks = Tuning.STACKS_A_SCAN;
    for (Run run : runs.all()) {
      Thread goroutine = Tasks.threadOf(run.worker.task());
      Preemptor.Notes notes = Preemptor.Notes.of(run);
      int stop = run.stops;
      boolean stopped = run.state.isStopped();
      // Reading a stack is slow, and most stops are too brief to hold up the loading of a class.
      boolean matters = monitorIsAwaited || notes.seenAtStop == stop;
      notes.seenAtStop = stop;
      if (stopped && matters && notes.readAtStop != stop && stacks-- > 0) {
        read(run, notes, stop);
      }
      boolean known = stopped && notes.readAtStop == stop;
      if ((goroutine != null && holders.contains(goroutine.threadId()))
          || (known && (notes.loadsAClass || (notes.holdsAMonitor && monitorIsAwaited)))) {
        runs.promote(run);
      }
    }
  }

  /**
   * JDK 25 can crash if a virtual thread unmounts while its monitors are read. So they are read
   * only of a run that is held where it stopped, and never of a waiter.
   */
  private static void read(Run run, Preemptor.Notes notes, int stop) {
    run.isHeld = true;
    try {
      Thread goroutine = run.state.isStopped() ? Tasks.threadOf(run.worker.task()) : null;
      if (goroutine != null) {
        HeldLocks held = HeldLocks.of(goroutine);
        notes.readAtStop = stop;
        notes.loadsAClass = held.loadsAClass();
        notes.holdsAMonitor = held.holdsAMonitor();
      }
    } finally {
      run.isHeld = false;
    }
  }

  /** A pinned goroutine waits on its worker, and so is found through that. */
  private List<Thread> waiters() {
    int count;
    while ((count = root.enumerate(platformThreads)) == platformThreads.length) {
      platformThreads = new Thread[2 * count];
    }
    var waiters = new ArrayList<Thread>();
    for (int index = 0; index < count; index++) {
      Thread thread = platformThreads[index];
      if (!(thread instanceof Worker worker)) {
        waiters.add(thread);
        continue;
      }
      Thread mounted = Tasks.threadOf(worker.task());
      if (mounted != null && !worker.isPreempted()) {
        waiters.add(mounted);
      }
    }
    Arrays.fill(platformThreads, null);
    Preemption.addLockWaiters(waiters);
    return waiters;
  }
}
