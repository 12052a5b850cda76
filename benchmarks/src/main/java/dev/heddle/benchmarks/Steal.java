package dev.heddle.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The time that a virtual machine's host takes from it, which comes in bursts and ruins a p99. */
public final class Steal {
  /** The hundredths of a second that may be stolen in each second. */
  private static final int MOST = 2;

  private static final int ATTEMPTS = 2;

  private Steal() {}

  /**
   * Measures again if the host stole time, and keeps the attempt in which it stole least. A figure
   * is never dropped for its value.
   */
  public static Report.Meter avoiding(Report.Meter meter) {
    return contender -> {
      double kept = Double.NaN;
      double least = Double.MAX_VALUE;
      for (int attempt = 0; attempt < ATTEMPTS && least > MOST; attempt++) {
        long before = total();
        long start = System.nanoTime();
        double figure = meter.measure(contender);
        double stolen = (total() - before) * 1e9 / (System.nanoTime() - start);
        kept = stolen < least ? figure : kept;
        least = Math.min(least, stolen);
      }
      return kept;
    };
  }

  /**
   * Runs a suite while each core spins at idle priority, which any other thread preempts at once. A
   * host can take milliseconds to wake a virtual core that has halted.
   */
  public static Suite withCoresAwake(Suite suite) {
    return report -> {
      var command = new ArrayList<>(List.of("chrt", "--idle", "0"));
      command.addAll(Contender.jdk("spinner", Steal.class).withFlags("-Xint").command());
      var spinners = new ArrayList<Process>();
      try {
        for (int core = 0; core < Runtime.getRuntime().availableProcessors(); core++) {
          spinners.add(new Contender("spinner", command).pinnedTo(core).start());
        }
        suite.run(report);
      } finally {
        spinners.forEach(Process::destroy);
      }
    };
  }

  /** Keeps a core awake until the parent ends. Without yielding it would take whole ticks. */
  @SuppressWarnings("ThreadPriorityCheck") // The yield is the point.
  public static void main(String[] arguments) {
    ProcessHandle parent = ProcessHandle.current().parent().orElseThrow();
    for (int turn = 1; turn % 1_000_000 != 0 || parent.isAlive(); turn++) {
      Thread.yield();
    }
  }

  /** The hundredths of a second stolen so far, which proc_stat(5) gives as the eighth number. */
  public static long total() throws IOException {
    return Long.parseLong(Files.readAllLines(Path.of("/proc/stat")).getFirst().split(" +", -1)[8]);
  }
}
