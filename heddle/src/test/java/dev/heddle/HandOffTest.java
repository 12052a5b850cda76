package dev.heddle;

import static dev.heddle.Go.go;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.testing.AtEachProcessorCount;
import dev.heddle.testing.Await;
import dev.heddle.testing.Harness;
import dev.heddle.testing.Jvm;
import dev.heddle.testing.Native;
import java.io.FileInputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Goroutines that block their OS thread do not hold up the rest. */
class HandOffTest {
  @TempDir Path folder;

  private static void tick(Harness harness) throws InterruptedException {
    harness.run(
        () -> {
          for (int tick = 0; tick < 20; tick++) {
            Thread.sleep(1);
          }
        });
  }

  @AtEachProcessorCount
  void aTickerTicksBesideReadersOfAnEmptyFifo(int procs) throws Exception {
    String fifo = folder.resolve("fifo").toString();
    Jvm.finish(new ProcessBuilder("mkfifo", fifo)).succeeded();
    try (var writer = new RandomAccessFile(fifo, "rw");
        var harness = new Harness(procs)) {
      var reading = new CountDownLatch(2 * procs);
      harness.go(
          2 * procs,
          () -> {
            try (var in = new FileInputStream(fifo)) {
              reading.countDown();
              assertThat(in.read()).isZero();
            }
          });
      reading.await();
      tick(harness);
      writer.write(new byte[2 * procs]);
    }
  }

  @AtEachProcessorCount
  void aTickerTicksBesideLoopsOfNativeSleeps(int procs) throws Exception {
    for (int micros : new int[] {10, 1_000, 50_000}) {
      try (var harness = new Harness(procs)) {
        var started = new CountDownLatch(4 * procs);
        harness.go(
            4 * procs,
            () -> {
              started.countDown();
              while (!harness.stopping) {
                Native.sleepMicros(micros);
              }
            });
        started.await();
        tick(harness);
        assertThat(harness.scheduler.stats().handOffs()).isGreaterThanOrEqualTo(3L * procs);
      }
    }
  }

  @AtEachProcessorCount
  void cachedFileReadsCauseAlmostNoHandOffs(int procs) throws Exception {
    Path file = Files.write(folder.resolve("cached"), new byte[1_000]);
    try (var harness = new Harness(procs)) {
      harness.join(
          harness.go(
              10,
              () -> {
                try (var in = new RandomAccessFile(file.toFile(), "r")) {
                  for (int read = 0; read < 100_000; read++) {
                    if (in.read() < 0) {
                      in.seek(0);
                      Thread.yield();
                    }
                  }
                }
              }));
      assertThat(harness.scheduler.stats().handOffs()).isLessThan(200);
    }
  }

  @Test
  void blockingHandsOffAtOnceAndComesBackWithAProcessor() throws Exception {
    try (var harness = new Harness(1)) {
      harness.run(
          () -> {
            assertThat(Go.blocking(() -> harness.scheduler.stats().handOffs())).isPositive();
            assertThat(harness.scheduler.stats().idleProcs()).isZero();
            assertThatIOException()
                .isThrownBy(
                    () ->
                        Go.blocking(
                            () -> {
                              Thread.sleep(1);
                              return Go.blocking(() -> Files.size(folder.resolve("absent")));
                            }));
            assertThat(harness.scheduler.stats().idleProcs()).isZero();
          });
    }
  }

  @AtEachProcessorCount
  void aGoroutineWithoutAProcessorCanStartOthersAndSleep(int procs) throws Exception {
    var children = new CountDownLatch(4 * procs * 600);
    try (var harness = new Harness(procs)) {
      harness.go(
          4 * procs,
          () -> {
            for (int round = 0; round < 2; round++) {
              Native.sleepMicros(5_000);
              for (int child = 0; child < 300; child++) {
                go(children::countDown);
              }
              Thread.sleep(1);
            }
          });
      children.await();
    }
    assertThat(children.getCount()).isZero();
  }

  @AtEachProcessorCount
  void aClassInitialiserMayWaitForASleepersLock(int procs) throws Exception {
    Jvm.library().with("-Dheddle.procs=" + procs).run(Initialiser.class).succeeded();
  }

  static class Initialiser {
    static final ReentrantLock LOCK = new ReentrantLock();

    static class NeedsLock {
      static final int VALUE;

      static {
        LOCK.lock();
        try {
          VALUE = 42;
        } finally {
          LOCK.unlock();
        }
      }
    }

    public static void main(String[] arguments) throws Exception {
      var held = new CountDownLatch(1);
      var sum = new AtomicInteger();
      go(
          () -> {
            LOCK.lock();
            try {
              held.countDown();
              Thread.sleep(100);
            } finally {
              LOCK.unlock();
            }
          });
      held.await();
      int count = 4 * Scheduler.global().stats().procs();
      for (int index = 0; index < count; index++) {
        go(() -> sum.addAndGet(NeedsLock.VALUE));
      }
      Await.until("all have the value", () -> sum.get() == 42 * count);
    }
  }

  @Test
  void atTheThreadCapWorkQueuesWithOneWarningAndSpareThreadsRetire() throws Exception {
    Jvm.Result result =
        Jvm.library().with("-Dheddle.maxThreads=64").run(Crowd.class, "5000").succeeded();
    assertThat(result.err().lines()).hasSize(3).allMatch(line -> line.contains("all 64 worker"));
  }

  @Test
  void whenThreadCreationFailsWorkQueuesWithOneWarning() throws Exception {
    // Each thread reserves 1 GB of the 32 GB of addresses that the process may use.
    Jvm.Result result =
        Jvm.library()
            .with("-Xss1g", "-Xmx128m", "-Xlog:disable")
            .through("prlimit", "--as=" + (32L << 30))
            .run(Refused.class)
            .succeeded();
    assertThat(result.err()).hasLineCount(1).contains("cannot start another thread");
  }

  private static void blockNatively(Harness harness, int count) {
    harness.go(count, () -> Native.sleepMicros(20_000));
  }

  static class Crowd {
    public static void main(String[] arguments) throws Exception {
      var harnesses = List.of(new Harness(1), new Harness(2), new Harness(8));
      var peaks = new ArrayList<Integer>();
      for (Harness harness : harnesses) {
        blockNatively(harness, Integer.parseInt(arguments[0]));
      }
      for (Harness harness : harnesses) {
        Await.until("the queue drains", () -> harness.scheduler.stats().queuedGoroutines() == 0);
        peaks.add(harness.scheduler.stats().threads());
      }
      assertThat(peaks).allMatch(threads -> threads <= 64);
      for (Harness harness : harnesses) {
        try (harness) {
          Await.until("spare threads retire", () -> harness.scheduler.stats().threads() == 1);
          answerBesideGoroutinesBlockedForEver(harness);
        }
      }
    }

    private static void answerBesideGoroutinesBlockedForEver(Harness harness) throws Exception {
      var forEver = new CountDownLatch(1);
      harness.go(
          harness.scheduler.stats().procs(),
          () -> {
            JdkThreads.pin();
            try {
              forEver.await();
            } finally {
              JdkThreads.unpin();
            }
          });
      harness.run(forEver::countDown);
    }
  }

  static class Refused {
    public static void main(String[] arguments) throws Exception {
      try (var harness = new Harness(2)) {
        blockNatively(harness, 500);
      }
    }
  }
}
