package dev.heddle.diag;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.Go;
import dev.heddle.Scheduler;
import dev.heddle.diag.planted.Faults;
import dev.heddle.testing.Await;
import java.time.Duration;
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
