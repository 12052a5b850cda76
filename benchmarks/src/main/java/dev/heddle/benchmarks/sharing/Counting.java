package dev.heddle.benchmarks.sharing;

import dev.heddle.Scheduler;
import dev.heddle.benchmarks.sharing.Census.Count;
import java.util.ArrayList;
import java.util.Map;

/** Runs an {@link Operation} on probed classes, and prints each window's counts on a line. */
public final class Counting {
  private static final int WARM_UP_MILLIS = 1_500;
  private static final int WINDOW_MILLIS = 250;
  private static final int WINDOWS = 3;

  private Counting() {}

  /** The arguments are the operation, and how many fields to list behind each count. */
  public static void main(String[] arguments) throws Exception {
    KnownCase.check(); // This also links the recorder, before any carrier needs it.
    Operation operation = Operation.valueOf(arguments[0]);
    operation.start();
    record(WARM_UP_MILLIS);
    var windows = new ArrayList<Recorder>();
    while (windows.size() < WINDOWS) {
      windows.add(record(WINDOW_MILLIS));
    }
    Operation.STOPPED.set(true);
    int procs = Scheduler.global().stats().procs();
    int fields = Integer.parseInt(arguments[1]);
    for (Recorder window : windows) {
      var census = new Census(window.touches(), procs);
      for (Count count : Count.values()) {
        System.out.print(census.total(count) / window.operations() + " ");
      }
      System.out.println();
      if (fields > 0 && window == windows.getLast()) {
        System.err.printf("%n%s, P = %d%n", operation.title, procs);
        list(census, window, fields);
      }
    }
  }

  private static Recorder record(int millis) throws InterruptedException {
    Recorder window = Recorder.open();
    Thread.sleep(millis);
    Recorder.close();
    return window;
  }

  private static void list(Census census, Recorder window, int fields) {
    System.err.printf(
        "  the last window: %.0f operations, %d processors; left out: %s%n",
        window.operations(), census.processors, census.kindsLeftOut);
    for (Count count : Count.values()) {
      System.err.println("  " + count.title);
      census.byField(count).entrySet().stream()
          .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
          .limit(fields)
          .forEach(
              field ->
                  System.err.printf(
                      "%12.3f %s%n", field.getValue() / window.operations(), field.getKey()));
    }
  }
}
