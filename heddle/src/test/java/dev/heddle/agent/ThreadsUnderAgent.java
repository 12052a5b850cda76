package dev.heddle.agent;

import static dev.heddle.agent.VirtualThreads.SCHEDULER;
import static dev.heddle.agent.VirtualThreads.call;
import static dev.heddle.agent.VirtualThreads.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.HotSpotDiagnosticMXBean.ThreadDumpFormat;
import dev.heddle.testing.AtEachProcessorCount;
import dev.heddle.testing.Await;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Virtual threads behave as on a stock JDK. */
class ThreadsUnderAgent {
  private static final ScopedValue<Integer> SCOPED = ScopedValue.newInstance();
  private static final ThreadLocal<Integer> LOCAL = new ThreadLocal<>();

  @TempDir Path folder;

  @AtEachProcessorCount
  void waitAndNotifyPassATurnAround(int procs) throws Exception {
    var turn = new int[1];
    var next = new AtomicInteger();
    try (var threads = new VirtualThreads(procs)) {
      threads.start(
          4,
          () -> {
            int own = next.getAndIncrement();
            for (int round = 0; round < 300; round++) {
              synchronized (turn) {
                while (turn[0] % 4 != own) {
                  turn.wait(own % 2);
                }
                turn[0]++;
                turn.notifyAll();
              }
            }
          });
    }
    assertThat(turn).containsExactly(1_200);
  }

  @Test
  void interruptsEndEachKindOfWait() throws Exception {
    var monitor = new Object();
    List<VirtualThreads.Body> waits =
        List.of(
            () -> Thread.sleep(Duration.ofDays(1)),
            () -> new CountDownLatch(1).await(),
            () -> {
              synchronized (monitor) {
                while (true) {
                  monitor.wait();
                }
              }
            });
    for (VirtualThreads.Body wait : waits) {
      var waiter = run(wait).parked();
      waiter.thread().interrupt();
      assertThatExceptionOfType(InterruptedException.class).isThrownBy(waiter::get);
    }
  }

  @AtEachProcessorCount
  void preemptionKeepsScopedValuesLocalsAndTheInterruptFlag(int procs) throws Exception {
    var next = new AtomicInteger();
    int count = 3 * procs;
    try (var threads = new VirtualThreads(procs)) {
      threads.start(
          count,
          () -> {
            Integer own = next.incrementAndGet();
            LOCAL.set(own);
            if (own % 2 == 0) {
              Thread.currentThread().interrupt();
            }
            ScopedValue.where(SCOPED, own)
                .run(
                    () -> {
                      while (next.get() < count) {
                        Thread.onSpinWait();
                      }
                      assertThat(SCOPED.get()).isEqualTo(own).isEqualTo(LOCAL.get());
                      assertThat(Thread.interrupted()).isEqualTo(own % 2 == 0);
                    });
          });
    }
  }

  @Test
  void theJsonDumpShowsParkedAndSpinningThreads() throws Exception {
    Path dump = folder.resolve("threads.json");
    try (var threads = new VirtualThreads(1)) {
      var named = new CountDownLatch(2);
      threads.start(
          2,
          () -> {
            Thread.currentThread().setName("spinner-" + named.getCount());
            named.countDown();
            while (!threads.stopping) {
              Thread.onSpinWait();
            }
          });
      named.await();
      Thread parked = run(LockSupport::park).parked().thread();
      parked.setName("parked-one");
      ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
          .dumpThreads(dump.toString(), ThreadDumpFormat.JSON);
      LockSupport.unpark(parked);
    }
    assertThat(Files.readString(dump)).contains("spinner-1", "spinner-2", "parked-one");
  }

  @Test
  void takingStackTracesDoesNotMultiplyPreemptedThreads() throws Exception {
    var spinners = new ConcurrentLinkedQueue<Thread>();
    try (var threads = new VirtualThreads(1)) {
      threads.start(
          20,
          () -> {
            spinners.add(Thread.currentThread());
            while (!threads.stopping) {
              Thread.onSpinWait();
            }
          });
      Await.until("all have run", () -> spinners.size() == 20);
      for (int round = 0; round < 20; round++) {
        spinners.forEach(Thread::getStackTrace);
      }
      assertThat(SCHEDULER.getQueuedTaskCount()).isLessThan(30);
    }
  }

  @Test
  void theFlightRecorderSeesVirtualThreads() throws Exception {
    Path file = folder.resolve("recording.jfr");
    long threadId;
    try (var recording = new Recording()) {
      recording.enable("jdk.VirtualThreadStart");
      recording.enable("jdk.ThreadSleep").withThreshold(Duration.ZERO);
      recording.start();
      var sleeper = run(() -> Thread.sleep(5));
      sleeper.get();
      threadId = sleeper.thread().threadId();
      recording.stop();
      recording.dump(file);
    }
    assertThat(RecordingFile.readAllEvents(file))
        .filteredOn(event -> event.getThread().getJavaThreadId() == threadId)
        .extracting(event -> event.getEventType().getName())
        .containsExactlyInAnyOrder("jdk.VirtualThreadStart", "jdk.ThreadSleep");
  }

  @Test
  void checksLeaveLineNumbersAlone() throws Exception {
    int[] lines =
        call(() -> {
              int before = new Throwable().getStackTrace()[0].getLineNumber();
              for (long turn = 0; turn < 3; turn++) {
                Thread.yield();
              }
              return new int[] {before, new Throwable().getStackTrace()[0].getLineNumber()};
            })
            .get();
    assertThat(lines[1] - lines[0]).isEqualTo(4);
  }
}
