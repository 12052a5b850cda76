package dev.heddle.benchmarks.agent;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Report.Figure;
import dev.heddle.benchmarks.Suite;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * A Spring Boot fat jar on PostgreSQL, with and without the agent. Its script starts the database.
 */
public final class ServiceSuite implements Suite {
  private static final int WARM_UP_SECONDS = 45;
  private static final int SECONDS = 10;
  private static final int STARTS = 7;

  /** The same for both contenders, and about a second's worth. */
  private int computeRounds;

  private record Outcome(String name, double throughput, ServiceLoad.Mixed mixed) {}

  @Override
  public void run(Report report) throws Exception {
    if (System.getenv("PGPASSWORD") == null) {
      System.out.println("\nThis suite runs through benchmarks/service/run.");
      return;
    }
    Contender heddle = service("Heddle", Contender.AGENT);
    Contender jdk = service("JDK");
    report.compare("Start-up, ms", STARTS, ServiceSuite::startMillis, heddle, jdk);
    List<Outcome> both = List.of(measure(heddle), measure(jdk));
    report.rate("Queries and JSON alone, a second", figures(both, Outcome::throughput));
    report.rate("Mixed: quick replies a second", figures(both, each -> each.mixed.quickRate()));
    report.rate("Mixed: computations a minute", figures(both, each -> each.mixed.computeRate()));
    report.cost("Mixed: quick request, p99 ms", figures(both, each -> each.mixed.quickTail()));
    report.cost("Mixed: health page, p99 ms", figures(both, each -> each.mixed.healthTail()));
  }

  private static List<Figure> figures(List<Outcome> outcomes, ToDoubleFunction<Outcome> value) {
    return outcomes.stream().map(each -> new Figure(each.name, value.applyAsDouble(each))).toList();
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

  private Outcome measure(Contender service) throws Exception {
    Process process = service.start();
    try {
      var load = new ServiceLoad(awaitPort(process));
      load.saturate(WARM_UP_SECONDS);
      double throughput = load.saturate(SECONDS);
      int rounds = load.roundsInASecond();
      computeRounds = computeRounds == 0 ? rounds : computeRounds;
      load.mix(computeRounds, 2);
      return new Outcome(service.name(), throughput, load.mix(computeRounds, SECONDS));
    } finally {
      process.destroyForcibly().waitFor();
    }
  }
}
