package dev.heddle.benchmarks.agent;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.LatencyPlot;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Report.Figure;
import dev.heddle.benchmarks.Steal;
import dev.heddle.benchmarks.Suite;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** How late a sleeper wakes as spinners are added. A whole run also draws the plot in the docs. */
public final class LatenessSuite implements Suite {
  private static final List<Integer> SPINNERS = List.of(0, 1, 20, 200, 1_000);

  @Override
  public void run(Report report) throws Exception {
    var rows = new ArrayList<List<Figure>>();
    for (int spinners : SPINNERS) {
      String title = "Lateness of a 1 ms sleep beside " + spinners + " spinners, p99 µs";
      rows.add(
          report.compare(title, 3, Steal.avoiding(Contender::measure), contenders("" + spinners)));
    }
    if (rows.stream().noneMatch(List::isEmpty)) {
      var plot =
          new LatencyPlot("Lateness of a 1 ms sleep, p99", "threads that never stop computing");
      Files.writeString(Path.of("docs/lateness.svg"), plot.draw(SPINNERS, rows));
    }
  }

  private static Contender[] contenders(String spinners) throws Exception {
    return new Contender[] {
      Contender.agent("Heddle", Lateness.class, spinners),
      Contender.jdk("JDK", Lateness.class, spinners),
      Contender.go("scheduler", "spinners", spinners),
      Contender.beam("spinners", spinners)
    };
  }
}
