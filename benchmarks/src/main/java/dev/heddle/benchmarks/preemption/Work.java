package dev.heddle.benchmarks.preemption;

import dev.heddle.benchmarks.Report;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.DoubleStream;

/** Computations that end, and whose length is set by a size. */
enum Work {
  /** The program's own arithmetic. The size is the number of turns. */
  LOOP("in a loop"),
  /** One call of the JDK's sort. The size is the number of elements. */
  SORT("in the JDK");

  private static final int CORRECTIONS = 6;

  @SuppressWarnings("NonFinalStaticField") // Keeps the compiler from dropping the work.
  static volatile long sink;

  final String title;

  Work(String title) {
    this.title = title;
  }

  /** A task that does the same work each time, and that many threads may run at once. */
  Runnable ofSize(int size) {
    return switch (this) {
      case LOOP -> () -> sink = scramble(size);
      case SORT -> {
        int[] numbers = new Random(1).ints(size).toArray();
        yield () -> {
          int[] copy = numbers.clone();
          Arrays.sort(copy);
          sink = copy[0];
        };
      }
    };
  }

  /**
   * The size that takes this long in this JVM. The guess is corrected several times, because the
   * first runs are not yet compiled and a sort's time is not proportional to its size.
   */
  int sizeFor(double millis) {
    int size = 10_000;
    for (int correction = 0; correction < CORRECTIONS; correction++) {
      size = Math.toIntExact(Math.round(size * millis / typicalMillis(ofSize(size))));
    }
    return size;
  }

  private static double typicalMillis(Runnable task) {
    var samples = DoubleStream.builder();
    long end = System.nanoTime() + 150_000_000;
    for (long start = System.nanoTime(); start < end; start = System.nanoTime()) {
      task.run();
      samples.add((System.nanoTime() - start) / 1e6);
    }
    return Report.median(samples.build().toArray());
  }

  private static long scramble(int turns) {
    long value = 1;
    for (long turn = 0; turn < turns; turn++) {
      value = (value * 31 + turn) ^ (value >>> 7);
    }
    return value;
  }
}
