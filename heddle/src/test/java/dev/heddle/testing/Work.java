package dev.heddle.testing;

import java.math.BigInteger;
import java.time.Duration;
import java.util.regex.Pattern;

/** Computations that never block, so that a stock JDK keeps them on one carrier throughout. */
public enum Work {
  /** A loop in the program's own code, where the agent can place a check. */
  LOOP {
    @Override
    public long once() {
      return mix(1_000_000);
    }
  },
  /** The program's own code, with no loop in it. */
  RECURSION {
    @Override
    public long once() {
      return fibonacci(34);
    }
  },
  /** One long call into the JDK, which backtracks. */
  REGEX {
    @Override
    public long once() {
      return BACKTRACKING.matcher("a".repeat(21)).matches() ? 1 : 0;
    }
  },
  /** One long call into the JDK, which allocates. */
  BIG_INTEGER {
    @Override
    public long once() {
      return BigInteger.valueOf(3).pow(400_000).hashCode();
    }
  };

  private static final Pattern BACKTRACKING = Pattern.compile("(.*a){12}x");

  /** A step of {@link #compute} that took longer than this was not running for all of it. */
  private static final long LONGEST_STEP_NANOS = 100_000;

  @SuppressWarnings("NonFinalStaticField") // Keeps the compiler from dropping the work.
  public static volatile long sink;

  /** Computes for milliseconds or tens of them, and always returns the same value. */
  public abstract long once();

  /**
   * Loops until the caller has run for {@code length}, not counting the time that it stood still.
   */
  public static void compute(Duration length) {
    long left = length.toNanos();
    long before = System.nanoTime();
    while (left > 0) {
      sink = mix(2_000);
      long now = System.nanoTime();
      left -= Math.min(now - before, LONGEST_STEP_NANOS);
      before = now;
    }
  }

  /** Like {@link #compute}, in code that has no loop and so no check. */
  public static void recurse(Duration length) {
    recurse(length.toNanos(), System.nanoTime());
  }

  private static void recurse(long left, long before) {
    if (left > 0) {
      sink = fibonacci(20 + (int) (before & 1));
      long now = System.nanoTime();
      recurse(left - Math.min(now - before, LONGEST_STEP_NANOS), now);
    }
  }

  /** Loops until the JVM ends. */
  public static void forever() {
    while (true) {
      sink = mix(100_000);
    }
  }

  /** A counted loop that the compiler cannot shorten. */
  public static long mix(int rounds) {
    long value = 1;
    for (int round = 0; round < rounds; round++) {
      value = value * 31 + (value >>> 7) + round;
    }
    return value;
  }

  private static long fibonacci(int index) {
    return index < 2 ? index : fibonacci(index - 1) + fibonacci(index - 2);
  }
}
