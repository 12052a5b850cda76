package dev.heddle.internal.diag.dump;

import dev.heddle.internal.diag.Text;
import dev.heddle.internal.jdk.JdkModules;
import dev.heddle.internal.jdk.Tasks;
import dev.heddle.internal.jdk.ThreadInspection;
import dev.heddle.internal.sched.observe.Offence;
import dev.heddle.internal.timer.Clock;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The methods in which goroutines were found keeping a processor while others waited. */
public final class Culprits {
  private static final int MOST = 64;

  private static final boolean HAS_FLIGHT_RECORDER = JdkModules.has("jdk.jfr");

  /** Only the observer's thread replaces it, so a dump needs no lock. */
  private static volatile List<Culprit> known = List.of();

  private Culprits() {}

  /** The known culprits, beginning with those that have the most recent samples. */
  public static List<Culprit> worstFirst() {
    return known;
  }

  /** Finds where the offender is, unless it has moved on, and counts that against the method. */
  public static void sample(Offence offence) {
    Thread goroutine = Tasks.threadOf(offence.task());
    Stack stack = goroutine == null ? null : stackOf(offence, goroutine);
    if (goroutine == null || stack == null) {
      return;
    }
    var sample =
        new Culprit(
            offence.kind(), stack, Text.label(goroutine), 1, offence.heldNanos(), Clock.now(), 1);
    count(sample);
    if (HAS_FLIGHT_RECORDER) {
      CulpritEvent.Gate.offer(sample);
    }
  }

  private static @Nullable Stack stackOf(Offence offence, Thread goroutine) {
    Throwable place = offence.place();
    StackTraceElement[] frames =
        place != null ? place.getStackTrace() : ThreadInspection.mountedStack(goroutine);
    return frames != null && (place != null || offence.continues()) ? Stack.of(frames) : null;
  }

  private static void count(Culprit sample) {
    String method = sample.stack().blamedMethod();
    var all = new ArrayList<Culprit>();
    Culprit merged = sample;
    for (Culprit culprit : known) {
      if (culprit.kind() == sample.kind() && culprit.stack().blamedMethod().equals(method)) {
        merged = culprit.and(sample);
      } else if (all.size() < MOST - 1) {
        all.add(culprit);
      }
    }
    all.add(merged);
    all.sort(Comparator.comparingDouble(culprit -> -culprit.weightAt(sample.seenAt())));
    known = List.copyOf(all);
  }
}
