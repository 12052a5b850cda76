package dev.heddle.benchmarks.net;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Report.Figure;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Measures what each idle connection adds to a server's memory. */
final class IdleMemory {
  /** Held before the first reading, so that what a server allocates only once is not counted. */
  private static final int FIRST_CONNECTIONS = 500;

  private static final int LONGEST_HOLD_SECONDS = 120;

  private IdleMemory() {}

  /** Adds a row of bytes, with connections that the generator's load of this {@code kind} holds. */
  static void compare(
      Report report,
      String workload,
      Trial trial,
      String kind,
      int connections,
      Contender... contenders)
      throws IOException, InterruptedException {
    if (!report.wants(workload)) {
      return;
    }
    var figures = new ArrayList<Figure>();
    for (Contender contender : contenders) {
      Contender tracked =
          contender.name().equals("Go")
              ? contender
              : contender.withFlags("-XX:NativeMemoryTracking=summary");
      // The load is a Go program too.
      double bytes =
          trial.go().isMissing() ? Double.NaN : bytesEach(trial, tracked, kind, connections);
      figures.add(new Figure(contender.name(), bytes));
    }
    report.cost(workload, figures);
  }

  private static double bytesEach(Trial trial, Contender contender, String kind, int connections)
      throws IOException, InterruptedException {
    var holders = new ArrayList<Process>();
    try (RunningServer server = trial.start(contender)) {
      hold(server, Trial.generator(kind, FIRST_CONNECTIONS), holders);
      // The first reading loads the classes that take it.
      var unused = server.memory();
      long before = server.memory();
      hold(server, Trial.generator(kind, connections), holders);
      return (server.memory() - before) / (double) connections;
    } finally {
      holders.forEach(Process::destroyForcibly);
    }
  }

  /** Opens connections, each of which makes one request and then stays silent. */
  private static void hold(RunningServer server, Trial.Load load, List<Process> holders)
      throws IOException, InterruptedException {
    Process holder = load.on(server.address, LONGEST_HOLD_SECONDS).start();
    holders.add(holder);
    if (holder.inputReader().readLine() == null) {
      throw new IOException("could not open the connections");
    }
  }
}
