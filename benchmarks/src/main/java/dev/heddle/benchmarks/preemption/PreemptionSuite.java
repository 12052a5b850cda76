package dev.heddle.benchmarks.preemption;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Report.Figure;
import dev.heddle.benchmarks.Suite;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.DoubleStream;

/**
 * What preemption costs when every task computes, and how well it shields others from hogs. Work is
 * sized here and handed to the programs, so that every contender does exactly the same.
 */
public final class PreemptionSuite implements Suite {
  private static final List<String> TASK_MILLIS = List.of("0.1", "1", "10", "100");
  private static final List<Work> KINDS = List.of(Work.LOOP, Work.SORT);
  private static final int LOAD_MILLIS = 1_500;

  /** A core idles for half a task at the end, on average, which must not decide the figure. */
  private static final int FEWEST_TASKS_A_CORE = 40;

  private static final int REQUEST_MILLIS = 25;
  private static final int OLD_HOGS = 32;
  private static final int ARRIVALS = 100;
  private static final int CLIENTS = 100;
  private static final int CLIENT_MILLIS = 10;
  private static final int ROUNDS = 3;

  /** Processes differ by a few percent, which is as much as the contenders do. */
  private static final int THROUGHPUT_ROUNDS = 7;

  @Override
  public void run(Report report) throws Exception {
    for (Work work : KINDS) {
      for (String millis : TASK_MILLIS) {
        throughput(report, work, millis);
      }
    }
    saturation(report);
    for (Work request : KINDS) {
      slowdown(report, request, Hog.LOOP, "in a loop");
      slowdown(report, request, Hog.REGEX, "in the JDK");
    }
    for (Hog hog : Hog.values()) {
      gap(report, hog);
    }
  }

  private static void throughput(Report report, Work work, String taskMillis) throws Exception {
    String title = "Throughput of " + taskMillis + " ms tasks " + work.title + ", a second";
    if (!report.wants(title)) {
      return;
    }
    double millis = Double.parseDouble(taskMillis);
    long each = Math.max(Math.round(LOAD_MILLIS / millis), FEWEST_TASKS_A_CORE);
    long tasks = Runtime.getRuntime().availableProcessors() * each;
    Contender[] contenders =
        contenders(Throughput.class, work.name(), "" + work.sizeFor(millis), "" + tasks);
    report.rate(title, Report.medians(THROUGHPUT_ROUNDS, Contender::measure, contenders));
  }

  private static void saturation(Report report) throws Exception {
    String load = "Saturated by %d clients of %d ms requests: ".formatted(CLIENTS, CLIENT_MILLIS);
    if (!report.wants(load)) {
      return;
    }
    String size = "" + Work.LOOP.sizeFor(CLIENT_MILLIS);
    Contender[] contenders = contenders(Saturation.class, Work.LOOP.name(), size, "" + CLIENTS);
    var waits = new LinkedHashMap<String, DoubleStream.Builder>();
    Report.Meter rate =
        contender -> {
          double[] figures = contender.output().lines().mapToDouble(Double::parseDouble).toArray();
          waits.computeIfAbsent(contender.name(), unused -> DoubleStream.builder()).add(figures[1]);
          return figures[0];
        };
    report.rate(load + "answers a second", Report.medians(ROUNDS, rate, contenders));
    report.cost(
        load + "longest wait, ms",
        waits.entrySet().stream()
            .map(each -> Figure.of(each.getKey(), each.getValue().build().toArray()))
            .toList());
  }

  /** One process is enough for each contender, since the program itself takes a median. */
  private static void slowdown(Report report, Work request, Hog hog, String where)
      throws Exception {
    String title =
        "A %d ms request %s beside %d old hogs %s, times its time alone"
            .formatted(REQUEST_MILLIS, request.title, OLD_HOGS, where);
    if (report.wants(title)) {
      String size = "" + request.sizeFor(REQUEST_MILLIS);
      report.compare(
          title, 1, contenders(Slowdown.class, request.name(), size, hog.name(), "" + OLD_HOGS));
    }
  }

  /** The stock JDK is left out, because its sleeper stops once every carrier holds a hog. */
  private static void gap(Report report, Hog hog) throws Exception {
    String title =
        "Worst gap of a 1 ms sleeper as " + ARRIVALS + " hogs arrive: " + hog.title + ", ms";
    if (!report.wants(title)) {
      return;
    }
    Contender heddle = Contender.agent("Heddle", Gap.class, hog.name(), "" + ARRIVALS);
    double worst = 0;
    for (int round = 0; round < ROUNDS; round++) {
      worst = Math.max(worst, heddle.measure());
    }
    report.cost(title, List.of(new Figure(heddle.name(), worst)));
  }

  private static Contender[] contenders(Class<?> main, String... arguments) {
    return new Contender[] {
      Contender.agent("Heddle", main, arguments), Contender.jdk("JDK", main, arguments)
    };
  }
}
