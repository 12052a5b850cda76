package dev.heddle;

import static dev.heddle.Go.go;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.testing.AtEachProcessorCount;
import dev.heddle.testing.Await;
import dev.heddle.testing.Harness;
import dev.heddle.testing.Jvm;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Test;

class SchedulerTest {
  @AtEachProcessorCount
  void everyGoroutineOfATreeRunsExactlyOnce(int procs) throws Exception {
    var runs = new AtomicIntegerArray(1 << 16);
    var done = new CountDownLatch(runs.length() - 1);
    try (var harness = new Harness(procs)) {
      harness.go(() -> branch(1, runs, done));
      done.await();
    }
    for (int node = 1; node < runs.length(); node++) {
      assertThat(runs.get(node)).isOne();
    }
  }

  private static void branch(int node, AtomicIntegerArray runs, CountDownLatch done) {
    runs.incrementAndGet(node);
    if (2 * node < runs.length()) {
      go(() -> branch(2 * node, runs, done));
      go(() -> branch(2 * node + 1, runs, done));
    }
    done.countDown();
  }

  @AtEachProcessorCount
  void asManyGoroutinesAsProcessorsRunAtOnce(int procs) throws Exception {
    try (var harness = new Harness(Scheduler.builder().procs(procs).slice(Duration.ofDays(1)))) {
      for (int round = 0; round < 20; round++) {
        var arrived = new AtomicInteger();
        Task meet =
            () -> {
              arrived.incrementAndGet();
              while (arrived.get() < procs) {
                JdkThreads.yieldCarrier();
              }
            };
        harness.run(
            () -> {
              harness.go(procs - 1, meet);
              meet.run();
            });
        assertThat(arrived).hasValue(procs);
      }
    }
  }

  @AtEachProcessorCount
  void locksAndMonitorsExclude(int procs) throws Exception {
    var lock = new ReentrantLock();
    var counts = new int[2];
    try (var harness = new Harness(procs)) {
      harness.go(
          20,
          () -> {
            for (int step = 0; step < 500; step++) {
              lock.lock();
              try {
                int seen = counts[0];
                Thread.yield();
                counts[0] = seen + 1;
              } finally {
                lock.unlock();
              }
              synchronized (counts) {
                int seen = counts[1];
                Thread.yield();
                counts[1] = seen + 1;
              }
            }
          });
    }
    assertThat(counts).containsExactly(10_000, 10_000);
  }

  @AtEachProcessorCount
  void takingStackTracesNeitherLosesNorRepeatsAGoroutine(int procs) throws Exception {
    var steps = new AtomicInteger();
    try (var harness = new Harness(procs)) {
      List<Thread> yielders =
          harness.go(
              16,
              () -> {
                for (int step = 0; step < 20_000; step++) {
                  steps.incrementAndGet();
                  Thread.yield();
                }
              });
      while (yielders.stream().anyMatch(Thread::isAlive)) {
        yielders.forEach(Thread::getStackTrace);
      }
    }
    assertThat(steps).hasValue(16 * 20_000);
  }

  @Test
  void childrenRunOnTheirParentsScheduler() throws Exception {
    try (var harness = new Harness(1)) {
      harness.run(
          () -> {
            Thread own = JdkThreads.carrier();
            var carrier = new CompletableFuture<Thread>();
            Thread.startVirtualThread(() -> go(() -> carrier.complete(JdkThreads.carrier())));
            String prefix = own.getName().substring(0, own.getName().indexOf('-') + 1);
            assertThat(carrier.get().getName()).startsWith(prefix);
          });
    }
  }

  @Test
  void aCheckedFailureReachesTheUncaughtHandlerUnwrapped() throws Exception {
    var failure = new IOException("expected");
    var seen = new CompletableFuture<Throwable>();
    Thread goroutine =
        go(
            "named",
            () -> {
              Thread.currentThread()
                  .setUncaughtExceptionHandler((failed, thrown) -> seen.complete(thrown));
              throw failure;
            });
    assertThat(seen.get()).isSameAs(failure);
    assertThat(goroutine.getName()).isEqualTo("named");
    assertThat(goroutine.isVirtual()).isTrue();
  }

  @Test
  void aFinishedGoroutineIsCollectable() throws Exception {
    try (var scheduler = Scheduler.builder().procs(2).build()) {
      var last = new AtomicReference<WeakReference<Thread>>();
      scheduler
          .go(
              () -> {
                last.set(new WeakReference<>(go(() -> Thread.sleep(1))));
                go(() -> {});
              })
          .join();
      Await.until(
          "it is collected",
          () -> {
            System.gc();
            return last.get().refersTo(null);
          });
    }
  }

  @AtEachProcessorCount
  void aClosedSchedulerEndsItsThreadsYetRunsSurvivors(int procs) throws Exception {
    var scheduler = Scheduler.builder().procs(procs).build();
    var gate = new Semaphore(0);
    var carrier = new CompletableFuture<String>();
    var child = new CompletableFuture<Boolean>();
    scheduler.go(
        () -> {
          carrier.complete(JdkThreads.carrier().getName());
          gate.acquire();
          Thread.sleep(120);
          go(() -> child.complete(true));
        });
    String prefix = carrier.get().substring(0, carrier.get().indexOf('-') + 1);
    scheduler.close();
    Await.until("its threads end", () -> hasNoThreadNamed(prefix));
    gate.release();
    assertThat(child.get()).isTrue();
    Await.until("its threads end again", () -> hasNoThreadNamed(prefix));
  }

  private static boolean hasNoThreadNamed(String prefix) {
    return Thread.getAllStackTraces().keySet().stream()
        .noneMatch(thread -> thread.getName().startsWith(prefix));
  }

  @Test
  void theExecutorRunsEachTaskOnItsOwnGoroutine() throws Exception {
    try (var harness = new Harness(2);
        var executor = harness.scheduler.newExecutor()) {
      Thread first = executor.submit(Thread::currentThread).get();
      assertThat(first.isVirtual()).isTrue();
      assertThat(executor.submit(Thread::currentThread).get()).isNotSameAs(first);
      assertThat(harness.scheduler.stats().dispatches()).isGreaterThanOrEqualTo(2);
    }
  }

  @Test
  void badArgumentsAreNamed() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Scheduler.builder().procs(0))
        .withMessage("procs must be from 1 to 4096, not 0");
    assertThatIllegalArgumentException().isThrownBy(() -> Scheduler.builder().maxThreads(0));
    assertThatIllegalArgumentException().isThrownBy(() -> Scheduler.global().newPool(0));
    assertThatNullPointerException().isThrownBy(() -> go(null)).withMessage("task");
    assertThatNullPointerException().isThrownBy(() -> go(null, () -> {})).withMessage("name");
  }

  @Test
  void withoutFlagsTheErrorGivesBothCommandLines() throws Exception {
    assertThat(Go.mode()).isEqualTo(Mode.LIBRARY);
    Jvm.plain().run(WithoutFlags.class).succeeded();
  }

  static class WithoutFlags {
    public static void main(String[] arguments) {
      assertThat(Go.mode()).isEqualTo(Mode.UNAVAILABLE);
      assertThat(Go.blocking(() -> 7)).isEqualTo(7);
      for (int attempt = 0; attempt < 2; attempt++) {
        assertThatIllegalStateException()
            .isThrownBy(() -> go(() -> {}))
            .withMessageContainingAll(
                "-javaagent:heddle.jar", "--add-opens java.base/java.lang=ALL-UNNAMED");
      }
    }
  }

  @Test
  void theProcessorCountFollowsTheContainer() throws Exception {
    Jvm jvm = Jvm.library().with("-XX:ActiveProcessorCount=5");
    assertThat(jvm.run(PrintProcs.class).succeeded().out()).isEqualTo("5");
    Jvm.Result set = jvm.with("-Dheddle.procs=3", "-Dheddle.prox=1").run(PrintProcs.class);
    assertThat(set.out()).isEqualTo("3");
    assertThat(set.err()).hasLineCount(1).contains("unknown setting heddle.prox", "heddle.procs");
  }

  static class PrintProcs {
    public static void main(String[] arguments) {
      System.out.print(Scheduler.global().stats().procs());
    }
  }
}
