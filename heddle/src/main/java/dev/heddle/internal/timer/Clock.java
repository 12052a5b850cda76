package dev.heddle.internal.timer;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;

/** Monotonic time as positive nanoseconds, so that deadlines compare directly and saturate. */
public final class Clock {
  /** The deadline that never comes. */
  public static final long NEVER = Long.MAX_VALUE;

  private static final long ORIGIN = System.nanoTime() - 1;

  private Clock() {}

  /** The present time on this clock. */
  public static long now() {
    return System.nanoTime() - ORIGIN;
  }

  /** The deadline {@code nanos} from now: the present if not positive, {@link #NEVER} if huge. */
  public static long after(long nanos) {
    long deadline = now() + Math.max(nanos, 0);
    return deadline < 0 ? NEVER : deadline;
  }

  /** The deadline {@code timeout} from now, for any duration. */
  public static long after(Duration timeout) {
    return after(TimeUnit.NANOSECONDS.convert(timeout));
  }

  /** Lets {@code nanos} pass without giving up the core. */
  public static void spin(long nanos) {
    for (long end = after(nanos); now() < end; ) {
      Thread.onSpinWait();
    }
  }

  /** The deadline at which the wall clock, running on from now, reads {@code instant}. */
  public static long at(Instant instant) {
    Instant wall = Instant.now();
    long seconds = instant.getEpochSecond() - wall.getEpochSecond();
    return after(Duration.ofSeconds(seconds, instant.getNano() - wall.getNano()));
  }
}
