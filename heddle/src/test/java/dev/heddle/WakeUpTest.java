package dev.heddle;

import static dev.heddle.Go.go;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.testing.AtEachProcessorCount;
import dev.heddle.testing.Await;
import dev.heddle.testing.Harness;
import dev.heddle.testing.Jvm;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.Test;

/** No goroutine sleeps for ever, or wakes too soon. */
class WakeUpTest {
  @AtEachProcessorCount
  void timedParksRaceUnpark(int procs) throws Exception {
    var parks = new AtomicLong();
    var seeds = new AtomicLong();
    try (var harness = new Harness(procs)) {
      List<Thread> parkers =
          harness.go(
              500,
              () -> {
                var random = new SplittableRandom(seeds.incrementAndGet());
                for (int park = 0; park < 1_400; park++) {
                  LockSupport.parkNanos(1_000L << random.nextInt(11));
                }
                parks.addAndGet(1_400);
              });
      Task unpark =
          () -> {
            for (Thread parker : parkers) {
              LockSupport.unpark(parker);
            }
            Thread.sleep(1);
          };
      harness.go(
          () -> {
            while (!harness.stopping) {
              unpark.run();
            }
          });
      while (parks.get() < 350_000) {
        unpark.run();
      }
      harness.stopping = true; // The rest must wake by their timers alone.
    }
    assertThat(parks).hasValue(700_000);
  }

  @AtEachProcessorCount
  void timedMonitorWaitsRaceNotify(int procs) throws Exception {
    var monitor = new Object();
    var waits = new int[1];
    try (var harness = new Harness(procs)) {
      harness.go(
          50,
          () -> {
            for (int round = 0; round < 100; round++) {
              synchronized (monitor) {
                if (++waits[0] % 7 == 0) {
                  monitor.notifyAll();
                }
                monitor.wait(1);
              }
            }
          });
    }
    assertThat(waits).containsExactly(5_000);
  }

  @AtEachProcessorCount
  void aPlatformThreadWakesASchedulerThatIsGoingIdle(int procs) throws Exception {
    var there = new Semaphore(0);
    var served = new AtomicInteger();
    int rounds = 10_000;
    try (var harness = new Harness(procs)) {
      harness.go(
          () -> {
            for (int round = 0; round < rounds; round++) {
              there.acquire();
              served.incrementAndGet();
            }
          });
      for (int round = 1; round <= rounds; round++) {
        there.release();
        while (served.get() < round) {
          Thread.yield();
        }
        for (int pause = round % 300; pause > 0; pause--) {
          Thread.onSpinWait();
        }
      }
    }
    assertThat(served).hasValue(rounds);
  }

  @AtEachProcessorCount
  void sleepsAreNeverShortAndAnEarlierOneOvertakes(int procs) throws Exception {
    try (var harness = new Harness(procs)) {
      Thread distant = harness.go(() -> LockSupport.parkNanos(Long.MAX_VALUE));
      Thread hourly = harness.go(() -> LockSupport.parkNanos(Duration.ofHours(1).toNanos()));
      Await.until("both wait", () -> hourly.getState() == Thread.State.TIMED_WAITING);
      harness.join(
          harness.go(
              100,
              () -> {
                long nanos = ThreadLocalRandom.current().nextLong(1, 5_000_000);
                long start = System.nanoTime();
                LockSupport.parkNanos(nanos);
                assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(nanos);
              }));
      assertThat(harness.scheduler.stats().timers()).isEqualTo(2);
      distant.interrupt();
      hourly.interrupt();
      harness.join(List.of(distant, hourly));
      assertThat(harness.scheduler.stats().timers()).isZero();
    }
  }

  @Test
  void oneProcessorTakesGoroutinesFromEverywhereWithLoggingOn() throws Exception {
    Logger logger = Logger.getAnonymousLogger();
    logger.setUseParentHandlers(false);
    logger.addHandler(new StreamHandler(OutputStream.nullOutputStream(), new SimpleFormatter()));
    var logged = new CountDownLatch(3 * 1_000);
    Task log =
        () -> {
          logger.info("started");
          logged.countDown();
        };
    try (var harness = new Harness(1)) {
      for (int round = 0; round < 1_000; round++) {
        harness.go(log);
        harness.go(
            () -> {
              go(log);
              synchronized (logger) {
                Thread.sleep(Duration.ofNanos(10_000));
                go(log);
              }
            });
      }
      logged.await();
    }
    assertThat(logged.getCount()).isZero();
  }

  @AtEachProcessorCount
  void overflowingTheStackInsideTheSchedulerHarmsNobodyElse(int procs) throws Exception {
    var bystanders = new CountDownLatch(2 * 200);
    try (var harness = new Harness(procs)) {
      harness.run(WakeUpTest::useScheduler); // Linking a lambda at the brink would fail for good.
      List<Thread> overflowing =
          harness.go(
              2,
              () -> {
                for (int round = 0; round < 200; round++) {
                  go(bystanders::countDown);
                  if (round % 20 == 0) {
                    assertThat(useSchedulerAtTheBrink()).isPositive();
                  }
                }
              });
      harness.join(overflowing);
      harness.run(() -> Thread.sleep(1));
    }
    assertThat(bystanders.getCount()).isZero();
  }

  /** Overflows the stack, then retries one frame higher each time. Returns the failures. */
  private static int useSchedulerAtTheBrink() {
    int[] failures = {0};
    descend(failures);
    return failures[0];
  }

  @SuppressWarnings("InfiniteRecursion") // It ends by overflowing.
  private static void descend(int[] failures) {
    try {
      descend(failures);
    } catch (StackOverflowError brink) {
      failures[0]++;
      useScheduler();
    }
  }

  private static void useScheduler() {
    go(() -> {});
    Go.blocking(() -> null);
  }

  @Test
  void runningOutOfMemoryLeavesTheSchedulerWorking() throws Exception {
    Jvm.library().with("-Xmx48m").run(OutOfMemory.class).succeeded();
  }

  static class OutOfMemory {
    public static void main(String[] arguments) throws Exception {
      for (int procs : new int[] {1, 2, 8}) {
        try (var harness = new Harness(procs)) {
          var exhausted = new AtomicInteger();
          harness.run(
              () -> {
                var hoard = new ArrayList<byte[]>();
                try {
                  while (true) {
                    hoard.add(new byte[100_000]);
                    go(() -> {});
                  }
                } catch (OutOfMemoryError expected) {
                  int hoarded = hoard.size();
                  hoard.clear();
                  exhausted.set(hoarded);
                }
              });
          harness.join(harness.go(1_000, () -> Thread.sleep(1)));
          assertThat(exhausted).hasPositiveValue();
        }
      }
    }
  }
}
