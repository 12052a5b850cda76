package dev.heddle.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The time that a virtual machine's host takes from it, which comes in bursts and ruins a p99. */
public final class Steal {
  /** In hundredths of a second. */
  private static final int MOST = 1;

  private static final int ATTEMPTS = 3;

  private Steal() {}

  /**
   * Measures again if the host stole time, and keeps the attempt in which it stole least. A figure
   * is never dropped for its value.
   */
  public static Report.Meter avoiding(Report.Meter meter) {
    return contender -> {
      double kept = Double.NaN;
      long least = Long.MAX_VALUE;
      for (int attempt = 0; attempt < ATTEMPTS && least > MOST; attempt++) {
        long before = total();
        double figure = meter.measure(contender);
        long stolen = total() - before;
        kept = stolen < least ? figure : kept;
        least = Math.min(least, stolen);
      }
      return kept;
    };
  }

  /** The eighth number of the first line: see proc_stat(5). */
  private static long total() throws IOException {
    return Long.parseLong(Files.readAllLines(Path.of("/proc/stat")).getFirst().split(" +", -1)[8]);
  }
}
