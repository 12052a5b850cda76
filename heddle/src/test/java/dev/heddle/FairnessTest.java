package dev.heddle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.testing.AtEachProcessorCount;
import dev.heddle.testing.Await;
import dev.heddle.testing.Harness;
import dev.heddle.testing.Median;
import dev.heddle.testing.Native;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Nothing that keeps the processors busy starves anything else. */
class FairnessTest {
  /** With a slice that never ends, sysmon cannot hide a fault by taking a processor. */
  private static Harness cooperative(int procs) {
    return new Harness(Scheduler.builder().procs(procs).slice(Duration.ofDays(1)));
  }

  @AtEachProcessorCount
  void yieldLoopsEndWhereverTheSetterComesFrom(int procs) throws Exception {
    try (var harness = cooperative(procs)) {
      List<Consumer<Task>> origins =
          List.of(
              harness::go,
              setter -> harness.go(() -> harness.go(setter)),
              setter ->
                  harness.go(
                      () -> {
                        Thread.sleep(5);
                        setter.run();
                      }));
      for (Consumer<Task> origin : origins) {
        assertPrompt(Median.of(7, () -> timeToEndYieldLoops(harness, procs, origin)));
      }
    }
  }

  private static long timeToEndYieldLoops(Harness harness, int count, Consumer<Task> origin)
      throws InterruptedException {
    var flag = new AtomicBoolean();
    var looping = new CountDownLatch(count);
    List<Thread> loops =
        harness.go(
            count,
            () -> {
              looping.countDown();
              while (!flag.get()) {
                Thread.yield();
              }
            });
    looping.await();
    long start = System.nanoTime();
    origin.accept(() -> flag.set(true));
    harness.join(loops);
    return System.nanoTime() - start;
  }

  /** The bound leaves room for eight workers to share two cores. */
  private static void assertPrompt(long nanos) {
    assertThat(Duration.ofNanos(nanos)).isLessThan(Duration.ofMillis(100));
  }

  @AtEachProcessorCount
  void bouncingPairsStarveNeitherQueuesNorTimers(int procs) throws Exception {
    try (var harness = cooperative(procs)) {
      var queuedRan = new CountDownLatch(procs);
      var bounces = new AtomicLong();
      harness.go(
          procs,
          () -> {
            harness.go(queuedRan::countDown);
            bounce(harness, bounces, () -> {});
          });
      queuedRan.await();
      Await.until("the pairs bounce", () -> bounces.get() > 10_000);
      harness.run(() -> assertPrompt(Median.time(20, () -> Thread.sleep(1))));
      assertPrompt(Median.time(20, () -> harness.run(() -> {})));
    }
  }

  @Test
  void moreChainsThanTheRingHoldsDoNotStarveTheGlobalQueue() throws Exception {
    try (var harness = cooperative(1)) {
      var bounces = new AtomicLong();
      var started = new CountDownLatch(1_000);
      harness.go(
          1_000,
          () -> {
            started.countDown();
            bounce(harness, bounces, () -> {});
          });
      harness.run(() -> Thread.sleep(1));
      assertThat(started.getCount()).isZero();
    }
  }

  @AtEachProcessorCount
  void pairsThatMakeSystemCallsDoNotStarveTimers(int procs) throws Exception {
    try (var harness = new Harness(procs)) {
      var bounces = new AtomicLong();
      harness.go(procs, () -> bounce(harness, bounces, () -> Native.sleepMicros(20)));
      Await.until("the pairs bounce", () -> bounces.get() > 200);
      harness.run(() -> assertPrompt(Median.time(20, () -> Thread.sleep(1))));
    }
  }

  @Test
  void aHeavyPairAndALightPairShareOneProcessor() throws Exception {
    var heavy = new AtomicLong();
    var light = new AtomicLong();
    try (var harness = cooperative(1)) {
      harness.go(() -> bounce(harness, heavy, () -> compute(20_000)));
      harness.go(() -> bounce(harness, light, () -> {}));
      Await.until("both work", () -> heavy.get() + light.get() > 50_000);
    }
    assertThat((double) light.get() / heavy.get()).isBetween(0.05, 20.0);
  }

  @Test
  void aGoroutineLeftInRunnextReachesAnIdleProcessor() throws Exception {
    try (var harness = cooperative(2)) {
      harness.run(
          () -> {
            var there = new Semaphore(0);
            var back = new Semaphore(0);
            int quickRounds = 50_000;
            Thread partner =
                harness.go(
                    () -> {
                      for (int round = 0; round <= quickRounds; round++) {
                        there.acquire();
                        back.release();
                      }
                    });
            for (int round = 0; round < quickRounds; round++) {
              there.release();
              back.acquire();
            }
            there.release();
            while (partner.isAlive()) {
              Thread.onSpinWait();
            }
            assertThat(back.availablePermits()).isOne();
          });
    }
  }

  @AtEachProcessorCount
  void spinnersLoseTheirProcessorsAndAllAdvance(int procs) throws Exception {
    int spinners = procs + 4;
    try (var harness = new Harness(procs)) {
      var spinning = new CountDownLatch(spinners);
      harness.go(
          spinners,
          () -> {
            spinning.countDown();
            while (!harness.stopping) {
              Thread.onSpinWait();
            }
          });
      spinning.await();
      harness.run(() -> Thread.sleep(1));
      assertThat(harness.scheduler.stats().handOffs()).isGreaterThanOrEqualTo(4);
    }
  }

  @Test
  void threadsForSpinnersComeSlowlyPastABound() throws Exception {
    try (var harness = new Harness(Scheduler.builder().procs(1).slice(Duration.ofMillis(1)))) {
      var spinning = new AtomicInteger();
      harness.go(
          100,
          () -> {
            spinning.incrementAndGet();
            while (!harness.stopping) {
              Thread.onSpinWait();
            }
          });
      Await.until("the bound is reached", () -> spinning.get() >= 10);
      long start = System.nanoTime();
      Await.until("more begin all the same", () -> spinning.get() >= 30);
      assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(400));
    }
  }

  /** Hands a turn back and forth with a new partner until the test ends. */
  private static void bounce(Harness harness, AtomicLong count, Task work) throws Exception {
    var there = new Semaphore(0);
    var back = new Semaphore(0);
    var over = new AtomicBoolean();
    harness.go(
        () -> {
          for (there.acquire(); !over.get(); there.acquire()) {
            back.release();
          }
        });
    while (!harness.stopping) {
      work.run();
      there.release();
      back.acquire();
      count.incrementAndGet();
    }
    over.set(true);
    there.release();
  }

  private static void compute(long nanos) {
    for (long start = System.nanoTime(); System.nanoTime() - start < nanos; ) {
      Thread.onSpinWait();
    }
  }
}
