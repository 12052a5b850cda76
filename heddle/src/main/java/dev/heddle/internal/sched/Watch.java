package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.Handles;
import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.SpinLock;
import dev.heddle.internal.jdk.StackRoom;
import dev.heddle.internal.os.RuntimeThread;
import dev.heddle.internal.poll.EventBatch;
import dev.heddle.internal.poll.Poller;
import dev.heddle.internal.sched.observe.EventSink;
import dev.heddle.internal.sched.observe.Events;
import dev.heddle.internal.timer.Clock;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The turn to poll, and to wait for sockets and the earliest timer. One thread has it at a time: a
 * busy worker or sysmon for one poll that does not wait, or an idle worker for as long as it is
 * idle.
 *
 * <p>A watcher publishes {@link #wakeAt} before it reads the timer heaps, and its turn before it
 * reads its own reasons to stop. Others write those first and then call {@link #coverTimer} or
 * {@link #wake}, so one side always sees the other. A worker that leaves the turn takes a processor
 * unless all are busy, so sysmon is awake and finds another watcher if that worker stays away.
 */
final class Watch {
  private static final VarHandle HOLDER =
      Handles.field(MethodHandles.lookup(), "holder", RuntimeThread.class);

  private final SchedulerCore core;

  /** Taken only by threads that open a socket, never by the runtime's own. */
  private final ReentrantLock opening = new ReentrantLock();

  /** Set under {@link #opening}; cleared by the holder once shut. */
  private volatile @Nullable Poller poller;

  /** Set by compare-and-set, cleared by the holder. */
  private volatile @Nullable RuntimeThread holder;

  /** When the holder will wake by itself; 0 unless it means to wait. Written by the holder. */
  private volatile long wakeAt;

  /** When a poll last ended. Written by the holder. */
  private volatile long polledAt;

  Watch(SchedulerCore core) {
    this.core = core;
  }

  boolean isVacant() {
    return holder == null;
  }

  boolean isHeldBy(Thread thread) {
    return holder == thread;
  }

  /** Whether there are sockets that nobody is polling or has polled since {@code time}. */
  boolean isUnpolledSince(long time) {
    Poller current = poller;
    return current != null && polledAt <= time && holder == null && current.leases() > 0;
  }

  /** Whether a poller or a timer needs a watcher. */
  boolean needsWatcher() {
    return poller != null || core.earliestTimer() != Clock.NEVER;
  }

  int descriptors() {
    Poller current = poller;
    return current == null ? 0 : current.leases();
  }

  private boolean tryHold() {
    return holder == null
        && HOLDER.compareAndSet(this, (RuntimeThread) null, (RuntimeThread) JdkThreads.carrier());
  }

  /** From a goroutine: whether a socket is ready, which the next poll then deals with. */
  boolean peek(long now) {
    Poller current = poller;
    StackRoom.require();
    JdkThreads.pin();
    boolean holding = false;
    try {
      holding = tryHold();
      boolean ready = holding && current != null && current == poller && current.peek();
      if (holding && !ready) {
        polledAt = now;
      }
      return ready;
    } finally {
      if (holding) {
        holder = null;
      }
      JdkThreads.unpin();
    }
  }

  /** Whether a socket is ready or a timer is due, and the watcher has not yet come to it. */
  boolean isBehind(long now) {
    Poller current = poller;
    return core.earliestTimer() <= now || (current != null && current.hasEvents());
  }

  /** Readies the goroutines whose sockets are ready, unless another thread is polling. */
  void pollNow(EventBatch batch) {
    if (tryHold()) {
      try {
        Poller current = poller;
        if (current != null && !batch.isBehind() && current.await(0)) {
          claim(current, batch);
        }
        polledAt = Clock.now();
      } finally {
        holder = null;
      }
      batch.dispatch();
    }
  }

  /**
   * Takes the turn in order to wait, outlasting a brief poll. Returns false if another is waiting.
   */
  boolean tryTake() {
    for (int attempts = 0; wakeAt == 0; attempts++) {
      if (tryHold()) {
        wakeAt = Clock.NEVER;
        return true;
      }
      if (attempts > 256) {
        break;
      }
      SpinLock.pause(attempts);
    }
    return false;
  }

  /**
   * Holder only: waits for a socket, a timer, {@link #wake} or {@code limit}, unless {@code worker}
   * has been granted a processor. If it returns true, the worker must dispatch its batch.
   */
  boolean await(long limit, Worker worker) {
    Poller current = poller;
    wakeAt = Clock.NEVER;
    long deadline = Math.min(limit, core.earliestTimer());
    wakeAt = deadline;
    if (worker.isGranted()) {
      return false;
    }
    long timeout = deadline == Clock.NEVER ? deadline : Math.max(deadline - Clock.now(), 0);
    if (current == null) {
      worker.awaitWake(this, timeout);
      return false;
    }
    boolean ready = current.await(timeout);
    polledAt = Clock.now();
    if (ready) {
      claim(current, worker.events);
    }
    return ready;
  }

  private static void claim(Poller current, EventBatch batch) {
    Events.mark(Thread.currentThread(), EventSink.Mark.POLL);
    current.claim(batch);
  }

  void leave() {
    wakeAt = 0;
    holder = null;
  }

  /** Makes sure that a waiting holder wakes for a timer that has just been added. */
  void coverTimer(long deadline) {
    if (deadline < wakeAt) {
      wake();
    }
  }

  /** Ends the holder's wait. */
  void wake() {
    Poller current = poller;
    if (current != null) {
      current.wakeUp();
    } else {
      wakeHolder();
    }
  }

  private void wakeHolder() {
    RuntimeThread waiting = holder;
    if (waiting != null) {
      waiting.wake();
    }
  }

  /** The poller with one lease taken, opening it if there is none. */
  Poller lease(PollerFactory factory) throws IOException {
    for (int attempts = 0; ; attempts++) {
      Poller current = poller;
      if (current == null) {
        open(factory);
      } else if (current.tryLease()) {
        return current;
      } else {
        SpinLock.pause(attempts); // Its last watcher has shut it and is about to clear the field.
      }
    }
  }

  private void open(PollerFactory factory) throws IOException {
    opening.lock();
    try {
      if (poller != null) {
        return;
      }
      poller = factory.open();
    } finally {
      opening.unlock();
    }
    wakeHolder();
    core.idle.wakeOne();
    core.sysmon.wake();
  }

  /** Holder only: shuts an unused poller. Returns whether nothing is left to watch. */
  boolean tryShut() {
    Poller current = poller;
    if (current != null && current.shutIfUnused()) {
      poller = null;
    }
    return !needsWatcher();
  }
}
