package dev.heddle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.heddle.testing.AtEachProcessorCount;
import dev.heddle.testing.Await;
import dev.heddle.testing.Harness;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class PoolTest {
  private static final ThreadLocal<String> PLAIN = new ThreadLocal<>();
  private static final ThreadLocal<String> INHERITED = new InheritableThreadLocal<>();

  @AtEachProcessorCount
  void runsEveryTaskWithinItsLimit(int procs) throws Exception {
    var running = new AtomicInteger();
    var peak = new AtomicInteger();
    var finished = new AtomicInteger();
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    Runnable task =
        () -> {
          peak.accumulateAndGet(running.incrementAndGet(), Math::max);
          threads.add(Thread.currentThread());
          Thread.yield();
          running.decrementAndGet();
          finished.incrementAndGet();
        };
    try (var harness = new Harness(procs);
        var pool = harness.scheduler.newPool(5)) {
      harness.join(
          harness.go(
              4,
              () -> {
                for (int index = 0; index < 10_000; index++) {
                  pool.execute(task);
                  if (index % 3 == 0) {
                    Thread.yield();
                  }
                }
              }));
    }
    assertThat(finished).hasValue(40_000);
    assertThat(peak.get()).isBetween(1, 5);
    assertThat(threads).hasSizeLessThan(50);
  }

  @Test
  void nothingPassesBetweenTasks() throws Exception {
    INHERITED.set("submitter's");
    var failure = new CompletableFuture<Throwable>();
    try (var harness = new Harness(2);
        var pool = harness.scheduler.newPool(1)) {
      assertThat(pool.submit(INHERITED::get).get()).isNull();
      Thread used = pool.submit(Thread::currentThread).get();
      pool.execute(
          () -> {
            PLAIN.set("left");
            INHERITED.set("left");
            used.setName("left");
            used.setUncaughtExceptionHandler((failed, thrown) -> failure.complete(thrown));
            used.interrupt();
            throw new IllegalStateException("expected");
          });
      Future<?> next =
          pool.submit(
              () -> {
                assertThat(Thread.currentThread()).isSameAs(used);
                assertThat(used.isInterrupted()).isFalse();
                assertThat(used.getName()).isEmpty();
                assertThat(PLAIN.get()).isNull();
                assertThat(INHERITED.get()).isNull();
              });
      next.get();
      assertThat(failure.get()).hasMessage("expected");
    }
  }

  @Test
  void unusedGoroutinesEndAndThePoolGoesOn() throws Exception {
    try (var harness = new Harness(2);
        var pool = harness.scheduler.newPool(4)) {
      Thread used = pool.submit(Thread::currentThread).get();
      Await.until("it ends", () -> !used.isAlive());
      assertThat(pool.submit(() -> 1).get()).isOne();
    }
  }

  @Test
  void shutdownNowInterruptsAndReturnsTheBacklog() throws Exception {
    try (var harness = new Harness(2)) {
      ExecutorService pool = harness.scheduler.newPool(1);
      var started = new CountDownLatch(1);
      Future<?> stuck =
          pool.submit(
              () -> {
                started.countDown();
                new CountDownLatch(1).await();
                return null;
              });
      started.await();
      Runnable waiting = () -> {};
      pool.execute(waiting);
      assertThat(pool.shutdownNow()).containsExactly(waiting);
      assertThat(pool.awaitTermination(30, TimeUnit.SECONDS)).isTrue();
      assertThat(stuck.exceptionNow()).isInstanceOf(InterruptedException.class);
      assertThatExceptionOfType(RejectedExecutionException.class)
          .isThrownBy(() -> pool.execute(waiting));
    }
  }

  @AtEachProcessorCount
  void aTaskThatRacesShutdownIsRunOrRejected(int procs) throws Exception {
    try (var harness = new Harness(procs)) {
      for (int round = 0; round < 500; round++) {
        var unaccounted = new AtomicInteger(20);
        ExecutorService pool = harness.scheduler.newPool(2);
        Thread submitter =
            harness.go(
                () -> {
                  for (int index = 0; index < 20; index++) {
                    try {
                      pool.execute(unaccounted::decrementAndGet);
                    } catch (RejectedExecutionException rejected) {
                      unaccounted.decrementAndGet();
                    }
                  }
                });
        while (unaccounted.get() > 20 - round % 20) {
          Thread.yield();
        }
        pool.close();
        submitter.join();
        assertThat(unaccounted).hasValue(0);
      }
    }
  }
}
