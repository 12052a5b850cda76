package dev.heddle.internal.diag.dump;

import dev.heddle.internal.sched.observe.WaitReason;
import dev.heddle.internal.timer.Clock;
import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Finds the waits on channels that do not move. Parking reads no clock, but each wait has a blocker
 * of its own, so a blocker that is seen twice has been waiting in between. Those seen by one dump
 * are remembered for the next.
 */
final class StuckWaits {
  /** How long a wait must stand still to count. */
  private static final long PATIENCE_NANOS = 250_000_000;

  /** When each wait was first seen. A dump takes it for itself, and leaves its own when done. */
  private static final AtomicReference<@Nullable SoftReference<Map<WaitReason, Long>>> REMEMBERED =
      new AtomicReference<>();

  private record Candidate(Thread thread, WaitReason reason, Group group, long firstSeen) {}

  private final Map<WaitReason, Long> earlier;
  private final List<Candidate> candidates = new ArrayList<>();

  StuckWaits() {
    var remembered = REMEMBERED.getAndSet(null);
    Map<WaitReason, Long> waits = remembered == null ? null : remembered.get();
    earlier = waits == null ? Map.of() : waits;
  }

  /** Remembers a thread that waits on channels, so that {@link #confirm} can look at it again. */
  void consider(ThreadSample seen, Group group) {
    if (seen.blocker() instanceof WaitReason reason) {
      long firstSeen = earlier.getOrDefault(reason, Clock.now());
      candidates.add(new Candidate(seen.thread(), reason, group, firstSeen));
    }
  }

  /** Takes the second look once it is due, and notes in the groups what has not moved. */
  void confirm() {
    long due = 0;
    for (Candidate candidate : candidates) {
      if (!candidate.group.key.timed()) {
        due = Math.max(due, candidate.firstSeen + PATIENCE_NANOS);
      }
    }
    for (long left; (left = due - Clock.now()) > 0 && !Thread.currentThread().isInterrupted(); ) {
      LockSupport.parkNanos(left);
    }
    long now = Clock.now();
    var standing = new WeakHashMap<WaitReason, Long>();
    for (Candidate candidate : candidates) {
      Thread thread = candidate.thread;
      if (LockSupport.getBlocker(thread) == candidate.reason
          && thread.getState() != Thread.State.RUNNABLE) {
        standing.put(candidate.reason, candidate.firstSeen);
        if (now - candidate.firstSeen >= PATIENCE_NANOS) {
          candidate.group.noteDuration(now - candidate.firstSeen);
          candidate.group.stuck += candidate.group.key.timed() ? 0 : 1;
        }
      }
    }
    REMEMBERED.set(new SoftReference<>(standing));
  }
}
