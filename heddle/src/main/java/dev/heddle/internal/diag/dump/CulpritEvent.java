package dev.heddle.internal.diag.dump;

import dev.heddle.internal.diag.Text;
import java.util.stream.Collectors;
import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;

/** One sample of a culprit, for Flight Recorder. */
@Name("dev.heddle.Culprit")
@Label("Culprit")
@Category("Heddle")
@Description("A goroutine kept its processor while others waited")
@StackTrace(false) // The recorder would take the stack of the observer's thread, not the culprit's.
final class CulpritEvent extends Event {
  @Label("Offence")
  String offence = "";

  @Label("Method")
  String method = "";

  @Label("Goroutine")
  String goroutine = "";

  @Label("Held For")
  @Timespan
  long held;

  @Label("Stack")
  String stack = "";

  /** Keeps the event's class, and with it the recorder, unloaded until somebody records. */
  static final class Gate {
    private Gate() {}

    static void offer(Culprit sample) {
      if (FlightRecorder.isInitialized()) {
        var event = new CulpritEvent();
        event.offence = sample.offence();
        event.method = Text.escape(sample.stack().blamedMethod());
        event.goroutine = sample.goroutine();
        event.held = sample.longestNanos();
        event.stack =
            sample.stack().lines().stream().map(Text::escape).collect(Collectors.joining("\n"));
        event.commit();
      }
    }
  }
}
