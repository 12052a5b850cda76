package dev.heddle.benchmarks.agent;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.EmptyAgent;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Report.Figure;
import dev.heddle.benchmarks.Suite;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** What the agent gains an unchanged program, and what it costs. */
public final class AgentSuite implements Suite {
  @Override
  public void run(Report report) throws Exception {
    startUp(report, "Start-up of a small program, ms", Hello.class);
    startUp(report, "Start-up of Helidon, ms", HelidonServer.class);
    compute(report, "Compute on a platform thread", "platform");
    compute(report, "Compute on a virtual thread", "virtual");
    compute(report, "Compute with checks armed", "contended");
  }

  private static void startUp(Report report, String title, Class<?> main) throws Exception {
    report.compare(
        title,
        7,
        AgentSuite::runMillis,
        Contender.agent("Heddle", main),
        Contender.jdk("JDK", main));
  }

  private static double runMillis(Contender program) throws IOException, InterruptedException {
    long start = System.nanoTime();
    program.output();
    return (System.nanoTime() - start) / 1e6;
  }

  /** Takes each kernel's best over several JVMs, since the JIT's choices vary between them. */
  private static void compute(Report report, String title, String where) throws Exception {
    if (!report.wants(title)) {
      return;
    }
    String alone = where.equals("contended") ? "virtual" : where;
    List<Contender> contenders =
        List.of(
            Contender.agent("Heddle", Compute.class, where),
            Contender.jdk("JDK", Compute.class, alone),
            Contender.jdk("an empty agent", Compute.class, alone).withFlags(EmptyAgent.flag()));
    var best = new double[contenders.size()][Kernel.values().length];
    Arrays.stream(best).forEach(times -> Arrays.fill(times, Double.MAX_VALUE));
    for (int round = 0; round < 7; round++) {
      for (int index = 0; index < best.length; index++) {
        List<String> lines = contenders.get(index).output().lines().toList();
        double[] times = best[index];
        Arrays.setAll(
            times, kernel -> Math.min(times[kernel], Double.parseDouble(lines.get(kernel))));
      }
    }
    Kernel[] kernels = Kernel.values();
    for (int index = 0; index < kernels.length; index++) {
      String name = kernels[index].name().toLowerCase(Locale.ROOT).replace('_', ' ');
      var figures = new ArrayList<Figure>();
      for (int contender = 0; contender < best.length; contender++) {
        figures.add(new Figure(contenders.get(contender).name(), best[contender][index]));
      }
      report.cost(title + ": " + name + ", µs", figures);
    }
  }
}
