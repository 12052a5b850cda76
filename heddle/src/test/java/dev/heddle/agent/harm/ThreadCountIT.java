package dev.heddle.agent.harm;

import dev.heddle.testing.Jvm;
import dev.heddle.testing.Native;
import dev.heddle.testing.Work;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A virtual thread that waits for a class initialiser blocks its carrier. */
class ThreadCountIT {
  static final class LateComer {
    public static void main(String[] arguments) throws Exception {
      Crowd.start(1_000, unused -> Work.compute(Duration.ofMinutes(1)));
      Thread.sleep(500);
      long start = System.nanoTime();
      Thread.startVirtualThread(() -> {}).join(5_000);
      Figures.print("waited, ms", (System.nanoTime() - start) / 1_000_000);
    }
  }

  @Test
  void whatAThreadStartsLaterDoesNotWaitBehindItsOwnBurst() throws Exception {
    Figures.of(Figures.twoProcessors(), LateComer.class)
        .assertFigure("waited, ms")
        .isLessThan(2_000);
  }

  static final class SlowInitialiser {
    static final class Configuration {
      static final long VALUE = load();

      private static long load() {
        Native.sleepMicros(2_000_000);
        return 1;
      }
    }

    public static void main(String[] arguments) throws Exception {
      ThreadMXBean threads = ManagementFactory.getThreadMXBean();
      int before = threads.getThreadCount();
      long start = System.nanoTime();
      Crowd.start(2_000, unused -> Work.sink = Configuration.VALUE).join();
      Figures.print("millis", Duration.ofNanos(System.nanoTime() - start).toMillis());
      Figures.print("threads added", threads.getPeakThreadCount() - before);
    }
  }

  @Test
  void pastTheJdksCeilingThreadsAreAddedSlowly() throws Exception {
    Figures figures = Figures.of(Figures.twoProcessors(), SlowInitialiser.class);
    long atTwiceThePace = 40 * figures.get("millis") / 1_000;
    figures.assertFigure("threads added").isLessThan(256 + atTwiceThePace + 20);
  }

  /** Every carrier waits for an initialiser, which waits for a lock that a virtual thread holds. */
  static final class InitialiserBehindALock {
    static final int READERS = 300;
    static final ReentrantLock LOCK = new ReentrantLock();

    static final class Registry {
      static final long VALUE = load();

      private static long load() {
        LOCK.lock();
        try {
          return 1;
        } finally {
          LOCK.unlock();
        }
      }
    }

    public static void main(String[] arguments) throws Exception {
      var held = new CountDownLatch(1);
      Crowd.start(
          1,
          unused -> {
            LOCK.lock();
            try {
              held.countDown();
              if (arguments[0].equals("asleep")) {
                Thread.sleep(700);
              } else {
                Work.compute(Duration.ofMillis(500));
              }
            } finally {
              LOCK.unlock();
            }
          });
      held.await();
      var read = new AtomicLong();
      Crowd.start(READERS, unused -> read.addAndGet(Registry.VALUE)).join();
      Figures.print("read", read.get());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"computing", "asleep"})
  void atTheCapALockHolderStillGetsAThread(String holder) throws Exception {
    Jvm jvm = Figures.twoProcessors().with("-Dheddle.maxThreads=32");
    Figures.of(jvm, InitialiserBehindALock.class, holder)
        .assertFigure("read")
        .isEqualTo(InitialiserBehindALock.READERS);
  }
}
