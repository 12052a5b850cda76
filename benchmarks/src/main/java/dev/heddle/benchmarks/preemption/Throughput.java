package dev.heddle.benchmarks.preemption;

import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Prints how many tasks end in a second when all are submitted at once and all compute. */
public final class Throughput {
  private Throughput() {}

  /** The arguments are a {@link Work}, its size, and the number of tasks. As many warm up. */
  public static void main(String[] arguments) throws Exception {
    Runnable work = Work.valueOf(arguments[0]).ofSize(Integer.parseInt(arguments[1]));
    int tasks = Integer.parseInt(arguments[2]);
    runAll(Executors.callable(work), tasks);
    Thread.sleep(500); // The agent prepares for preemption once, when it first has time to spare.
    long start = System.nanoTime();
    runAll(Executors.callable(work), tasks);
    System.out.println(tasks * 1e9 / (System.nanoTime() - start));
  }

  private static void runAll(Callable<Object> task, int count)
      throws InterruptedException, ExecutionException {
    try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
      for (Future<?> result : executor.invokeAll(Collections.nCopies(count, task))) {
        result.get();
      }
    }
  }
}
