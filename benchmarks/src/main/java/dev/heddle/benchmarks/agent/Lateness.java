package dev.heddle.benchmarks.agent;

import dev.heddle.benchmarks.scheduler.Workloads;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Prints the lateness, in microseconds, of a 1 ms sleep beside so many spinners. */
public final class Lateness {
  private Lateness() {}

  /** The argument is the number of spinners. The p99 is taken a second after they were started. */
  public static void main(String[] arguments) throws Exception {
    var sleeper = new FutureTask<>(() -> Workloads.lateness(1_000_000, 2_000, 99));
    startSpinners(Integer.parseInt(arguments[0]));
    Thread.sleep(1_000);
    Thread.startVirtualThread(sleeper);
    try {
      System.out.println(sleeper.get(5, TimeUnit.SECONDS));
    } catch (TimeoutException frozen) {
      System.out.println(Double.POSITIVE_INFINITY);
    }
  }

  private static void startSpinners(int count) {
    for (int index = 0; index < count; index++) {
      Thread.startVirtualThread(
          () -> {
            for (long odd = 1; odd != 0; odd = odd * 31 | 1) {
              // An odd number is never zero.
            }
          });
    }
  }
}
