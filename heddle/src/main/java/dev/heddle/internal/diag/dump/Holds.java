package dev.heddle.internal.diag.dump;

import dev.heddle.internal.diag.Text;
import dev.heddle.internal.sched.observe.HoldClock;
import dev.heddle.internal.sched.policy.Admission.Bound;
import java.util.Locale;
import java.util.stream.Collectors;

/** Puts into words how long admission has held work back. */
public final class Holds {
  private Holds() {}

  /** The present hold, and then the totals, if there are any. */
  public static String describe(HoldClock.Reading hold) {
    Bound bound = hold.bound();
    String present =
        bound == null
            ? "nothing now"
            : "for " + Text.time(hold.nanos()) + " now, " + explain(bound);
    String totals =
        hold.totalNanos().entrySet().stream()
            .filter(total -> total.getValue() > 0)
            .map(total -> nameOf(total.getKey()) + " " + Text.time(total.getValue()))
            .collect(Collectors.joining(", "));
    return totals.isEmpty() ? present : present + " (in all: " + totals + ")";
  }

  static String nameOf(Bound bound) {
    return bound.name().toLowerCase(Locale.ROOT);
  }

  private static String explain(Bound bound) {
    return switch (bound) {
      case MEMORY -> "for want of memory";
      case THREADS -> "for want of threads";
      case CORES -> "for want of cores";
      case BURST -> "to begin a burst in order";
    };
  }
}
