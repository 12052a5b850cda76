package dev.heddle.benchmarks.agent;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Report.Figure;
import dev.heddle.benchmarks.Suite;
import dev.heddle.benchmarks.agent.ServiceLoad.Mixed;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToDoubleFunction;

/**
 * A Spring Boot fat jar on PostgreSQL, with and without the agent. Its script starts the database.
 */
public final class ServiceSuite implements Suite {
  private static final int WARM_UP_SECONDS = 45;
  private static final int MIXED_SECONDS = 10;
  private static final int STARTS = 7;
  private static final int TURNS = 9;
  private static final int TURN_SECONDS = 2;

  @Override
  public void run(Report report) throws Exception {
    if (System.getenv("PGPASSWORD") == null) {
      System.out.println("\nThis suite runs through benchmarks/service/run.");
      return;
    }
    Contender heddle = service("Heddle", Contender.AGENT);
    Contender jdk = service("JDK");
    report.compare("Start-up, ms", STARTS, ServiceSuite::startMillis, heddle, jdk);
    var processes = new ArrayList<Process>();
    try {
      var loads = new LinkedHashMap<Contender, ServiceLoad>();
      for (Contender service : List.of(heddle, jdk)) {
        processes.add(service.start());
        var load = new ServiceLoad(awaitPort(processes.getLast()));
        load.saturate(WARM_UP_SECONDS);
        loads.put(service, load);
      }
      Report.Meter throughput =
          service -> Objects.requireNonNull(loads.get(service)).saturate(TURN_SECONDS);
      report.rate(
          "Queries and JSON alone, a second", Report.medians(TURNS, throughput, heddle, jdk));
      compareMixed(report, loads);
    } finally {
      for (Process process : processes) {
        process.destroyForcibly().waitFor();
      }
    }
  }

  private static void compareMixed(Report report, Map<Contender, ServiceLoad> loads)
      throws Exception {
    // The same work for both, and each service compiles it first.
    int rounds = 0;
    for (ServiceLoad load : loads.values()) {
      rounds = load.roundsInASecond();
    }
    compareMixed(report, "Beside computations of a second", loads, rounds, rounds);
    compareMixed(report, "Beside computations of 5 to 50 ms", loads, rounds / 200, rounds / 20);
  }

  private static void compareMixed(
      Report report, String title, Map<Contender, ServiceLoad> loads, int fewest, int most)
      throws Exception {
    var results = new LinkedHashMap<String, Mixed>();
    for (var each : loads.entrySet()) {
      each.getValue().mix(fewest, most, 2);
      results.put(each.getKey().name(), each.getValue().mix(fewest, most, MIXED_SECONDS));
    }
    report.rate(title + ": quick replies a second", figures(results, Mixed::quickRate));
    report.rate(title + ": computations a minute", figures(results, Mixed::computeRate));
    report.cost(title + ": quick request, p99 ms", figures(results, Mixed::quickTail));
    report.cost(title + ": health page, p99 ms", figures(results, Mixed::healthTail));
  }

  private static List<Figure> figures(Map<String, Mixed> results, ToDoubleFunction<Mixed> value) {
    return results.entrySet().stream()
        .map(each -> new Figure(each.getKey(), value.applyAsDouble(each.getValue())))
        .toList();
  }

  private static Contender service(String name, String... flags) {
    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of(flags));
    command.addAll(List.of("-XX:+UseG1GC", "-jar", "benchmarks/service/target/service.jar"));
    return new Contender(name, command);
  }

  private static int awaitPort(Process service) throws IOException {
    String port = service.inputReader().readLine();
    if (port == null) {
      throw new IOException("the service did not start");
    }
    return Integer.parseInt(port);
  }

  private static double startMillis(Contender service) throws IOException, InterruptedException {
    long start = System.nanoTime();
    Process process = service.start();
    try {
      awaitPort(process);
      return (System.nanoTime() - start) / 1e6;
    } finally {
      process.destroyForcibly().waitFor();
    }
  }
}
