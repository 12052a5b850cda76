package dev.heddle.diag;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.Go;
import dev.heddle.Scheduler;
import dev.heddle.diag.planted.Faults;
import dev.heddle.testing.Await;
import java.time.Duration;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import org.junit.jupiter.api.Test;

class LeakCheckTest {
  private static Thread leak(String name) throws Exception {
    Thread leaked = Go.go(name, Faults::sendToNobody);
    leaked.setUncaughtExceptionHandler((thread, failure) -> {});
    Await.until("it waits", () -> leaked.getState() == Thread.State.WAITING);
    return leaked;
  }

  @Test
  void failsWithTheStacksOfNewGoroutinesOnly() throws Exception {
    Thread older = leak("older");
    var check = LeakCheck.start(Duration.ofMillis(20));
    Thread leaked = leak(Faults.HOSTILE_NAME);
    try {
      assertThatThrownBy(check::close)
          .isInstanceOf(AssertionError.class)
          .hasMessageContainingAll(
              "1 goroutine left behind", "channel send", "Faults.sendToNobody(Faults.java:")
          .hasMessageNotContaining("older")
          .satisfies(failure -> Outputs.assertHarmless(failure.getMessage()));
      assertThat(leaked.isAlive()).isTrue();
    } finally {
      older.interrupt();
      leaked.interrupt();
    }
  }

  @Test
  void failsForWhatANewGoroutineThrewAndStillTellsTheEarlierHandler() throws Exception {
    var original = Thread.getDefaultUncaughtExceptionHandler();
    var reported = new ConcurrentLinkedQueue<Throwable>();
    Thread.UncaughtExceptionHandler handler = (thread, failure) -> reported.add(failure);
    Thread.setDefaultUncaughtExceptionHandler(handler);
    try {
      var begin = new CountDownLatch(1);
      Thread older =
          Go.go(
              () -> {
                begin.await();
                throw new IllegalStateException("older");
              });
      var check = LeakCheck.start(Duration.ofSeconds(30));
      begin.countDown();
      older.join();
      var planted = new AssertionError("expected 4 but was 5");
      Go.go(
          "checker",
          () -> {
            throw planted;
          });

      assertThatThrownBy(check::close)
          .hasMessageEndingWith("\"checker\" threw java.lang.AssertionError: expected 4 but was 5")
          .cause()
          .isSameAs(planted);
      assertThat(reported).hasSize(2).contains(planted);
      assertThat(Thread.getDefaultUncaughtExceptionHandler()).isSameAs(handler);
    } finally {
      Thread.setDefaultUncaughtExceptionHandler(original);
    }
  }

  @Test
  void waitsForAGoroutineThatIsEndingAndKeepsAnInterrupt() {
    Thread slow;
    try (var unused = LeakCheck.start(Duration.ofSeconds(30))) {
      slow = Go.go(() -> Thread.sleep(50));
      Thread.currentThread().interrupt();
    }
    assertThat(Thread.interrupted()).isTrue();
    assertThat(slow.isAlive()).isFalse();
  }

  @Test
  void aPoolsIdleGoroutinesAreNoLeak() throws Exception {
    try (ExecutorService pool = Scheduler.global().newPool(1)) {
      Thread member;
      try (var unused = LeakCheck.start()) {
        member = pool.submit(Thread::currentThread).get();
      }
      assertThat(member.isAlive()).isTrue();
    }
  }
}
