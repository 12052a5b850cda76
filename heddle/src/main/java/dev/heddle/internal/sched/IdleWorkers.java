package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.PaddedSpinLock;
import dev.heddle.internal.jdk.StackRoom;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Idle processors, idle workers and the count of spinners: the protocol that loses no wake-up (Go's
 * wakep, startm and stopm).
 *
 * <p>Invariant: while work is queued and a processor is idle, some worker is spinning or is about
 * to call {@link #wakeOne}. Three rules keep it, each a volatile write before a volatile read:
 *
 * <ol>
 *   <li>Whoever queues work calls {@link #wakeOne} afterwards.
 *   <li>Whoever makes a processor idle then looks at every queue, and calls {@link #wakeOne} if one
 *       has work. A worker that has entered the list is its top, so it usually wakes itself.
 *   <li>Whoever stops spinning does the same, because others relied on it.
 * </ol>
 *
 * <p>Since every release looks again, Go's {@code needspinning} flag is not needed. At the cap on
 * threads a processor stays idle until a worker enters the list, and rule 2 then applies.
 */
final class IdleWorkers extends PaddedSpinLock {
  /** A worker, as the list sees it. */
  interface Member {
    /** Whether it is the one waiting for timers and sockets, and so the last to be woken. */
    boolean isWatching();

    /** Wakes it with a processor, as a spinner. */
    void grant(Processor processor);
  }

  /** Where new workers come from. */
  interface Starter {
    /** Whether {@link #startWorker} is worth trying. Called under the lock. */
    boolean canStartWorker();

    /** Starts a spinning worker with a processor. Returns false if that failed. */
    boolean startWorker(Processor processor);
  }

  private final Starter starter;
  private final AtomicInteger spinning = new AtomicInteger();

  // Two stacks, guarded by the lock.
  private @Nullable Processor[] free = new Processor[0];
  private int freeCount;
  private @Nullable Member[] members = new Member[4];

  // Written under the lock, read by anyone.
  private volatile int memberCount;
  private volatile Processor[] processors = new Processor[0];
  private volatile int procs;
  private volatile int busy;

  IdleWorkers(int procs, Starter starter) {
    this.starter = starter;
    setProcs(procs);
  }

  /** Every processor ever made. After {@link #setProcs} lowers the limit, some stay idle. */
  Processor[] processors() {
    return processors;
  }

  int procs() {
    return procs;
  }

  int busyProcessors() {
    return busy;
  }

  boolean hasIdleProcessor() {
    return busy < procs;
  }

  int spinners() {
    return spinning.get();
  }

  int idleWorkers() {
    return memberCount;
  }

  /** Whether queued work can be taken up without any running goroutine giving way. */
  boolean hasCapacity() {
    return spinning.get() > 0 || (hasIdleProcessor() && hasSpareWorker());
  }

  /** Whether a worker could be found for a processor. */
  boolean hasSpareWorker() {
    return memberCount > 0 || starter.canStartWorker();
  }

  /** Sets how many processors may be busy at once. Rule 2 applies. */
  void setProcs(int count) {
    lock();
    try {
      int known = processors.length;
      if (count > known) {
        var all = new Processor[count];
        var stack = new Processor[count];
        System.arraycopy(processors, 0, all, 0, known);
        System.arraycopy(free, 0, stack, count - known, freeCount);
        for (int index = known; index < count; index++) {
          all[index] = new Processor(index);
          stack[count - 1 - index] = all[index];
        }
        freeCount += count - known;
        free = stack;
        processors = all;
      }
      procs = count;
    } finally {
      locked = false;
    }
  }

  /** Starts a spinner on an idle processor, unless one spins already. */
  void wakeOne() {
    if (hasIdleProcessor() && spinning.get() == 0) {
      StackRoom.require();
      while (!tryWake()) {
        // A worker may have gone idle relying on the spinner that failed to start.
      }
    }
  }

  private boolean tryWake() {
    Processor processor;
    Member member;
    lock();
    try {
      if (!hasIdleProcessor()
          || spinning.get() != 0
          || (memberCount == 0 && !starter.canStartWorker())) {
        return true;
      }
      member = memberCount == 0 ? null : removeMember(chooseMember());
      spinning.incrementAndGet();
      processor = takeProcessor();
    } finally {
      locked = false;
    }
    if (member != null) {
      member.grant(processor);
      return true;
    }
    boolean started = false;
    try {
      started = starter.startWorker(processor);
      return started;
    } finally {
      if (!started) {
        release(processor);
        stopSpinning();
      }
    }
  }

  @SuppressWarnings("NullAway") // Slots below the count are filled.
  private int chooseMember() {
    int latest = memberCount - 1;
    return latest > 0 && members[latest].isWatching() ? latest - 1 : latest;
  }

  /** Lets a worker that holds a processor spin, unless half of the busy ones already do. */
  boolean tryStartSpinning() {
    if (2 * spinning.get() >= busy) {
      return false;
    }
    spinning.incrementAndGet();
    return true;
  }

  /** Rule 3 applies. */
  void stopSpinning() {
    spinning.decrementAndGet();
  }

  /** Makes a processor idle. Rule 2 applies. */
  void release(Processor processor) {
    lock();
    try {
      putProcessor(processor);
    } finally {
      locked = false;
    }
  }

  /** Lists a worker as idle, together with its processor if it has one. Rule 2 applies. */
  void enter(Member member, @Nullable Processor processor) {
    lock();
    try {
      if (processor != null) {
        putProcessor(processor);
      }
      if (memberCount == members.length) {
        var grown = new Member[memberCount * 2];
        System.arraycopy(members, 0, grown, 0, memberCount);
        members = grown;
      }
      int count = memberCount;
      members[count] = member;
      memberCount = count + 1;
    } finally {
      locked = false;
    }
  }

  /** An idle processor for a worker that is not in the list. */
  @Nullable Processor tryAcquire() {
    lock();
    try {
      return hasIdleProcessor() ? takeProcessor() : null;
    } finally {
      locked = false;
    }
  }

  /** Takes a listed worker off the list with an idle processor, or else changes nothing. */
  @Nullable Processor tryLeaveWithProcessor(Member member) {
    lock();
    try {
      return hasIdleProcessor() && unlist(member) ? takeProcessor() : null;
    } finally {
      locked = false;
    }
  }

  /** Takes a worker off the list. Returns false if a grant is on its way to it. */
  boolean tryLeave(Member member) {
    lock();
    try {
      return unlist(member);
    } finally {
      locked = false;
    }
  }

  private boolean unlist(Member member) {
    for (int index = memberCount - 1; index >= 0; index--) {
      if (members[index] == member) {
        removeMember(index);
        return true;
      }
    }
    return false;
  }

  private @Nullable Member removeMember(int index) {
    Member member = members[index];
    int last = memberCount - 1;
    if (index < last) {
      System.arraycopy(members, index + 1, members, index, last - index);
    }
    members[last] = null;
    memberCount = last;
    return member;
  }

  @SuppressWarnings({"NullAway", "NonAtomicVolatileUpdate"}) // One is free; the lock is held.
  private Processor takeProcessor() {
    busy++;
    return free[--freeCount];
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // The lock is held.
  private void putProcessor(Processor processor) {
    free[freeCount++] = processor;
    busy--;
  }
}
