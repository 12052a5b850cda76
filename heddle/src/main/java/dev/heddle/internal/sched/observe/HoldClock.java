package dev.heddle.internal.sched.observe;

import dev.heddle.internal.sched.policy.Admission.Bound;
import dev.heddle.internal.timer.Clock;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Times how long admission holds work back. Sysmon writes every field, and anyone may read them.
 *
 * <p>A <i>hold</i> lasts from the tick that first finds work held back until none has been for a
 * tenth of a second, because a bound that lets goroutines through one by one opens for a moment
 * each time.
 */
@SuppressWarnings("EnumOrdinal") // It indexes an array that is sized by the enum.
public final class HoldClock {
  private static final long LONGEST_GAP_NANOS = 100_000_000;

  /**
   * The clock at one moment.
   *
   * @param bound the latest cause of the present hold, or null if there is no hold
   * @param nanos the length of the present hold
   * @param totalNanos for how long each bound has ever held work back
   */
  public record Reading(@Nullable Bound bound, long nanos, Map<Bound, Long> totalNanos) {}

  /** A reader accepts stale totals. */
  private final long[] totalNanos = new long[Bound.values().length];

  private volatile @Nullable Bound latest;
  private volatile long beganAt;
  private volatile long heldAt;
  private volatile boolean isHolding;

  /** Notes which bound holds work back at this tick, if any does. */
  public void observe(@Nullable Bound bound, long now) {
    if (bound != null) {
      totalNanos[bound.ordinal()] += continues(now) ? now - heldAt : 0;
      beganAt = continues(now) ? beganAt : now;
      heldAt = now;
      latest = bound;
    }
    if (isHolding != (bound != null)) {
      isHolding = bound != null;
    }
  }

  private boolean continues(long now) {
    return isHolding || (latest != null && now - heldAt < LONGEST_GAP_NANOS);
  }

  /** Reads the clock now. */
  public Reading read() {
    var totals = new EnumMap<Bound, Long>(Bound.class);
    for (Bound bound : Bound.values()) {
      totals.put(bound, totalNanos[bound.ordinal()]);
    }
    return continues(Clock.now())
        ? new Reading(latest, Math.max(heldAt - beganAt, 0), totals)
        : new Reading(null, 0, totals);
  }
}
