package dev.heddle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import dev.heddle.diag.Diagnostics;
import dev.heddle.testing.Harness;
import dev.heddle.testing.Native;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SchedulerNamesTest {
  @Test
  void aNameShowsInThreadsStatsAndDumps() throws Exception {
    try (var harness = new Harness(Scheduler.builder().name("reports.v2").procs(1))) {
      assertThat(harness.scheduler.name()).isEqualTo("reports.v2");
      harness.run(
          () -> assertThat(Thread.currentThread().toString()).contains("@reports.v2-worker-"));
      assertThat(Thread.getAllStackTraces().keySet())
          .extracting(Thread::getName)
          .contains("reports.v2-sysmon");
      assertThat(Scheduler.allStats()).containsKey("reports.v2");
      assertThat(Diagnostics.dump()).contains("Scheduler reports.v2");
    }
  }

  @Test
  void withoutOneItIsHeddleAndANumber() {
    assertThat(Scheduler.global().name()).isEqualTo("heddle");
    try (Scheduler unnamed = Scheduler.builder().build()) {
      assertThat(unnamed.name()).matches("heddle\\d+");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", " ", "two words", "a\nb", "a/b", "\"a\"", "a=b,c"})
  void aBadNameIsRefusedWithTheRule(String name) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Scheduler.builder().name(name))
        .withMessageContainingAll("1 to 64 letters", '"' + name + '"');
  }

  @Test
  void soIsOneThatIsNullTooLongOrHeddlesOwn() {
    Scheduler.Builder builder = Scheduler.builder().name("größe_1").name("a".repeat(64));
    assertThatNullPointerException().isThrownBy(() -> builder.name(null));
    assertThatIllegalArgumentException().isThrownBy(() -> builder.name("a".repeat(65)));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder.name("heddle"))
        .withMessageContaining("is kept for");
    assertThatIllegalArgumentException().isThrownBy(() -> builder.name("heddle7"));
  }

  @Test
  void aNameIsFreeAgainOnceItsSchedulerIsClosed() throws Exception {
    Scheduler.Builder builder = Scheduler.builder().name("batch");
    Scheduler first = builder.procs(1).build();
    var stopping = new AtomicBoolean();
    Thread survivor =
        first.go(
            () -> {
              while (!stopping.get()) {
                Native.sleepMicros(1_000);
              }
            });
    try (first) {
      assertThatIllegalStateException()
          .isThrownBy(builder::build)
          .withMessageContaining("named batch is open");
      first.close();
      try (var unused = builder.procs(3).build()) {
        first.close(); // Closing again must not free the name of its successor.
        assertThatIllegalStateException().isThrownBy(builder::build);
        assertThat(Scheduler.allStats().get("batch").procs()).isEqualTo(3);
      }
    } finally {
      stopping.set(true);
      survivor.join();
    }
  }
}
