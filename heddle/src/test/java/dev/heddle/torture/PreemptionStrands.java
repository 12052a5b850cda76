package dev.heddle.torture;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.HotSpotDiagnosticMXBean;
import dev.heddle.Go;
import dev.heddle.Task;
import dev.heddle.diag.Diagnostics;
import dev.heddle.testing.Pthreads;
import dev.heddle.testing.Work;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.Recording;

/** Work that would notice being moved, stopped at a bad moment, or begun all at once. */
final class PreemptionStrands {
  private static final List<Work> ANY = List.of(Work.values());
  private static final List<Work> INSIDE_THE_JDK = List.of(Work.REGEX, Work.BIG_INTEGER);

  /** Small enough not to be a humongous object to G1, whatever the size of the heap. */
  private static final int SCRATCH_BYTES = 400_000;

  private final Map<Work, Long> answers = new HashMap<>();

  /** Something done to computing goroutines, or to the whole process while they compute. */
  private interface Disturbance {
    void apply(List<Thread> computing) throws Exception;
  }

  PreemptionStrands() {
    for (Work work : Work.values()) {
      answers.put(work, work.once());
    }
  }

  void nativeState(SplittableRandom random) throws Exception {
    SchedulerStrands.together(
        random.nextInt(1, 5),
        random,
        own -> {
          Work work = ANY.get(own.nextInt(ANY.size()));
          long mark = own.nextLong();
          MemorySegment mutex = Pthreads.newMutex();
          Pthreads.lock(mutex);
          Pthreads.setLocal(mark);
          long answer = work.once();
          long found = Pthreads.local();
          boolean unlocked = Pthreads.unlock(mutex);
          assertThat(found).as("the OS thread's value after %s", work).isEqualTo(mark);
          assertThat(unlocked).as("unlocked after %s", work).isTrue();
          assertThat(answer).isEqualTo(answers.get(work));
        });
    Thread.sleep(random.nextInt(200));
  }

  /** The largest burst would overflow the small heap if all of it were begun at once. */
  static void memoryBursts(SplittableRandom random) throws Exception {
    int count = random.nextInt(20, 200);
    var gate = new CountDownLatch(random.nextBoolean() ? count : 0);
    SchedulerStrands.together(
        count,
        random,
        own -> {
          gate.countDown();
          gate.await();
          byte mark = (byte) own.nextInt();
          var scratch = new byte[SCRATCH_BYTES];
          Arrays.fill(scratch, mark);
          Work.compute(Duration.ofNanos(own.nextLong(2_000_000)));
          assertThat(scratch[own.nextInt(SCRATCH_BYTES)]).isEqualTo(mark);
        });
    Thread.sleep(random.nextInt(400));
  }

  void inspections(SplittableRandom random) throws Exception {
    disturb(
        random,
        computing -> {
          Thread thread = computing.get(random.nextInt(computing.size()));
          switch (random.nextInt(3)) {
            case 0 -> assertThat(thread.getStackTrace()).doesNotContainNull();
            case 1 -> assertThat(thread.getState()).isNotEqualTo(Thread.State.NEW);
            default -> assertThat(thread.toString()).contains("#" + thread.threadId());
          }
        });
  }

  /** Each goroutine computes until it sees its one interrupt, so a lost one stalls the strand. */
  void interrupts(SplittableRandom random) throws Exception {
    var threads = new ArrayList<Thread>();
    for (int count = random.nextInt(1, 4); count > 0; count--) {
      Work work = insideTheJdk(random);
      threads.add(
          Go.go(
              () -> {
                do {
                  assertThat(work.once()).isEqualTo(answers.get(work));
                } while (!Thread.interrupted());
                LockSupport.parkNanos(1);
                assertThat(Thread.interrupted()).as("a second interrupt").isFalse();
              }));
    }
    onAnyThread(
        random,
        () -> {
          for (Thread thread : threads) {
            LockSupport.parkNanos(random.nextLong(20_000_000));
            thread.interrupt();
          }
        });
    for (Thread thread : threads) {
      thread.join();
    }
    Thread.sleep(random.nextInt(200));
  }

  void dumps(SplittableRandom random) throws Exception {
    if (Runtime.version().feature() == 25) {
      // Its dump to a file reads monitors in the way that crashes if a virtual thread unmounts.
      var threads = ManagementFactory.getThreadMXBean();
      disturb(random, unused -> assertThat(threads.dumpAllThreads(true, true)).isNotEmpty());
      return;
    }
    Path file = Files.createTempDirectory("heddle").resolve("threads.json");
    try {
      disturb(
          random,
          unused -> {
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.JSON);
            assertThat(Files.readString(file)).contains("threadContainers");
            Files.delete(file);
          });
    } finally {
      Files.deleteIfExists(file);
      Files.delete(file.getParent());
    }
    disturb(random, unused -> assertThat(Diagnostics.dump()).isNotBlank());
  }

  void recordings(SplittableRandom random) throws Exception {
    disturb(
        random,
        unused -> {
          try (var recording = new Recording()) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(1));
            recording.enable("jdk.ThreadDump").with("period", "everyChunk");
            recording.enable("jdk.VirtualThreadEnd");
            recording.start();
            Thread.sleep(random.nextInt(50));
            recording.stop();
            assertThat(recording.getSize()).isPositive();
          }
        });
  }

  /** Applies {@code disturbance} at least once, and again while any of the goroutines computes. */
  private void disturb(SplittableRandom random, Disturbance disturbance) throws Exception {
    var computing = new ArrayList<Thread>();
    for (int count = random.nextInt(1, 4); count > 0; count--) {
      Work work = insideTheJdk(random);
      computing.add(Go.go(() -> assertThat(work.once()).isEqualTo(answers.get(work))));
    }
    onAnyThread(
        random,
        () -> {
          do {
            disturbance.apply(computing);
            LockSupport.parkNanos(random.nextLong(1_000_000));
          } while (computing.stream().anyMatch(Thread::isAlive));
        });
    Thread.sleep(random.nextInt(200));
  }

  private static Work insideTheJdk(SplittableRandom random) {
    return INSIDE_THE_JDK.get(random.nextInt(INSIDE_THE_JDK.size()));
  }

  /** Runs {@code task} to its end, either on the calling goroutine or on a platform thread. */
  private static void onAnyThread(SplittableRandom random, Task task) throws Exception {
    var outcome =
        new FutureTask<Void>(
            () -> {
              task.run();
              return null;
            });
    if (random.nextBoolean()) {
      outcome.run();
    } else {
      Thread.ofPlatform().daemon().start(outcome);
    }
    outcome.get();
  }
}
