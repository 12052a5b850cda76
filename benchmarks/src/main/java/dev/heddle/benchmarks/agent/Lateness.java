package dev.heddle.benchmarks.agent;

import dev.heddle.benchmarks.scheduler.Workloads;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Prints the lateness, in microseconds, of a 1 ms sleep beside so many spinners. */
public final class Lateness {
  private Lateness() {}

  /**
   * The arguments are a workload and the number of spinners. {@code spinners} takes the p99 a
   * second after they were started, and {@code arrivals} the worst while they start.
   */
  public static void main(String[] arguments) throws Exception {
    int spinners = Integer.parseInt(arguments[1]);
    boolean arriving = arguments[0].equals("arrivals");
    var sleeper =
        new FutureTask<>(
            () -> Workloads.lateness(1_000_000, arriving ? 500 : 2_000, arriving ? 100 : 99));
    if (arriving) {
      Thread.startVirtualThread(sleeper);
      Thread.sleep(100);
      startSpinners(spinners);
    } else {
      startSpinners(spinners);
      Thread.sleep(1_000);
      Thread.startVirtualThread(sleeper);
    }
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
