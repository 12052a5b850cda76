package dev.heddle;

import dev.heddle.internal.sched.observe.HoldClock;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;

/**
 * Whether a scheduler keeps runnable goroutines from beginning, to stay within its bounds.
 *
 * @param reason why it does so now
 * @param seconds for how long it has done so, with no break of a tenth of a second or more
 * @param totalSeconds for how long it has ever done so, for each reason other than {@link
 *     Reason#NONE}
 */
public record Holdback(Reason reason, double seconds, Map<Reason, Double> totalSeconds) {
  /** Why goroutines are held back. */
  public enum Reason {
    /** None is held back. */
    NONE,

    /** Another computation might not fit in the heap, or in the limit on direct buffers. */
    MEMORY,

    /** Blocked and preempted goroutines keep as many OS threads as they may for now. */
    THREADS,

    /** Too many threads that have not been stopped already compute without a processor. */
    CORES,

    /** A burst of computations is being begun a few at a time, as on the JDK's scheduler. */
    BURST
  }

  /** Copies the totals. */
  public Holdback {
    var copy = new EnumMap<Reason, Double>(Reason.class);
    copy.putAll(totalSeconds);
    totalSeconds = Collections.unmodifiableMap(copy);
  }

  static Holdback of(HoldClock.Reading hold) {
    var totals = new EnumMap<Reason, Double>(Reason.class);
    for (var total : hold.totalNanos().entrySet()) {
      totals.put(Reason.valueOf(total.getKey().name()), total.getValue() / 1e9);
    }
    Reason reason = hold.bound() == null ? Reason.NONE : Reason.valueOf(hold.bound().name());
    return new Holdback(reason, hold.nanos() / 1e9, totals);
  }
}
