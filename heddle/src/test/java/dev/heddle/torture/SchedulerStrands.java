package dev.heddle.torture;

import static dev.heddle.Go.go;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.Context;
import dev.heddle.ErrGroup;
import dev.heddle.Go;
import dev.heddle.Scheduler;
import dev.heddle.internal.sched.SchedulerCore;
import dev.heddle.testing.Native;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.LongStream;

/** Work that strains the scheduler itself. */
final class SchedulerStrands {
  private SchedulerStrands() {}

  /** Runs {@code count} goroutines, each with a generator of its own, and rethrows a failure. */
  static void together(int count, SplittableRandom random, Strand body) throws Exception {
    try (var group = ErrGroup.open(Context.background())) {
      for (int index = 0; index < count; index++) {
        SplittableRandom own = random.split();
        group.go(() -> body.round(own));
      }
      group.await();
    }
  }

  static void spawn(SplittableRandom random) throws Exception {
    int depth = random.nextInt(1, 11);
    var ran = new LongAdder();
    var done = new CountDownLatch((2 << depth) - 1);
    branch(depth, ran, done);
    done.await();
    assertThat(ran.sum()).isEqualTo((2 << depth) - 1);
  }

  private static void branch(int depth, LongAdder ran, CountDownLatch done) {
    if (depth > 0) {
      go(() -> branch(depth - 1, ran, done));
      Thread.startVirtualThread(() -> branch(depth - 1, ran, done));
    }
    ran.increment();
    done.countDown();
  }

  static void pool(SplittableRandom random) {
    var ran = new LongAdder();
    int tasks = random.nextInt(1, 500);
    try (var pool = Scheduler.global().newPool(random.nextInt(1, 20))) {
      for (int task = 0; task < tasks; task++) {
        long pause = random.nextInt(8) == 0 ? random.nextLong(200_000) : 0;
        pool.execute(
            () -> {
              LockSupport.parkNanos(pause);
              ran.increment();
            });
      }
    }
    assertThat(ran.sum()).isEqualTo(tasks);
  }

  static void locks(SplittableRandom random) throws Exception {
    var lock = new ReentrantLock(random.nextBoolean());
    var counts = new int[2];
    together(
        6,
        random,
        own -> {
          for (int step = 0; step < 10; step++) {
            lock.lock();
            try {
              int seen = counts[0];
              LockSupport.parkNanos(own.nextLong(-50_000, 50_000));
              counts[0] = seen + 1;
            } finally {
              lock.unlock();
            }
            synchronized (counts) {
              int seen = counts[1];
              Thread.yield();
              counts[1] = seen + 1;
              counts.notifyAll();
              while (counts[1] == seen + 1 && own.nextInt(4) == 0) {
                counts.wait(1);
              }
            }
          }
        });
    assertThat(counts).containsExactly(60, 60);
  }

  static void sleeps(SplittableRandom random) throws Exception {
    together(
        30,
        random,
        own -> {
          var nap = Duration.ofNanos(own.nextLong(1, 3_000_000));
          long start = System.nanoTime();
          Thread.sleep(nap);
          assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(nap.toNanos());
        });
  }

  static void nativeCalls(SplittableRandom random) throws Exception {
    together(
        random.nextInt(1, 12),
        random,
        own -> {
          int micros = 1 << own.nextInt(15);
          if (own.nextBoolean()) {
            Native.sleepMicros(micros);
          } else {
            Go.blocking(
                () -> {
                  Native.sleepMicros(micros);
                  return null;
                });
          }
          spawn(own.split());
        });
  }

  static void spinners(SplittableRandom random) throws Exception {
    together(
        random.nextInt(1, 5),
        random,
        own -> {
          long count = own.nextLong(1, 10_000_000);
          long sum =
              switch (own.nextInt(3)) {
                case 0 -> sumByLoop(count);
                case 1 -> sumByHalves(0, count);
                default -> LongStream.range(0, count).map(value -> value).sum();
              };
          assertThat(sum).isEqualTo(count * (count - 1) / 2);
        });
    Thread.sleep(random.nextInt(60));
  }

  private static long sumByLoop(long count) {
    long sum = 0;
    for (long value = 0; value < count; value++) {
      sum += value;
    }
    return sum;
  }

  private static long sumByHalves(long from, long to) {
    long middle = (from + to) / 2;
    return to - from == 1 ? from : sumByHalves(from, middle) + sumByHalves(middle, to);
  }

  /** Mostly the count that the run was given, and now and then another. */
  static void resize(SplittableRandom random, int usual) throws InterruptedException {
    var scheduler = SchedulerCore.global().asForkJoinPool();
    int procs = random.nextInt(1, 10);
    scheduler.setParallelism(procs);
    assertThat(Scheduler.global().stats().procs()).isEqualTo(procs);
    Thread.sleep(random.nextInt(30));
    scheduler.setParallelism(usual);
    Thread.sleep(random.nextInt(400));
  }
}
