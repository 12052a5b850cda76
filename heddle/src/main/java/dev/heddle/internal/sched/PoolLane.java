package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.SpinLock;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One processor's part of a {@link GoroutinePool}: its waiting tasks, and its free members (Go's
 * gfree). Those form a stack, so that the warmest is reused and the coldest can go.
 */
final class PoolLane extends SpinLock {
  final int index;
  final ConcurrentLinkedQueue<Runnable> tasks = new ConcurrentLinkedQueue<>();

  /** Whether a member is on its way here. Set by whoever summons it, cleared on its arrival. */
  final AtomicBoolean summoned = new AtomicBoolean();

  /** Written under the lock, read by anyone. */
  private volatile @Nullable PoolMember top;

  // Guarded by the lock.
  private int size;
  private int leastSinceSweep;

  PoolLane(int index) {
    this.index = index;
  }

  boolean hasFreeMember() {
    return top != null;
  }

  void push(PoolMember member) {
    lock();
    member.nextFree = top;
    top = member;
    size++;
    locked = false;
  }

  @Nullable PoolMember pop() {
    if (top == null) {
      return null;
    }
    lock();
    PoolMember member = top;
    if (member != null) {
      top = member.nextFree;
      member.nextFree = null;
      size--;
      leastSinceSweep = size < leastSinceSweep ? size : leastSinceSweep;
    }
    locked = false;
    return member;
  }

  /** Ends up to {@code count} free members. */
  void dismiss(int count) {
    for (int dismissed = 0; dismissed < count; dismissed++) {
      PoolMember member = pop();
      if (member == null) {
        return;
      }
      member.dismiss();
    }
  }

  /** Ends as many members as were never needed since the last sweep. */
  void sweep() {
    lock();
    int unneeded = leastSinceSweep;
    locked = false;
    dismiss(unneeded);
    lock();
    leastSinceSweep = size;
    locked = false;
  }
}
