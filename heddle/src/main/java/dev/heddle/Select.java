package dev.heddle;

import dev.heddle.internal.jdk.SpinLock;
import dev.heddle.internal.timer.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.RandomAccess;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Performs exactly one of several operations. Each that is ready is equally likely, and a select
 * never receives its own send.
 *
 * {@snippet :
 * var job = jobs.receiving();
 * var stop = context.done();
 * while (Select.await(job, stop) == job && job.value() != null) {
 *   process(job.value());
 * }
 * }
 */
public final class Select {
  // Go locks all of a select's channels at once. Here readiness is read from their epochs without
  // a lock, only the chosen channel is locked, and a Selection queues on one channel at a time.
  // A partner that arrives midway favours one end of the list, so the direction is drawn by lot.

  private Select() {}

  /**
   * Waits until an op is ready, performs it and returns it. With no op switched on, it waits for an
   * interrupt.
   *
   * @throws InterruptedException if the caller is interrupted first; no op was performed
   * @throws ChanClosedException if the chosen op sends on a closed channel
   */
  public static Op await(Op... ops) throws InterruptedException {
    return await(Arrays.asList(ops));
  }

  /** As {@link #await(Op...)}. */
  public static Op await(List<? extends Op> ops) throws InterruptedException {
    List<? extends Op> indexed = indexed(ops);
    long start = 0;
    for (int attempts = 0; ; attempts++) {
      Wait.throwIfInterrupted();
      boolean backwards = ThreadLocalRandom.current().nextBoolean();
      Op winner = performAnyReady(indexed, backwards);
      if (winner != null) {
        return winner;
      }
      Op timeout = shortestTimeout(indexed);
      long deadline = Clock.NEVER;
      if (timeout != null) {
        start = start == 0 ? Clock.now() : start;
        deadline = start + Math.min(timeout.timeoutNanos, Clock.NEVER - start);
      }
      winner = new Selection(backwards).await(indexed, deadline);
      if (winner != null) {
        return winner;
      }
      if (timeout != null && Clock.now() >= deadline) {
        return timeout;
      }
      SpinLock.pause(attempts); // Two selects may each have withdrawn on seeing the other.
    }
  }

  /**
   * Performs one ready op and returns it, or returns null if there was a moment when none was
   * ready. This is Go's select with a default case.
   *
   * @throws ChanClosedException if the chosen op sends on a closed channel
   */
  public static @Nullable Op poll(Op... ops) {
    return poll(Arrays.asList(ops));
  }

  /** As {@link #poll(Op...)}. */
  public static @Nullable Op poll(List<? extends Op> ops) {
    List<? extends Op> indexed = indexed(ops);
    while (true) {
      // Epochs only grow. If none was odd between two equal sums, all were even at one moment.
      int before = sumOfEpochs(indexed);
      Op winner = performAnyReady(indexed, ThreadLocalRandom.current().nextBoolean());
      if (winner != null || sumOfEpochs(indexed) == before) {
        return winner;
      }
    }
  }

  /** An op that is ready once {@code timeout} has passed since the start of each await. */
  public static Op timeout(Duration timeout) {
    return Op.timeout(Wait.nanos(timeout));
  }

  private static List<? extends Op> indexed(List<? extends Op> ops) {
    return ops instanceof RandomAccess ? ops : new ArrayList<>(ops);
  }

  private static Op get(List<? extends Op> ops, int index) {
    return Objects.requireNonNull(ops.get(index), "an op is null; use when(false) to skip one");
  }

  private static @Nullable Op performAnyReady(List<? extends Op> ops, boolean backwards) {
    while (true) {
      Op chosen = null;
      int ready = 0;
      for (int step = 0, size = ops.size(); step < size; step++) {
        Op op = get(ops, backwards ? size - 1 - step : step);
        if (op.enabled) {
          op.received = null;
        }
        // The nth ready op displaces the choice with probability 1/n, which leaves it uniform.
        if (Channel.isReady(op.epoch())
            && (++ready == 1 || ThreadLocalRandom.current().nextInt(ready) == 0)) {
          chosen = op;
        }
      }
      if (chosen == null || chosen.attempt()) {
        return chosen;
      }
    }
  }

  private static int sumOfEpochs(List<? extends Op> ops) {
    int sum = 0;
    for (int index = 0, size = ops.size(); index < size; index++) {
      sum += get(ops, index).epoch();
    }
    return sum;
  }

  private static @Nullable Op shortestTimeout(List<? extends Op> ops) {
    Op shortest = null;
    long nanos = Clock.NEVER;
    for (int index = 0, size = ops.size(); index < size; index++) {
      Op op = ops.get(index);
      if (op.timeoutNanos < nanos && op.enabled) {
        shortest = op;
        nanos = op.timeoutNanos;
      }
    }
    return shortest;
  }
}
