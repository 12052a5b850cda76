package dev.heddle.agent.harm;

import dev.heddle.diag.Diagnostics;
import dev.heddle.testing.Jvm;
import dev.heddle.testing.Work;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A stock JDK begins only as many computations as it has processors, and heaps are sized so. */
class SmallHeapIT {
  private static final Jvm SMALL_HEAP = Figures.twoProcessors().with("-Xmx64m");

  /** Requests that each hold half a megabyte while they compute. */
  static final class Requests {
    final AtomicInteger served = new AtomicInteger();
    final AtomicInteger outOfMemory = new AtomicInteger();

    void serve() {
      try {
        var scratch = new byte[500_000];
        Work.compute(Duration.ofMillis(5));
        Work.sink = Arrays.hashCode(scratch);
        served.incrementAndGet();
      } catch (OutOfMemoryError full) {
        outOfMemory.incrementAndGet();
      }
    }
  }

  static final class Burst {
    static final int SIZE = 300;

    public static void main(String[] arguments) throws Exception {
      boolean parkedFirst = Boolean.parseBoolean(arguments[0]);
      var requests = new Requests();
      for (int warmUp = 0; warmUp < 10; warmUp++) {
        new Requests().serve();
      }
      var arrived = new CountDownLatch(parkedFirst ? SIZE : 0);
      var gate = new CountDownLatch(parkedFirst ? 1 : 0);
      Crowd crowd =
          Crowd.start(
              SIZE,
              unused -> {
                arrived.countDown();
                gate.await();
                requests.serve();
              });
      arrived.await();
      gate.countDown();
      crowd.join();
      Figures.print("served", requests.served.get());
    }
  }

  @Test
  void aBurstOfNewThreadsFits() throws Exception {
    Figures.of(SMALL_HEAP, Burst.class, false).assertFigure("served").isEqualTo(Burst.SIZE);
  }

  @Test
  void aBurstOfParkedThreadsReleasedAtOnceFits() throws Exception {
    Figures.of(SMALL_HEAP, Burst.class, true).assertFigure("served").isEqualTo(Burst.SIZE);
  }

  /** Requests arrive one by one, and nothing shows what they need until they have run a while. */
  static final class LateAllocation {
    public static void main(String[] arguments) throws Exception {
      Work.compute(Duration.ofMillis(100));
      var failed = new AtomicInteger();
      for (int round = 0; round < 3; round++) {
        Crowd.start(
                20,
                index -> {
                  Thread.sleep(100 + 2L * index);
                  try {
                    Work.compute(Duration.ofMillis(3));
                    var scratch = new byte[20 << 20];
                    Work.compute(Duration.ofMillis(12));
                    Work.sink = scratch[(int) (Work.sink & 7)];
                  } catch (OutOfMemoryError full) {
                    failed.incrementAndGet();
                  }
                })
            .join();
      }
      Figures.print("out of memory", failed.get());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"no.such.name", "*"})
  void requestsThatAllocateLateFit(String withoutChecks) throws Exception {
    Jvm jvm = Figures.twoProcessors().with("-Xmx128m", "-Dheddle.exclude=" + withoutChecks);
    Figures.of(jvm, LateAllocation.class).assertFigure("out of memory").isZero();
  }

  /**
   * Each array is a small part of the heap, but a large part of what the cache leaves. Two requests
   * come early, since nothing can warn of the very first such array.
   */
  static final class BesideACache {
    private static final byte[][] CACHE = new byte[3_000][100_000];

    public static void main(String[] arguments) throws Exception {
      Work.sink = Work.RECURSION.once();
      var failed = new AtomicInteger();
      var gate = new CountDownLatch(1);
      Crowd crowd =
          Crowd.start(
              40,
              index -> {
                if (index < 2) {
                  Thread.sleep(400 + 200L * index);
                } else {
                  gate.await();
                }
                try {
                  Work.recurse(Duration.ofMillis(10));
                  var scratch = new byte[35 << 20];
                  Work.recurse(Duration.ofMillis(30));
                  Work.sink = scratch[(int) (Work.sink & 7)] ^ CACHE[index][0];
                } catch (OutOfMemoryError full) {
                  failed.incrementAndGet();
                }
              });
      Thread.sleep(800);
      Heartbeat.sleeper();
      gate.countDown();
      crowd.join();
      Figures.print("out of memory", failed.get());
    }
  }

  @Test
  void aWokenCrowdThatAllocatesLateFitsBesideACache() throws Exception {
    Figures.of(Figures.twoProcessors().with("-Xmx512m"), BesideACache.class)
        .assertFigure("out of memory")
        .isZero();
  }

  /**
   * All the buffers fit together, since the JDK itself may fail a thread that has to wait for one.
   */
  static final class DirectBuffers {
    public static void main(String[] arguments) throws Exception {
      Work.compute(Duration.ofMillis(100));
      var gate = new CountDownLatch(1);
      var holding = new AtomicInteger();
      var most = new AtomicInteger();
      Crowd crowd =
          Crowd.start(
              12,
              unused -> {
                gate.await();
                var scratch = ByteBuffer.allocateDirect(5 << 20);
                most.accumulateAndGet(holding.incrementAndGet(), Math::max);
                Work.compute(Duration.ofMillis(90));
                holding.addAndGet(scratch.get(0) - 1);
              });
      Thread.sleep(600);
      gate.countDown();
      crowd.join();
      Figures.print("held at once", most.get());
    }
  }

  @Test
  void aCrowdThatTakesDirectBuffersLeavesRoomForMore() throws Exception {
    Figures.of(SMALL_HEAP, DirectBuffers.class).assertFigure("held at once").isLessThan(9);
  }

  /** Each task outlasts its youth where there is no check, and might only then fill memory. */
  static final class Unstoppable {
    private static long recurseUntil(long end, int depth) {
      return depth == 0 || System.nanoTime() >= end
          ? 1
          : recurseUntil(end, depth - 1) + recurseUntil(end, depth - 1);
    }

    public static void main(String[] arguments) throws Exception {
      Diagnostics.setPreemptionEnabled(false);
      var begun = new AtomicInteger();
      var most = new AtomicInteger();
      Crowd.start(
              12,
              unused -> {
                most.accumulateAndGet(begun.incrementAndGet(), Math::max);
                Work.sink = recurseUntil(System.nanoTime() + 400_000_000, 60);
                begun.decrementAndGet();
              })
          .join();
      Figures.print("begun at once", most.get());
    }
  }

  @Test
  void fewOfABurstAreBegunWhereNoneCanBeStopped() throws Exception {
    Figures.of(SMALL_HEAP, Unstoppable.class).assertFigure("begun at once").isLessThan(8);
  }

  static final class Newcomer {
    static final int BURST = 2_000;

    public static void main(String[] arguments) throws Exception {
      var requests = new Requests();
      Crowd.start(BURST, unused -> requests.serve());
      while (requests.served.get() + requests.outOfMemory.get() < 100) {
        Thread.sleep(10);
      }
      var overtaken = new FutureTask<>(() -> BURST - requests.served.get());
      Thread.ofPlatform().start(() -> Thread.startVirtualThread(overtaken));
      Figures.print("overtaken", overtaken.get());
      Figures.print("out of memory", requests.outOfMemory.get());
    }
  }

  @Test
  void whatAnotherThreadStartsGoesAheadOfABurstThatIsHeldBack() throws Exception {
    Figures figures = Figures.of(SMALL_HEAP, Newcomer.class);
    figures.assertFigure("out of memory").isZero();
    figures.assertFigure("overtaken").isGreaterThan(Newcomer.BURST * 3 / 4);
  }

  static final class Litter {
    @SuppressWarnings("NonFinalStaticField") // Keeps the compiler from dropping the allocation.
    static volatile byte[] garbage;

    public static void main(String[] arguments) throws Exception {
      Crowd.start(
          8,
          unused -> {
            while (true) {
              garbage = new byte[50_000];
              Work.sink = Work.mix(10_000);
            }
          });
      long longest = 0;
      for (int probe = 0; probe < 20; probe++) {
        Thread.sleep(40);
        long start = System.nanoTime();
        Crowd.start(1, unused -> {}).join();
        longest = Math.max(longest, System.nanoTime() - start);
      }
      Figures.print("longest wait", Duration.ofNanos(longest).toMillis());
    }
  }

  @Test
  void garbageAloneDoesNotHoldNewThreadsBackForLong() throws Exception {
    Figures.of(SMALL_HEAP, Litter.class).assertFigure("longest wait").isLessThan(1_500);
  }
}
