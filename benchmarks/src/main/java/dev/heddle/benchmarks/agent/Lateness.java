package dev.heddle.benchmarks.agent;

import dev.heddle.benchmarks.scheduler.Workloads;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Prints the p99 lateness, in microseconds, of a 1 ms sleep beside so many spinners. */
public final class Lateness {
  private Lateness() {}

  /** The argument is the number of spinners. */
  public static void main(String[] arguments) throws Exception {
    for (int index = Integer.parseInt(arguments[0]); index > 0; index--) {
      Thread.startVirtualThread(
          () -> {
            for (long odd = 1; odd != 0; odd = odd * 31 | 1) {
              // An odd number is never zero.
            }
          });
    }
    Thread.sleep(1_000);
    var sleeper = new FutureTask<>(() -> Workloads.lateness(1_000_000, 2_000));
    Thread.startVirtualThread(sleeper);
    try {
      System.out.println(sleeper.get(5, TimeUnit.SECONDS));
    } catch (TimeoutException frozen) {
      System.out.println(Double.POSITIVE_INFINITY);
    }
  }
}
