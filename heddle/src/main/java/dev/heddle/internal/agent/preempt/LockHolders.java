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
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import java.util.concurrent.locks.LockSupport;

/**
 * Finds the long runs that other threads wait for, so that they go first: the owners of awaited
 * monitors and {@code java.util.concurrent} locks, and whoever is loading a class. Used by the
 * preemptor alone.
 */
final class LockHolders {
  private final ThreadGroup root = RuntimeThread.rootGroup();
  private Thread[] platformThreads = new Thread[64];
  private int cursor;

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
    var blocked = new ArrayList<Thread>();
    for (Thread waiter : waiters()) {
      if (LockSupport.getBlocker(waiter) instanceof AbstractOwnableSynchronizer lock) {
        HeldLocks.addHolders(lock, holders);
      } else if (ThreadInspection.stateOf(waiter) == Thread.State.BLOCKED) {
        blocked.add(waiter);
      }
    }
    var monitors = new HashSet<Integer>();
    for (int read = Math.min(blocked.size(), Tuning.STACKS_A_SCAN / 2); read > 0; read--) {
      cursor = (cursor + 1) % blocked.size();
      monitors.add(System.identityHashCode(HeldLocks.of(blocked.get(cursor)).awaited()));
    }
    monitors.remove(System.identityHashCode(null));
    int stacks = Tuning.STACKS_A_SCAN;
    for (Run run : runs.all()) {
      Thread goroutine = Tasks.threadOf(run.worker.task());
      Preemptor.Notes notes = Preemptor.Notes.of(run);
      int stop = run.stops;
      boolean stopped = run.state.isStopped();
      // Reading a stack is slow, and most stops are too brief to hold up the loading of a class.
      boolean matters = !monitors.isEmpty() || notes.seenAtStop == stop;
      notes.seenAtStop = stop;
      if (goroutine != null && stopped && matters && notes.readAtStop != stop && stacks-- > 0) {
        HeldLocks held = HeldLocks.of(goroutine);
        notes.readAtStop = stop;
        notes.loadsAClass = held.loadsAClass();
        notes.monitors.clear();
        for (Object monitor : held.monitors()) {
          notes.monitors.add(System.identityHashCode(monitor));
        }
      }
      boolean known = stopped && notes.readAtStop == stop;
      if ((goroutine != null && holders.contains(goroutine.threadId()))
          || (known && (notes.loadsAClass || !Collections.disjoint(notes.monitors, monitors)))) {
        runs.promote(run);
      }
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
