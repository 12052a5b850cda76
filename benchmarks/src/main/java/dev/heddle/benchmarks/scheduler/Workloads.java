package dev.heddle.benchmarks.scheduler;

import dev.heddle.Context;
import dev.heddle.ErrGroup;
import dev.heddle.Go;
import dev.heddle.Scheduler;
import dev.heddle.Ticker;
import dev.heddle.WaitGroup;
import dev.heddle.benchmarks.Report;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/** Runs {@code WORKLOAD SIZE heddle|jdk} and prints one figure. Go's twin is scheduler.go. */
public final class Workloads {
  private static final int OPERATIONS = 1_000_000;
  private static final int WARM_UPS = 2;
  private static final int MEASURES = 3;
  private static final int WAKES = 50;

  private Workloads() {}

  /** See the class. */
  public static void main(String[] arguments) throws Exception {
    int size = Integer.parseInt(arguments[1]);
    boolean heddle = arguments[2].equals("heddle");
    Executor spawn = heddle ? task -> Go.go(task::run) : Thread::startVirtualThread;
    Executor chosen =
        switch (arguments[0] + " " + arguments[2]) {
          case "executor heddle" -> Scheduler.global().newExecutor();
          case "executor jdk" -> Executors.newVirtualThreadPerTaskExecutor();
          case "pool heddle" -> Scheduler.global().newPool(10_000);
          default -> spawn;
        };
    Callable<Double> workload =
        switch (arguments[0]) {
          case "yield" -> () -> yields(spawn, size);
          case "sleepers" -> () -> cpuEach(spawn, size, () -> repeat(WAKES, Workloads::nap));
          case "tickers" -> () -> cpuEach(spawn, size, () -> ticks(heddle));
          case "wait-group" -> () -> heddle ? waitGroups(size) : batches(spawn, size);
          case "err-group" -> () -> heddle ? errGroup(size) : limited(size);
          case "lateness" -> () -> lateness(size * 1_000L, 1_000, 99);
          default -> () -> batches(chosen, size);
        };
    var samples = new double[WARM_UPS + MEASURES];
    for (int round = 0; round < samples.length; round++) {
      var run = new FutureTask<>(workload);
      (arguments[0].equals("outside") ? (Executor) Runnable::run : spawn).execute(run);
      samples[round] = run.get();
    }
    System.out.println(Report.median(Arrays.copyOfRange(samples, WARM_UPS, samples.length)));
  }

  private static double batches(Executor executor, int size) throws InterruptedException {
    long start = System.nanoTime();
    for (int batch = 0; batch < OPERATIONS / size; batch++) {
      together(executor, size, () -> {});
    }
    return (double) (System.nanoTime() - start) / OPERATIONS;
  }

  private static double yields(Executor executor, int count) throws InterruptedException {
    long start = System.nanoTime();
    together(executor, count, () -> repeat(OPERATIONS / count, Thread::yield));
    return (double) (System.nanoTime() - start) / OPERATIONS;
  }

  private static double waitGroups(int size) throws InterruptedException {
    long start = System.nanoTime();
    for (int batch = 0; batch < OPERATIONS / size; batch++) {
      var group = new WaitGroup();
      repeat(size, () -> group.go(() -> {}));
      group.await();
    }
    return (double) (System.nanoTime() - start) / OPERATIONS;
  }

  private static double errGroup(int limit) throws InterruptedException, ExecutionException {
    long start = System.nanoTime();
    try (var group = ErrGroup.open(Context.background(), limit)) {
      for (int task = 0; task < OPERATIONS; task++) {
        group.go(() -> {});
      }
      group.await();
    }
    return (double) (System.nanoTime() - start) / OPERATIONS;
  }

  /** The JDK's nearest to a group with a limit. */
  private static double limited(int limit) throws InterruptedException {
    long start = System.nanoTime();
    var permits = new Semaphore(limit);
    try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
      for (int task = 0; task < OPERATIONS; task++) {
        permits.acquire();
        executor.execute(permits::release);
      }
    }
    return (double) (System.nanoTime() - start) / OPERATIONS;
  }

  /** The process's CPU time for each of the {@link #WAKES} wake-ups of each thread. */
  private static double cpuEach(Executor executor, int count, Runnable body)
      throws InterruptedException {
    long start = Idle.processCpuNanos();
    together(executor, count, body);
    return (double) (Idle.processCpuNanos() - start) / (WAKES * count);
  }

  private static void nap() {
    LockSupport.parkNanos(1_000_000);
  }

  /** The JDK has no ticker, so there the thread sleeps. */
  private static void ticks(boolean heddle) {
    if (!heddle) {
      repeat(WAKES, Workloads::nap);
      return;
    }
    var ticker = Ticker.every(Duration.ofMillis(1));
    try {
      for (int tick = 0; tick < WAKES; tick++) {
        ticker.receive();
      }
    } catch (InterruptedException unexpected) {
      throw new IllegalStateException(unexpected);
    } finally {
      ticker.stop();
    }
  }

  /** A percentile, in microseconds, of how late the caller wakes from a sleep. */
  public static double lateness(long sleepNanos, int sleeps, int percentile)
      throws InterruptedException {
    var late = new long[sleeps];
    for (int index = 0; index < sleeps; index++) {
      long start = System.nanoTime();
      Thread.sleep(sleepNanos / 1_000_000, (int) (sleepNanos % 1_000_000));
      late[index] = System.nanoTime() - start - sleepNanos;
    }
    Arrays.sort(late);
    return late[(sleeps - 1) * percentile / 100] / 1e3;
  }

  private static void together(Executor executor, int count, Runnable body)
      throws InterruptedException {
    var done = new CountDownLatch(count);
    for (int index = 0; index < count; index++) {
      executor.execute(
          () -> {
            body.run();
            done.countDown();
          });
    }
    done.await();
  }

  private static void repeat(int times, Runnable action) {
    for (int time = 0; time < times; time++) {
      action.run();
    }
  }
}
