package dev.heddle.testing;

import dev.heddle.Task;
import java.util.Arrays;
import java.util.concurrent.Callable;

/** The median of repeated measurements, which a stall of the machine does not move. */
public final class Median {
  private Median() {}

  public static long of(int rounds, Callable<Long> measurement) throws Exception {
    var figures = new long[rounds];
    for (int round = 0; round < rounds; round++) {
      figures[round] = measurement.call();
    }
    Arrays.sort(figures);
    return figures[rounds / 2];
  }

  /** The median nanoseconds that a task takes. */
  public static long time(int rounds, Task task) throws Exception {
    return of(
        rounds,
        () -> {
          long start = System.nanoTime();
          task.run();
          return System.nanoTime() - start;
        });
  }
}
