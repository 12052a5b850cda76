package dev.heddle.internal.timer;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class TimerHeapTest {
  private final List<Entry> fired = new ArrayList<>();

  private final class Entry extends Timer {
    final long deadline;

    Entry(long deadline) {
      this.deadline = deadline;
    }

    @Override
    protected void fire() {
      fired.add(this);
    }
  }

  @Test
  void agreesWithAList() {
    var random = new SplittableRandom(1);
    var heap = new TimerHeap();
    var model = new ArrayList<Entry>();
    long now = 0;
    for (int step = 0; step < 30_000; step++) {
      int choice = random.nextInt(100);
      if (choice < (step % 6_000 < 3_000 ? 70 : 30)) {
        var entry = new Entry(now + random.nextInt(5_000));
        heap.add(entry, entry.deadline);
        model.add(entry);
      } else if (choice < 98 && !model.isEmpty()) {
        Entry entry = model.remove(random.nextInt(model.size()));
        assertThat(entry.cancel()).isTrue();
        assertThat(entry.cancel()).isFalse();
      } else {
        now += random.nextInt(50);
        long limit = now;
        heap.fireDue(now, Integer.MAX_VALUE);
        assertThat(fired)
            .containsExactlyInAnyOrderElementsOf(
                model.stream().filter(entry -> entry.deadline <= limit).toList())
            .isSortedAccordingTo((left, right) -> Long.compare(left.deadline, right.deadline))
            .noneMatch(Timer::cancel);
        model.removeAll(fired);
        fired.clear();
      }
      assertThat(heap.size()).isEqualTo(model.size());
      assertThat(heap.earliest())
          .isEqualTo(model.stream().mapToLong(entry -> entry.deadline).min().orElse(Clock.NEVER));
    }
  }

  @Test
  void extremeTimesSaturate() {
    assertThat(Clock.after(ChronoUnit.FOREVER.getDuration())).isEqualTo(Clock.NEVER);
    assertThat(Clock.at(Instant.MAX)).isEqualTo(Clock.NEVER);
    assertThat(Clock.at(Instant.MIN)).isBetween(1L, Clock.now());
    assertThat(Clock.after(Duration.ofSeconds(Long.MIN_VALUE))).isBetween(1L, Clock.now());
  }
}
