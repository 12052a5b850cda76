package dev.heddle.testing;

import java.time.Duration;
import java.util.concurrent.Callable;

/** Waits for a condition that nothing signals. */
public final class Await {
  private static final Duration LIMIT = Duration.ofSeconds(40);

  private Await() {}

  /** Returns once {@code condition} holds, and fails if it does not within a generous limit. */
  public static void until(String what, Callable<Boolean> condition) throws Exception {
    long start = System.nanoTime();
    while (!condition.call()) {
      if (System.nanoTime() - start > LIMIT.toNanos()) {
        throw new AssertionError("gave up waiting until " + what);
      }
      Thread.sleep(1);
    }
  }
}
