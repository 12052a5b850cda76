package dev.heddle.diag;

import static dev.heddle.diag.Outputs.parse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.heddle.Task;
import dev.heddle.diag.planted.Faults;
import dev.heddle.diag.planted.Tangle;
import dev.heddle.internal.jdk.Release;
import dev.heddle.testing.Await;
import dev.heddle.testing.Harness;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class DeadlockTest {
  private static final boolean IS_JDK_21 = Release.CURRENT.monitorsPin();

  private static final class Cache {}

  private static final class Index {}

  private final Harness harness = new Harness(2);

  @AfterEach
  void close() throws Exception {
    harness.close();
  }

  private Thread goUntil(Thread.State state, String name, Task task) throws Exception {
    Thread goroutine = harness.go(task);
    goroutine.setName(name);
    Await.until(name + " is " + state, () -> goroutine.getState() == state);
    return goroutine;
  }

  @Test
  void aCycleOfMonitorsAndLocksLeadsTheDumpWhileOthersRun() throws Exception {
    harness.go(() -> Faults.spin(() -> harness.stopping));
    try (var tangle = new Tangle(harness.scheduler.threadFactory())) {
      String dump = Diagnostics.dump();

      if (IS_JDK_21) {
        assertThat(dump).contains("leaves out 1 blocked thread: JDK 21 does not name the monitor");
        return;
      }
      assertThat(dump.substring(dump.indexOf("\n== ")))
          .startsWith("\n== Deadlocks\n3 threads wait for each other's locks\n")
          .containsPattern(
              "virtual thread #\\d+ .payer. waits for ReentrantLock\\S+, held by #\\d+ .auditor.")
          .containsPattern(
              "platform thread #\\d+ .auditor. waits for monitor Tangle.Ledger@\\w+, held by #\\d+ .clerk.")
          .containsPattern(
              "virtual thread #\\d+ .clerk. waits for monitor Tangle.Account@\\w+, held by #\\d+ .payer.")
          .contains("Tangle.audit(Tangle.java:");
      assertThat(Diagnostics.findDeadlockedThreads())
          .containsExactlyInAnyOrder(tangle.payer, tangle.auditor, tangle.clerk);
      assertThat(parse(Diagnostics.dumpJson()).at("/deadlocks/0/2/holder/name").asText())
          .isEqualTo("payer");
    }
    assertThat(Diagnostics.findDeadlockedThreads()).isEmpty();
  }

  @Test
  void aReaderThatWantsToWriteIsDeadlockedUnlessItWillGiveUp() throws Exception {
    Thread untimed = goUntil(Thread.State.WAITING, "untimed", () -> upgrade(false));
    Thread timed = goUntil(Thread.State.TIMED_WAITING, "timed", () -> upgrade(true));
    try {
      assertThat(Diagnostics.findDeadlockedThreads()).containsExactly(untimed);
      assertThat(Diagnostics.dump()).contains("1 thread waits for its own lock");
    } finally {
      untimed.interrupt();
      timed.interrupt();
    }
  }

  @Test
  void aSignalledThreadThatCannotGetItsLockBackIsDeadlocked() throws Exception {
    var outer = new ReentrantLock();
    var inner = new ReentrantLock();
    Condition ready = inner.newCondition();
    Thread awaiting =
        goUntil(
            Thread.State.WAITING,
            "awaiting",
            holding(outer, holding(inner, ready::awaitUninterruptibly)));
    assertThat(Diagnostics.findDeadlockedThreads()).isEmpty();
    Task signalAndWait =
        () -> {
          ready.signal();
          holding(outer, () -> {}).run();
        };
    Thread signalling = goUntil(Thread.State.WAITING, "signalling", holding(inner, signalAndWait));
    try {
      assertThat(Diagnostics.findDeadlockedThreads())
          .containsExactlyInAnyOrder(awaiting, signalling);
    } finally {
      signalling.interrupt();
    }
  }

  @Test
  void aReaderBehindAWriterThatWillGiveUpIsNotDeadlocked() throws Exception {
    var shared = new ReentrantReadWriteLock();
    var other = new ReentrantLock();
    var proceed = new CountDownLatch(1);
    Task awaitOther =
        () -> {
          proceed.await();
          holding(other, () -> {}).run();
        };
    Thread first = goUntil(Thread.State.WAITING, "first", holding(shared.readLock(), awaitOther));
    Task tryToWrite =
        () ->
            assertThat(catchThrowable(() -> shared.writeLock().tryLock(1, TimeUnit.HOURS)))
                .isInstanceOf(InterruptedException.class);
    Thread timed = goUntil(Thread.State.TIMED_WAITING, "timed", tryToWrite);
    Thread second =
        goUntil(
            Thread.State.WAITING, "second", holding(other, holding(shared.readLock(), () -> {})));
    proceed.countDown();
    Await.until("the first reader waits", () -> other.hasQueuedThread(first));
    try {
      assertThat(Diagnostics.findDeadlockedThreads()).isEmpty();
    } finally {
      timed.interrupt();
    }
    harness.join(List.of(first, second));
  }

  /** Runs {@code task} under the lock, unless the wait for that is interrupted. */
  private static Task holding(Lock lock, Task task) {
    return () -> {
      if (catchThrowable(lock::lockInterruptibly) == null) {
        try {
          task.run();
        } finally {
          lock.unlock();
        }
      }
    };
  }

  private static void upgrade(boolean timed) {
    var lock = new ReentrantReadWriteLock();
    lock.readLock().lock();
    try {
      if (timed) {
        assertThat(lock.writeLock().tryLock(1, TimeUnit.HOURS)).isFalse();
      } else {
        lock.writeLock().lockInterruptibly();
      }
    } catch (InterruptedException released) {
      lock.readLock().unlock();
    }
  }

  @Test
  void namesTheHolderOfAMonitorWhetherItIsParkedOrComputes() throws Exception {
    assumeFalse(IS_JDK_21, "that JVM does not name a virtual thread's monitor");
    var release = new CountDownLatch(1);
    try {
      contendFor(new Cache(), "sleeper", release::await);
      contendFor(new Index(), "hog", () -> Faults.spin(() -> release.getCount() == 0));

      assertThat(Diagnostics.dumpAll())
          .containsPattern("on monitor DeadlockTest.Cache@\\w+ held by #\\d+ .sleeper.")
          .containsPattern("on monitor DeadlockTest.Index@\\w+ held by #\\d+ .hog.")
          .doesNotContain("== Deadlocks");
    } finally {
      release.countDown();
    }
    Await.until(
        "no thread of the dump's is left",
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().endsWith("-probe")));
  }

  /** Leaves one goroutine doing {@code task} inside the monitor, and another blocked outside. */
  private void contendFor(Object monitor, String holder, Task task) throws Exception {
    var holds = new CountDownLatch(1);
    harness
        .go(
            () -> {
              synchronized (monitor) {
                holds.countDown();
                task.run();
              }
            })
        .setName(holder);
    holds.await();
    // Waiters with one stack would share a line of the dump, which has room for only one monitor.
    Task enter =
        () -> {
          synchronized (monitor) {
            holds.countDown();
          }
        };
    goUntil(Thread.State.BLOCKED, "waiter", monitor instanceof Index ? enter : () -> enter.run());
  }

  /**
   * Reading the monitors of threads that switch or end must not crash, lose a wake-up or see a
   * cycle.
   */
  @Test
  void busyLocksThatAreTakenInOrderAreNoDeadlock() throws Exception {
    Object outer = new Object();
    Object inner = new Object();
    var lock = new ReentrantLock();
    var rounds = new LongAdder();
    List<Thread> contenders =
        harness.go(
            12,
            () -> {
              while (!harness.stopping) {
                synchronized (outer) {
                  lock.lock();
                  try {
                    Thread.yield();
                  } finally {
                    lock.unlock();
                  }
                  outer.notifyAll();
                  outer.wait(1);
                }
                synchronized (inner) {
                  LockSupport.parkNanos(1_000);
                }
                rounds.increment();
              }
            });
    Thread starter = Thread.ofPlatform().start(() -> blockAndEndRepeatedly(inner));
    for (int look = 0; look < 200 || rounds.sum() < 500; look++) {
      assertThat(Diagnostics.findDeadlockedThreads()).isEmpty();
      if (look % 50 == 0) {
        JsonNode dump = parse(Diagnostics.dumpJson());
        assertThat(dump.get("deadlocks")).isEmpty();
      }
    }
    harness.stopping = true;
    harness.join(contenders);
    starter.join();
  }

  private void blockAndEndRepeatedly(Object monitor) {
    while (!harness.stopping) {
      Thread brief =
          Thread.ofPlatform()
              .start(
                  () -> {
                    synchronized (monitor) {
                      Thread.onSpinWait();
                    }
                  });
      while (brief.isAlive()) {
        LockSupport.parkNanos(100_000);
      }
    }
  }
}
