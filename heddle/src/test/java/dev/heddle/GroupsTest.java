package dev.heddle;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.testing.AtEachProcessorCount;
import java.io.IOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class GroupsTest {
  private final Context root = Context.background().child();

  @AtEachProcessorCount
  void zeroReleasesEveryWaiterEvenIfTheGroupIsReusedAtOnce(int procs) throws Exception {
    var group = new WaitGroup();
    group.add(2);
    try (var crew = Crew.mixed(procs)) {
      for (int waiter = 0; waiter < 8; waiter++) {
        crew.run(group::await).blocked();
      }
      group.done();
      assertThat(group.await(ofMillis(1))).isFalse();
      group.done();
      group.add(1);
    }
    assertThat(group.await(ofMillis(1))).isFalse();
  }

  @AtEachProcessorCount
  void awaitSeesAllThatItsGoroutinesDid(int procs) {
    try (var crew = Crew.ofGoroutines(procs)) {
      crew.run(
          () -> {
            var group = new WaitGroup();
            var slots = new int[8];
            for (int round = 1; round <= 2000; round++) {
              for (int index = 0; index < slots.length; index++) {
                int slot = index;
                group.go(() -> slots[slot]++);
              }
              group.await();
              assertThat(slots).containsOnly(round);
            }
          });
    }
  }

  @Test
  void aRefusedChangeLeavesTheCount() throws Exception {
    var group = new WaitGroup();
    assertThatIllegalStateException().isThrownBy(group::done).withMessageContaining("negative");
    group.add(2);
    assertThatIllegalStateException().isThrownBy(() -> group.add(-3));
    assertThatIllegalStateException()
        .isThrownBy(() -> group.add(Integer.MAX_VALUE))
        .withMessageContaining("overflow");
    group.add(-2);
    assertThat(group.await(ofMillis(0))).isTrue();
  }

  @AtEachProcessorCount
  void theFirstFailureInterruptsTheRestAndIsReported(int procs) {
    var failure = new IOException("first");
    var ended = new AtomicInteger();
    try (var crew = Crew.ofGoroutines(procs)) {
      crew.run(
          () -> {
            try (var group = ErrGroup.open(root)) {
              for (int task = 0; task < 50; task++) {
                group.go(
                    () -> {
                      try {
                        Select.await();
                      } catch (InterruptedException expected) {
                        Thread.sleep(5);
                        ended.incrementAndGet();
                        throw new IOException("later", expected);
                      }
                    });
              }
              group.go(
                  () -> {
                    throw failure;
                  });
              assertThatThrownBy(group::await)
                  .isInstanceOf(ExecutionException.class)
                  .hasCause(failure);
              assertThat(ended).hasValue(50);
              assertThat(group.context().cause()).isSameAs(failure);
            }
          });
    }
    assertThat(root.isCancelled()).isFalse();
  }

  @AtEachProcessorCount
  void concurrencyNeverExceedsTheLimit(int procs) {
    var active = new AtomicInteger();
    var peak = new AtomicInteger();
    try (var crew = Crew.ofGoroutines(procs)) {
      crew.run(
          () -> {
            try (var group = ErrGroup.open(root, 10)) {
              for (int task = 0; task < 1000; task++) {
                group.go(
                    () -> {
                      peak.accumulateAndGet(active.incrementAndGet(), Math::max);
                      Thread.sleep(1);
                      active.decrementAndGet();
                    });
              }
              group.await();
            }
          });
    }
    assertThat(peak.get()).isBetween(2, 10);
    assertThat(active).hasValue(0);
  }

  @Test
  void tryGoRespectsTheLimit() throws Exception {
    var gate = new Semaphore(0);
    try (var one = ErrGroup.open(root, 1);
        var none = ErrGroup.open(root, 0)) {
      assertThat(one.tryGo(gate::acquire)).isTrue();
      assertThat(one.tryGo(() -> {})).isFalse();
      assertThat(none.tryGo(() -> {})).isFalse();
      gate.release();
      one.await();
    }
  }

  @Test
  void tasksMayStartTasksUntilTheGroupFinishes() throws Exception {
    var leaves = new AtomicInteger();
    try (var group = ErrGroup.open(root)) {
      branch(group, 10, leaves);
      group.await();
      assertThat(leaves).hasValue(1024);
      assertThat(group.context().isCancelled()).isTrue();
      assertThatIllegalStateException().isThrownBy(() -> group.go(() -> {}));
    }
  }

  private static void branch(ErrGroup group, int depth, AtomicInteger leaves)
      throws InterruptedException {
    if (depth == 0) {
      leaves.incrementAndGet();
    } else {
      group.go(() -> branch(group, depth - 1, leaves));
      group.go(() -> branch(group, depth - 1, leaves));
    }
  }

  @Test
  void aParentsTimeoutIsReportedAsSuch() throws Exception {
    try (var group = ErrGroup.open(root.withTimeout(ofMillis(5)))) {
      group.go(Select::await);
      assertThatThrownBy(group::await).hasCauseInstanceOf(TimeoutException.class);
    }
  }

  @Test
  void noTaskOutlivesAnInterruptedAwaitOrClose() throws Exception {
    for (boolean closing : new boolean[] {false, true}) {
      var ended = new AtomicBoolean();
      var group = ErrGroup.open(root);
      group.go(
          () -> {
            assertThatThrownBy(Select::await).isInstanceOf(InterruptedException.class);
            Thread.sleep(20);
            ended.set(true);
          });
      Thread.currentThread().interrupt();
      if (closing) {
        group.close();
      } else {
        assertThatThrownBy(group::await).isInstanceOf(InterruptedException.class);
      }
      assertThat(Thread.interrupted()).isEqualTo(closing);
      assertThat(ended).isTrue();
    }
  }
}
