package dev.heddle;

import dev.heddle.internal.jdk.Handles;
import dev.heddle.internal.sched.observe.WaitReason;
import dev.heddle.internal.timer.Clock;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A count of unfinished work. Each time it reaches zero, everyone who waits is released, and the
 * group can be used again at once. What a thread did before {@link #done} is visible to them.
 */
public final class WaitGroup {
  // Each stretch from zero to zero is a Round. A round whose count is zero is over for good, so a
  // late waiter or a late wake-up can never be confused with the next round.

  private static final VarHandle ROUND =
      Handles.field(MethodHandles.lookup(), "round", Round.class);

  /** The latest round. Replaced, once it is over, by the next thread that adds. */
  private volatile @Nullable Round round;

  /** A group whose count is zero. */
  public WaitGroup() {}

  /**
   * Adds {@code delta}, which may be negative, to the count.
   *
   * @throws IllegalStateException if the count would be negative or overflow; it stays as it was
   */
  public void add(int delta) {
    while (delta != 0) {
      Round current = round;
      int before = current == null ? 0 : current.unfinished;
      int after = before + delta;
      if (after < 0) {
        throw new IllegalStateException(
            "a WaitGroup's count cannot %s: it is %d, and %d was added"
                .formatted(delta < 0 ? "be negative" : "overflow", before, delta));
      }
      if (current == null || before == 0) {
        if (ROUND.compareAndSet(this, current, new Round(after))) {
          return;
        }
      } else if (Round.UNFINISHED.compareAndSet(current, before, after)) {
        if (after == 0) {
          current.close();
        }
        return;
      }
    }
  }

  /** As {@code add(-1)}. */
  public void done() {
    add(-1);
  }

  /** As {@link Go#go(Task)}, counting the goroutine until its task returns or throws. */
  public Thread go(Task task) {
    Objects.requireNonNull(task, "the task is null");
    add(1);
    try {
      return Go.go(
          () -> {
            try {
              task.run();
            } finally {
              done();
            }
          });
    } catch (RuntimeException | Error notStarted) {
      done();
      throw notStarted;
    }
  }

  /** Waits until the count is zero. */
  public void await() throws InterruptedException {
    await(Clock.NEVER);
  }

  /** Waits until the count is zero, or returns false once {@code timeout} has passed. */
  public boolean await(Duration timeout) throws InterruptedException {
    return await(Wait.nanos(timeout));
  }

  private boolean await(long nanos) throws InterruptedException {
    Wait.throwIfInterrupted();
    Round current = round;
    return current == null || current.unfinished == 0 || current.receive(nanos) != Channel.NOTHING;
  }

  /** The channel that waiters receive on. The thread that brings its count to zero closes it. */
  private static final class Round extends Channel {
    static final VarHandle UNFINISHED =
        Handles.field(MethodHandles.lookup(), "unfinished", int.class);

    /** Changed by compare-and-set, and never from zero. */
    volatile int unfinished;

    Round(int unfinished) {
      super(0);
      this.unfinished = unfinished;
    }

    @Override
    WaitReason.Kind receiveKind() {
      return WaitReason.Kind.WAIT_GROUP;
    }

    @Override
    String role() {
      return "WaitGroup";
    }
  }
}
