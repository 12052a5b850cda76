package dev.heddle.benchmarks.net;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Report.Figure;
import dev.heddle.benchmarks.Suite;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** TCP with a goroutine for each connection, beside the JDK, Netty and Go. */
public final class TcpSuite implements Suite {
  private static final int REQUESTS_A_SECOND = 30_000;
  private static final int LATENCY_SECONDS = 5;

  @Override
  public void run(Report report) throws IOException, InterruptedException {
    Trial small = Trial.pinned("keep", 0);
    for (Trial trial : List.of(small, small.unpinned())) {
      String workload =
          "Small request, 256 connections, " + (trial.pinned() ? "" : "un") + "pinned";
      trial.compare(report, workload, trial.wrk(256), 3, contenders(trial));
    }
    String saturated = "Small request, 256 connections, pinned and saturated";
    small.compare(report, saturated, Trial.generator("flood", 256), 3, contenders(small));
    compare(report, "1 MB request and reply, 8 connections", Trial.pinned("keep", 1 << 20), 8);
    compare(report, "Short connection", Trial.pinned("close", 0), 64);
    latency(report, small);
  }

  private static void compare(Report report, String workload, Trial trial, int connections)
      throws IOException, InterruptedException {
    trial.compare(report, workload, trial.wrk(connections), contenders(trial));
  }

  private static Contender[] contenders(Trial trial) throws IOException, InterruptedException {
    Contender heddle = trial.heddle("onConnection");
    return new Contender[] {
      heddle, heddle.withAgent(), trial.jdk(), trial.netty(), trial.go(), trial.heddleOnNio()
    };
  }

  private static void latency(Report report, Trial trial) throws IOException, InterruptedException {
    String workload = "Latency at " + REQUESTS_A_SECOND + " requests a second";
    if (!report.wants(workload)) {
      return;
    }
    var medians = new ArrayList<Figure>();
    var tails = new ArrayList<Figure>();
    for (Contender contender : contenders(trial)) {
      String[] figures = {"NaN", "NaN"};
      if (!contender.isMissing()) {
        try (RunningServer server = trial.start(contender)) {
          Contender load =
              Trial.generator("rate", REQUESTS_A_SECOND).on(server.address, LATENCY_SECONDS);
          figures = load.isMissing() ? figures : trial.place(load, 1).output().split(" ", -1);
        }
      }
      medians.add(new Figure(contender.name(), Double.parseDouble(figures[0])));
      tails.add(new Figure(contender.name(), Double.parseDouble(figures[1])));
    }
    report.cost(workload + ": median, µs", medians);
    report.cost(workload + ": p99, µs", tails);
  }
}
