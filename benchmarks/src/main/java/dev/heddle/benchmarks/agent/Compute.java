package dev.heddle.benchmarks.agent;

import java.io.IOException;
import java.util.ArrayList;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;

/** Prints the best time of each {@link Kernel}, in microseconds, one to a line. */
public final class Compute {
  private static final long NANOS_A_KERNEL = 350_000_000;

  @SuppressWarnings("NonFinalStaticField") // Keeps the compiler from dropping the work.
  static volatile long sink;

  private Compute() {}

  /**
   * The argument is {@code platform}, {@code virtual}, or {@code contended}: on a virtual thread,
   * after more of the kernel than there are cores has run, which arms its checks.
   */
  public static void main(String[] arguments) throws Exception {
    for (Kernel kernel : Kernel.values()) {
      if (arguments[0].equals("contended")) {
        var crowd = new ArrayList<Callable<Long>>();
        for (int index = 0; index < 3 * Runtime.getRuntime().availableProcessors(); index++) {
          crowd.add(() -> best(kernel, NANOS_A_KERNEL / 5));
        }
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
          executor.invokeAll(crowd);
        }
      }
      var timing = new FutureTask<>(() -> best(kernel, NANOS_A_KERNEL));
      (arguments[0].equals("platform") ? Thread.ofPlatform() : Thread.ofVirtual()).start(timing);
      System.out.println(timing.get() / 1e3);
    }
  }

  private static long best(Kernel kernel, long nanos) throws IOException {
    long best = Long.MAX_VALUE;
    long end = System.nanoTime() + (kernel == Kernel.JACKSON ? 4 * nanos : nanos);
    for (long start = System.nanoTime(); start < end; start = System.nanoTime()) {
      sink = kernel.run();
      best = Math.min(best, System.nanoTime() - start);
    }
    return best;
  }
}
