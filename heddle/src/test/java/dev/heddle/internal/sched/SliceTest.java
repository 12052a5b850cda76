package dev.heddle.internal.sched;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.Scheduler;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;

class SliceTest {
  /** Like the agent's stack walk, it reaches a check while requests keep coming. */
  private static final class Question implements BooleanSupplier {
    int asked;

    void reachACheck() {
      Worker worker = Worker.carrier();
      worker.slice.request(worker.progress);
      Preemption.reached(this);
    }

    @Override
    public boolean getAsBoolean() {
      asked++;
      reachACheck();
      return false;
    }
  }

  @Test
  void aCheckInTheCodeThatJudgesACheckDoesNotAskAgain() throws Exception {
    var question = new Question();
    var run =
        new FutureTask<Void>(
            () -> {
              while (question.asked == 0) { // Sysmon withdraws a request that nobody waits on.
                question.reachACheck();
              }
            },
            null);
    try (var scheduler = Scheduler.builder().procs(1).slice(Duration.ofMinutes(1)).build()) {
      scheduler.go(run::run);
      run.get();
    }
    assertThat(question.asked).isEqualTo(1);
  }
}
