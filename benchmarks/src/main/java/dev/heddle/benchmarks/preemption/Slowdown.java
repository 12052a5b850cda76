package dev.heddle.benchmarks.preemption;

import dev.heddle.benchmarks.Report;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Prints a request's median time beside old hogs, as a multiple of its median time alone. */
public final class Slowdown {
  private static final int REQUESTS = 9;
  private static final int PAUSE_MILLIS = 20;
  private static final int HOG_AGE_MILLIS = 3_000;
  private static final int PATIENCE_SECONDS = 3;

  private Slowdown() {}

  /** The arguments are the request's {@link Work} and size, a {@link Hog}, and how many of it. */
  public static void main(String[] arguments) throws Exception {
    Runnable request = Work.valueOf(arguments[0]).ofSize(Integer.parseInt(arguments[1]));
    Runnable hog = Hog.valueOf(arguments[2]).prepare();
    int hogs = Integer.parseInt(arguments[3]);
    // The first series only gets the request compiled.
    medianNanos(request);
    double alone = medianNanos(request);
    for (int index = 0; index < hogs; index++) {
      Thread.startVirtualThread(hog);
    }
    Thread.sleep(HOG_AGE_MILLIS);
    try {
      System.out.println(medianNanos(request) / alone);
    } catch (TimeoutException frozen) {
      System.out.println(Double.POSITIVE_INFINITY);
    }
  }

  /** Each request has a new virtual thread, and its time includes the wait for its first turn. */
  private static double medianNanos(Runnable request)
      throws InterruptedException, ExecutionException, TimeoutException {
    var times = new double[REQUESTS];
    for (int index = 0; index < REQUESTS; index++) {
      Thread.sleep(PAUSE_MILLIS);
      long start = System.nanoTime();
      var timing =
          new FutureTask<>(
              () -> {
                request.run();
                return (double) (System.nanoTime() - start);
              });
      Thread.startVirtualThread(timing);
      times[index] = timing.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
    }
    return Report.median(times);
  }
}
