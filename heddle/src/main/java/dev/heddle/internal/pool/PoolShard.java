package dev.heddle.internal.pool;

import dev.heddle.internal.jdk.SpinLock;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One processor's part of a {@link GoroutinePool}: its waiting tasks, and its free members (Go's
 * gfree). Those form a stack, so that the one used last is reused and the rest can end.
 */
final class PoolShard extends SpinLock {
  final int index;
  final ConcurrentLinkedQueue<Runnable> tasks = new ConcurrentLinkedQueue<>();

  /** Whether a member is on its way here. Set by whoever assigns it, cleared on its arrival. */
  final AtomicBoolean assigned = new AtomicBoolean();

  /** The member that came free last. Written under the lock, and read by anyone. */
  private volatile @Nullable PoolMember top;

  // Guarded by the lock.
  private int freeCount;
  private int fewestFreeSinceSweep;

  PoolShard(int index) {
    this.index = index;
  }

  boolean hasFreeMember() {
    return top != null;
  }

  void push(PoolMember member) {
    lock();
    member.nextFree = top;
    top = member;
    freeCount++;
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
      freeCount--;
      fewestFreeSinceSweep = freeCount < fewestFreeSinceSweep ? freeCount : fewestFreeSinceSweep;
    }
    locked = false;
    return member;
  }

  /** Ends up to {@code count} free members. */
  void retire(int count) {
    for (int retired = 0; retired < count; retired++) {
      PoolMember member = pop();
      if (member == null) {
        return;
      }
      member.retire();
    }
  }

  /** Ends as many members as were never needed since the last sweep. */
  void sweep() {
    lock();
    int unneeded = fewestFreeSinceSweep;
    locked = false;
    retire(unneeded);
    lock();
    fewestFreeSinceSweep = freeCount;
    locked = false;
  }
}
