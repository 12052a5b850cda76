package dev.heddle.agent;

import static dev.heddle.agent.VirtualThreads.call;
import static dev.heddle.agent.VirtualThreads.run;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.Go;
import dev.heddle.Mode;
import dev.heddle.Scheduler;
import dev.heddle.testing.AtEachProcessorCount;
import dev.heddle.testing.Await;
import dev.heddle.testing.Jvm;
import dev.heddle.testing.Median;
import dev.heddle.testing.Native;
import java.io.FileInputStream;
import java.io.RandomAccessFile;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.Pipe;
import java.nio.channels.Selector;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.io.TempDir;

/** Ways in which an unchanged program monopolises or blocks its carriers. */
class SchedulingUnderAgent {
  @TempDir Path folder;

  private static void assertTicks() throws Exception {
    long sleep = call(() -> Median.time(20, () -> Thread.sleep(1))).get();
    assertThat(Duration.ofNanos(sleep)).isLessThan(Duration.ofMillis(100));
  }

  @Test
  void everyVirtualThreadRunsOnHeddle() throws Exception {
    assertThat(Go.mode()).isEqualTo(Mode.AGENT);
    assertThat(call(() -> Thread.currentThread().toString()).get()).contains("@heddle-worker-");
    var sleeper = run(() -> LockSupport.parkNanos(Long.MAX_VALUE / 2)).parked();
    assertThat(Scheduler.global().stats().timers()).isPositive();
    sleeper.thread().interrupt();
  }

  @AtEachProcessorCount
  void readersOfAnEmptyFifoHoldUpNobody(int procs) throws Exception {
    String fifo = folder.resolve("fifo").toString();
    Jvm.finish(new ProcessBuilder("mkfifo", fifo)).succeeded();
    try (var writer = new RandomAccessFile(fifo, "rw");
        var threads = new VirtualThreads(procs)) {
      threads.start(
          2 * procs,
          () -> {
            try (var in = new FileInputStream(fifo)) {
              assertThat(in.read()).isZero();
            }
          });
      assertTicks();
      writer.write(new byte[2 * procs]);
    }
  }

  @AtEachProcessorCount
  void aCrowdOfNativeCallsAllFinish(int procs) throws Exception {
    try (var threads = new VirtualThreads(procs)) {
      threads.start(300, () -> Native.sleepMicros(20_000));
      assertTicks();
    }
  }

  @Test
  void lookupsAndFileSyncsHandOffAtOnce() throws Exception {
    Path file = Files.createFile(folder.resolve("synced"));
    try (var threads = new VirtualThreads(2);
        var channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
      List<VirtualThreads.Body> calls =
          List.of(() -> channel.force(true), () -> InetAddress.getAllByName("LocalHost"));
      for (VirtualThreads.Body blocking : calls) {
        long before = Scheduler.global().stats().handOffs();
        run(blocking).get();
        assertThat(Scheduler.global().stats().handOffs()).isGreaterThan(before);
      }
      threads.start(1, SchedulingUnderAgent::assertTicks);
    }
  }

  @Test
  @EnabledForJreRange(maxVersion = 21) // Later, both unmount.
  @SuppressWarnings("WaitNotInLoop") // It waits for nothing.
  void soDoWaitsOnMonitorsAndSelectorsThatKeepTheirCarrier() throws Exception {
    var monitor = new Object();
    try (var selector = Selector.open()) {
      List<VirtualThreads.Body> waits =
          List.of(
              () -> selector.select(1),
              () -> {
                synchronized (monitor) {
                  monitor.wait(1);
                }
              });
      for (VirtualThreads.Body wait : waits) {
        long before = Scheduler.global().stats().handOffs();
        run(wait).get();
        assertThat(Scheduler.global().stats().handOffs()).isGreaterThan(before);
      }
    }
  }

  private static final ReentrantLock INITIALISER_LOCK = new ReentrantLock();

  private static final class NeedsLock {
    static final int VALUE;

    static {
      INITIALISER_LOCK.lock();
      try {
        VALUE = 42;
      } finally {
        INITIALISER_LOCK.unlock();
      }
    }
  }

  @Test
  void aClassInitialiserMayWaitForASleepersLock() throws Exception {
    try (var threads = new VirtualThreads(2)) {
      run(() -> {
            INITIALISER_LOCK.lock();
            try {
              Thread.sleep(200);
            } finally {
              INITIALISER_LOCK.unlock();
            }
          })
          .parked();
      threads.start(8, () -> assertThat(NeedsLock.VALUE).isEqualTo(42));
    }
  }

  private static final AtomicBoolean RELEASE_INITIALISER = new AtomicBoolean();

  private static final class SpinsWhilePinned {
    static final long TURNS = spin();

    private static long spin() {
      long turns = 1;
      while (!RELEASE_INITIALISER.get()) {
        turns++;
      }
      return turns;
    }
  }

  @Test
  void aPinnedSpinnerLosesItsProcessor() throws Exception {
    try (var threads = new VirtualThreads(1)) {
      threads.start(1, () -> assertThat(SpinsWhilePinned.TURNS).isPositive());
      assertTicks();
      RELEASE_INITIALISER.set(true);
    }
  }

  @AtEachProcessorCount
  void yieldLoopsEndWhenASocketWakesTheSetter(int procs) throws Exception {
    var flag = new AtomicBoolean();
    Pipe pipe = Pipe.open();
    try (var source = pipe.source();
        var sink = pipe.sink();
        var threads = new VirtualThreads(procs)) {
      run(() -> flag.set(source.read(ByteBuffer.allocate(1)) == 1)).parked();
      threads.start(
          procs,
          () -> {
            while (!flag.get()) {
              Thread.yield();
            }
          });
      assertTicks();
      sink.write(ByteBuffer.allocate(1));
      Await.until("the reader has run", flag::get);
    }
  }

  @AtEachProcessorCount
  void bouncingPairsHoldUpNobody(int procs) throws Exception {
    try (var threads = new VirtualThreads(procs)) {
      for (int pair = 0; pair < procs; pair++) {
        var queue = new SynchronousQueue<Boolean>();
        threads.start(
            1,
            () -> {
              while (!threads.stopping) {
                queue.put(true);
              }
              queue.put(false);
            });
        threads.start(
            1,
            () -> {
              while (queue.take()) {
                // Takes the next.
              }
            });
      }
      assertTicks();
    }
  }

  @AtEachProcessorCount
  void timedWaitsRaceTheirWakers(int procs) throws Exception {
    var permits = new Semaphore(0);
    var taken = new AtomicInteger();
    try (var threads = new VirtualThreads(procs)) {
      threads.start(
          200,
          () -> {
            for (int round = 0; round < 200; round++) {
              long micros = ThreadLocalRandom.current().nextLong(1, 1_000);
              taken.addAndGet(permits.tryAcquire(micros, TimeUnit.MICROSECONDS) ? 1 : 0);
            }
          });
      for (int permit = 0; permit < 20_000; permit++) {
        permits.release();
      }
    }
    assertThat(taken.get() + permits.availablePermits()).isEqualTo(20_000);
  }

  @AtEachProcessorCount
  void everySpinnerKeepsAdvancingAndPreemptionKeepsLocksExclusive(int procs) throws Exception {
    int count = 5 * procs;
    var turns = new AtomicLongArray(count);
    var next = new AtomicInteger();
    var guarded = new long[1];
    try (var threads = new VirtualThreads(procs)) {
      threads.start(
          count,
          () -> {
            int own = next.getAndIncrement();
            while (!threads.stopping) {
              if (turns.incrementAndGet(own) % 100_000 == 0) {
                synchronized (guarded) {
                  long before = guarded[0];
                  for (long step = 0; step < 100_000; step++) {
                    guarded[0]++;
                  }
                  assertThat(guarded[0]).isEqualTo(before + 100_000);
                }
              }
            }
          });
      for (int round = 0; round < 2; round++) {
        var seen = new long[count];
        Arrays.setAll(seen, turns::get);
        for (int index = 0; index < count; index++) {
          int spinner = index;
          Await.until("spinner advances", () -> turns.get(spinner) > seen[spinner]);
        }
      }
    }
    assertThat(Scheduler.global().stats().preemptions()).isPositive();
  }

  @Test
  void aSleeperGoesAheadOfACrowdOfNewSpinners() throws Exception {
    var begun = new AtomicInteger();
    var sleeping = new CountDownLatch(1);
    try (var threads = new VirtualThreads(1)) {
      var sleeper =
          call(
              () -> {
                sleeping.countDown();
                int most = 0;
                for (int seen = 0; seen < 100; seen = begun.get()) {
                  Thread.sleep(1);
                  most = Math.max(most, begun.get() - seen);
                }
                return most;
              });
      sleeping.await();
      threads.start(
          100,
          () -> {
            begun.incrementAndGet();
            while (!threads.stopping) {
              Thread.onSpinWait();
            }
          });
      assertThat(sleeper.get()).as("spinners begun during one sleep").isLessThan(25);
    }
  }

  @Test
  void aFloodOfShortThreadsAndALongOneEachKeepAShare() throws Exception {
    var turns = new AtomicLong();
    var floodDone = new AtomicLong();
    try (var threads = new VirtualThreads(1)) {
      threads.start(
          1,
          () -> {
            while (!threads.stopping) {
              turns.incrementAndGet();
            }
          });
      threads.start(1, SchedulingUnderAgent::assertTicks);
      long alone = Median.of(5, () -> gainIn50Millis(turns));
      threads.start(
          20,
          () -> {
            while (!threads.stopping) {
              run(floodDone::incrementAndGet).get();
            }
          });
      Await.until("the flood rises", () -> floodDone.get() > 20_000);
      assertThat(Median.of(9, () -> gainIn50Millis(turns))).isGreaterThan(alone / 20);
      assertThat(Median.of(5, () -> gainIn50Millis(floodDone))).isGreaterThan(1_000);
    }
  }

  private static long gainIn50Millis(AtomicLong count) throws InterruptedException {
    long before = count.get();
    Thread.sleep(50);
    return count.get() - before;
  }

  /** Taking its whole youth, each waiter would keep the holder waiting for a tenth of a second. */
  @Test
  void spinnersGoBehindThePreemptedThreadThatTheyWaitFor() throws Exception {
    var turns = new AtomicLong();
    try (var threads = new VirtualThreads(1)) {
      threads.start(
          1,
          () -> {
            while (!threads.stopping) {
              turns.incrementAndGet();
            }
          });
      Thread.sleep(200);
      long alone = Median.of(3, () -> gainIn50Millis(turns));
      var begun = new CountDownLatch(10);
      threads.start(
          10,
          () -> {
            begun.countDown();
            while (!threads.stopping) {
              Thread.onSpinWait();
            }
          });
      begun.await();
      assertThat(Median.of(9, () -> gainIn50Millis(turns))).isGreaterThan(alone / 4);
    }
  }
}
