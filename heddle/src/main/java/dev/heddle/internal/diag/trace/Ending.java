package dev.heddle.internal.diag.trace;

import dev.heddle.internal.diag.dump.Activity;
import dev.heddle.internal.jdk.Departure;
import org.jspecify.annotations.Nullable;

/** Why a span ended. */
enum Ending {
  /** The goroutine left its worker, for the reason that its {@link Departure} gives. */
  UNMOUNTED,
  PREEMPTED,
  LOST_PROCESSOR,
  GOT_PROCESSOR,
  TRACE_STOPPED;

  /**
   * The reason in a few words.
   *
   * @param blocker what the goroutine parked on, if anything
   */
  String describe(Departure departure, @Nullable Object blocker) {
    return switch (this) {
      case UNMOUNTED -> describeUnmount(departure, blocker);
      case PREEMPTED -> "preempted";
      case LOST_PROCESSOR -> "lost its P";
      case GOT_PROCESSOR -> "got a P";
      case TRACE_STOPPED -> "trace stopped";
    };
  }

  private static String describeUnmount(Departure departure, @Nullable Object blocker) {
    return switch (departure) {
      case ENDED -> "finished";
      case YIELDED -> "yielded";
      case MONITOR_ENTRY -> "monitor";
      case MONITOR_WAIT -> Activity.MONITOR_WAIT.toString();
      case PARKED -> Activity.ofBlocker(blocker).toString();
      case PARKED_WITH_TIMEOUT ->
          (blocker == null ? Activity.TIMER : Activity.ofBlocker(blocker)).toString();
      case NONE -> "resumed at once";
    };
  }
}
