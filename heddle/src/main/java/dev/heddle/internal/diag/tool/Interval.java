package dev.heddle.internal.diag.tool;

import dev.heddle.Histogram;
import dev.heddle.internal.diag.dump.Dump;
import dev.heddle.internal.sched.observe.Layout;
import dev.heddle.internal.sched.observe.Snapshot;
import dev.heddle.internal.timer.Clock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A scheduler now, and what it did since an earlier look.
 *
 * @param before null if the scheduler is newer than that look
 */
record Interval(Layout layout, @Nullable Snapshot before, long nanos) {
  /** Cuts time into intervals, beginning when it is made. */
  static final class Meter {
    private Map<String, Snapshot> previous = Map.of();
    private long previousAt;

    Meter() {
      next();
    }

    /** Ends the present interval, and returns it for each scheduler. */
    List<Interval> next() {
      long now = Clock.now();
      var intervals = new ArrayList<Interval>();
      var latest = new HashMap<String, Snapshot>();
      for (Layout layout : Dump.layouts()) {
        intervals.add(new Interval(layout, previous.get(layout.name()), now - previousAt));
        latest.put(layout.name(), layout.totals());
      }
      previous = latest;
      previousAt = now;
      return intervals;
    }
  }

  long count(ToLongFunction<Snapshot> counter) {
    return counter.applyAsLong(layout.totals())
        - (before == null ? 0 : counter.applyAsLong(before));
  }

  long perSecond(ToLongFunction<Snapshot> counter) {
    return Math.round(count(counter) * 1e9 / nanos);
  }

  Histogram delay() {
    return before == null
        ? delayOf(layout.totals())
        : delayOf(layout.totals()).minus(delayOf(before));
  }

  private static Histogram delayOf(Snapshot snapshot) {
    return new Histogram(snapshot.delays(), snapshot.delaySeconds());
  }

  /** The lengths of the first {@code most} processors' queues, as {@code [3 0]}. */
  String localQueues(int most) {
    return layout.processors().stream()
        .limit(most)
        .map(processor -> Integer.toString(processor.queued()))
        .collect(Collectors.joining(" ", "[", layout.processors().size() > most ? " ...]" : "]"));
  }
}
