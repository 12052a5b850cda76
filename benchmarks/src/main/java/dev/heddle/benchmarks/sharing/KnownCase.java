package dev.heddle.benchmarks.sharing;

import dev.heddle.benchmarks.sharing.Census.Count;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Checks the probes and the census against four threads whose sharing is known. */
final class KnownCase extends Thread implements Recorder.Holder {
  private static final int THREADS = 4;
  private static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(long[].class);
  private static final AtomicInteger ATOMIC = new AtomicInteger();
  private static final long[] ADJACENT = new long[THREADS];
  private static final int[] SPACED = new int[16 * THREADS];
  private static final Cell COMMON = new Cell();
  private static final List<Cell> PAIRS = List.of(new Cell(), new Cell());
  private static final List<Task> TASKS = Stream.generate(Task::new).limit(Census.MANY).toList();

  private static class Cell {
    long value;
  }

  private static final class Task extends Cell {}

  private final int processor;

  private KnownCase(int processor) {
    this.processor = processor;
  }

  @Override
  public int heldIndex() {
    return processor;
  }

  @Override
  public void run() {
    COMMON.value++; // A shared write, and a read.
    ATOMIC.incrementAndGet(); // A shared write.
    ELEMENT.setRelease(ADJACENT, processor, 1L); // A shared write, though to its own element.
    SPACED[16 * processor]++; // Neither, since the line is its own.
    PAIRS.get(processor / 2).value++; // Only a read, since two threads are too few.
    TASKS.forEach(task -> task.value++); // Neither, since there are many.
  }

  /** Throws unless the counts are right. */
  static void check() throws InterruptedException {
    Recorder recorder = Recorder.open();
    for (int processor = 0; processor < THREADS; processor++) {
      var thread = new KnownCase(processor);
      thread.start();
      thread.join();
    }
    Recorder.close();
    var census = new Census(recorder.touches(), THREADS);
    var counted = Stream.of(Count.values()).map(census::total).toList();
    // Each of the three shared lines, and of the three that are read, has one owner.
    if (!counted.equals(
        List.of(3L * THREADS, 3L * (THREADS - 1), 2L * THREADS, 2L * THREADS - 3))) {
      throw new IllegalStateException("the known case was counted as " + counted);
    }
  }
}
