package dev.heddle.internal.sched.queue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.internal.sched.policy.Admission;
import dev.heddle.internal.sched.policy.LongRun;
import dev.heddle.internal.sched.policy.Tuning;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BacklogTest {
  private record Named(String name) implements Runnable {
    @Override
    public void run() {}
  }

  private final Backlog backlog = new Backlog();
  private final LongRun run = new LongRun();

  private void start(String name, int count) {
    for (int index = 0; index < count; index++) {
      backlog.addNew(new Named(name), Thread.currentThread());
    }
  }

  private String poll(int kinds) {
    return ((Named) backlog.poll(kinds, run)).name();
  }

  @Test
  void theOldestBurstHasHalfOfTheTurnsAndTheOthersShareTheRest() throws Exception {
    start("oldest", 100);
    List<String> later = List.of("a", "b", "c", "d");
    for (String name : later) {
      Thread.sleep(Duration.ofNanos(2 * Tuning.BURST_GAP));
      start(name, 20);
    }
    assertThat(Stream.generate(() -> poll(Admission.EVERY_KIND)).limit(40).toList())
        .containsAll(later)
        .filteredOn("oldest"::equals)
        .hasSizeGreaterThanOrEqualTo(20);
  }

  @Test
  void aRunLearnsWhetherItComesFromABurst() {
    start("alone", 1);
    backlog.addFound(new Named("woken"), false, false, true);
    assertThat(poll(Admission.WOKEN_CROWD)).isEqualTo("woken");
    assertThat(run.isFromBurst).isTrue();
    assertThat(poll(Admission.EVERY_KIND)).isEqualTo("alone");
    assertThat(run.isFromBurst).isFalse();
  }

  @Test
  void pollsForOneKindTakeNoTurnsFromTheQueuesOfAnother() {
    for (int index = 0; index < 4; index++) {
      backlog.addFound(new Named("new"), true, false, true);
      backlog.addFound(new Named("woken"), false, false, true);
      backlog.addFound(new Named("timed out"), false, true, true);
    }
    var taken = new ArrayList<String>();
    for (int index = 0; index < 4; index++) {
      assertThat(poll(Admission.BURST)).isEqualTo("new");
      taken.add(poll(Admission.WOKEN_CROWD));
    }
    assertThat(taken).containsExactly("woken", "timed out", "woken", "timed out");
  }

  @Test
  void oneThatWasWokenAloneDoesNotWaitForAWholeCrowd() {
    for (int index = 0; index < 20; index++) {
      backlog.addFound(new Named("in a crowd"), false, false, true);
    }
    backlog.addFound(new Named("alone"), false, false, false);
    assertThat(backlog.wokenSize()).isEqualTo(21);
    assertThat(List.of(poll(Admission.WOKEN_CROWD), poll(Admission.WOKEN_CROWD))).contains("alone");
  }
}
