package dev.heddle.benchmarks.agent;

import dev.heddle.benchmarks.scheduler.Workloads;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** Prints the lateness, in microseconds, of a 1 ms sleep beside so many spinners. */
public final class Lateness {
  private static final long WARM_UP_NANOS = 2_000_000_000L;

  private Lateness() {}

  /**
   * The argument is the number of spinners. Briefer sleeps come first, so that what wakes a sleeper
   * has been compiled.
   */
  public static void main(String[] arguments) throws Exception {
    var warm = new CountDownLatch(1);
    var sleeper =
        new FutureTask<>(
            () -> {
              for (long end = System.nanoTime() + WARM_UP_NANOS; System.nanoTime() < end; ) {
                Thread.sleep(0, 50_000);
              }
              warm.countDown();
              return Workloads.lateness(1_000_000, 2_000, 99);
            });
    startSpinners(Integer.parseInt(arguments[0]));
    Thread.sleep(100);
    Thread.startVirtualThread(sleeper);
    boolean frozen = !warm.await(2 * WARM_UP_NANOS, TimeUnit.NANOSECONDS);
    System.out.println(frozen ? Double.POSITIVE_INFINITY : sleeper.get());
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
