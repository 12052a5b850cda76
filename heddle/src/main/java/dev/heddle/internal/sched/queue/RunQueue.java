package dev.heddle.internal.sched.queue;

import dev.heddle.internal.jdk.Handles;
import dev.heddle.internal.jdk.Padded;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * One worker's runnable goroutines: a ring and the {@code runnext} slot. Only the owner adds; any
 * thread takes.
 *
 * <p>A slot of the ring is <i>free</i> (null), <i>filled</i> (between head and tail) or
 * <i>claimed</i> (behind the head, and not yet emptied by the thread whose compare-and-set moved
 * the head past it). The owner fills only free slots. So each task is taken exactly once, and the
 * ring keeps no finished goroutine alive. Go copies first and claims afterwards, which leaves stale
 * references behind.
 *
 * <p>While {@code runnext} is <i>reserved</i> the owner fills and empties it with no fence, which
 * is a fifteenth of a switch. A taker that ignores the reservation may then miss the task for a
 * moment, so sysmon looks again later, or may take it too, which is harmless: the JDK runs a thread
 * only for the first of two submissions.
 *
 * <p>Unlike Go's, the queue belongs to the worker and not to the processor: a worker that has just
 * lost its processor still runs a goroutine, which may add to it.
 */
public final class RunQueue extends Padded {
  public static final int CAPACITY = 256;

  private static final VarHandle HEAD = Handles.field(MethodHandles.lookup(), "head", long.class);
  private static final VarHandle NEXT =
      Handles.field(MethodHandles.lookup(), "next", Runnable.class);
  private static final VarHandle SLOT = MethodHandles.arrayElementVarHandle(Runnable[].class);

  private final @Nullable Runnable[] slots;

  /** Advanced by any taker. */
  private volatile long head;

  /**
   * Written by the owner, after the slot. Being volatile, it precedes the look for idle workers.
   */
  private volatile long tail;

  /** Filled by the owner, emptied by any taker. */
  private volatile @Nullable Runnable next;

  /**
   * Whether {@link #next} is about to run on the owner, so that others should leave it alone. Set
   * by the owner; cleared by the owner, or by sysmon when the owner lingers.
   */
  public volatile boolean nextIsReserved;

  /** Makes a queue whose capacity is a power of two. */
  public RunQueue(int capacity) {
    slots = new Runnable[capacity];
  }

  public int capacity() {
    return slots.length;
  }

  /** Owner only: appends to the ring, unless it is full. */
  public boolean offer(Runnable task) {
    long position = tail;
    int index = indexOf(position);
    if (SLOT.getAcquire(slots, index) != null) { // Pairs with the release in empty.
      return false;
    }
    slots[index] = task;
    tail = position + 1;
    return true;
  }

  /** Owner only: appends to the ring, first moving its older half to {@code overflow} if full. */
  void push(Runnable task, GlobalQueue overflow) {
    if (!offer(task)) {
      overflow.absorb(this, slots.length / 2);
      if (!offer(task)) {
        overflow.add(task);
      }
    }
  }

  /** Owner only: makes {@code task} the next to run. Returns whether it displaced another. */
  public boolean pushNext(Runnable task, GlobalQueue overflow) {
    Runnable displaced = next;
    if (displaced == null && nextIsReserved) {
      NEXT.setOpaque(this, task);
      return false;
    }
    // Not getAndSet, whose handle calls Class.cast after the swap, where the stack could overflow.
    if (displaced == null || !NEXT.compareAndSet(this, displaced, task)) {
      next = task;
      return false;
    }
    try {
      push(displaced, overflow);
    } catch (VirtualMachineError outOfStackOrMemory) {
      next = displaced; // The caller's submission fails; a bystander's must not.
      throw outOfStackOrMemory;
    }
    return true;
  }

  /** Owner only: takes {@code runnext}, or else the oldest of the ring. */
  public @Nullable Runnable poll() {
    Runnable task = next;
    if (task != null && nextIsReserved) {
      NEXT.setOpaque(this, (Runnable) null);
      return task;
    }
    task = pollNext();
    return task != null ? task : pollRing();
  }

  public @Nullable Runnable pollNext() {
    Runnable task = next;
    while (task != null && !stealNext(task)) {
      task = next;
    }
    return task;
  }

  @Nullable Runnable pollRing() {
    for (long position; (position = head) < tail; ) {
      if (HEAD.compareAndSet(this, position, position + 1)) {
        return empty(position);
      }
    }
    return null;
  }

  /**
   * Owner only: moves the older half of the victim's ring, rounded up, into this ring, as far as
   * there is room. Returns how many moved.
   */
  public int stealHalf(RunQueue victim) {
    while (true) {
      long position = victim.head;
      long available = victim.tail - position;
      int count = room((int) Math.min(available - available / 2, slots.length));
      if (count == 0) {
        return 0;
      }
      if (HEAD.compareAndSet(victim, position, position + count)) {
        long end = tail;
        for (int taken = 0; taken < count; taken++) {
          slots[indexOf(end + taken)] = victim.empty(position + taken);
        }
        tail = end + count;
        return count;
      }
    }
  }

  /** Owner only: how many of the coming {@code wanted} slots are free. */
  private int room(int wanted) {
    long end = tail;
    int free = 0;
    while (free < wanted && SLOT.getAcquire(slots, indexOf(end + free)) == null) {
      free++;
    }
    return free;
  }

  private Runnable empty(long position) {
    int index = indexOf(position);
    var task = (Runnable) SLOT.get(slots, index);
    SLOT.setRelease(slots, index, (Runnable) null);
    return task;
  }

  private int indexOf(long position) {
    return (int) position & (slots.length - 1);
  }

  /** The task in {@code runnext}, unless it is reserved. */
  public @Nullable Runnable stealableNext() {
    return nextIsReserved ? null : next;
  }

  /** Takes {@code runnext} if it still holds {@code expected}. */
  public boolean stealNext(Runnable expected) {
    return NEXT.compareAndSet(this, expected, (Runnable) null);
  }

  /** How many tasks have ever left the ring. */
  public long taken() {
    return head;
  }

  public int ringSize() {
    long first = head;
    return (int) Math.min(tail - first, slots.length);
  }

  public int size() {
    return (next == null ? 0 : 1) + ringSize();
  }

  /** Whether another worker would find something to take. */
  public boolean isStealable() {
    return stealableNext() != null || ringSize() > 0;
  }
}
