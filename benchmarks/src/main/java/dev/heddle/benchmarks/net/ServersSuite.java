package dev.heddle.benchmarks.net;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Report.Figure;
import dev.heddle.benchmarks.Suite;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Servers in {@code onRequest} mode, TLS and UDP, beside Netty and Go. */
public final class ServersSuite implements Suite {
  private static final int MEGABYTE = 1 << 20;

  /** Held before the first reading, so that what a server allocates only once is not counted. */
  private static final int FIRST_CONNECTIONS = 500;

  /** The JIT compiler shares the one core, and TLS is much code. */
  private static final int TLS_WARM_UP_SECONDS = 16;

  private static final int LONGEST_HOLD_SECONDS = 60;

  @Override
  public void run(Report report) throws IOException, InterruptedException {
    Trial small = Trial.pinned("keep", 0);
    for (int connections : new int[] {1800, 18_000}) {
      idleMemory(report, small.unpinned(), connections);
    }
    small.compare(
        report,
        "Small request, 256 connections",
        small.wrk(256),
        small.heddle("onRequest"),
        small.netty(),
        small.go(),
        small.heddle("lines"));
    for (int connections : new int[] {1800, 18_000}) {
      compare(
          report, "Small request, " + connections + " connections", small, small.wrk(connections));
    }
    Trial churn = Trial.pinned("close", 0);
    compare(report, "Short connection", churn, churn.wrk(64));
    Trial broadcast = Trial.pinned("broadcast", 0);
    compare(report, "Broadcast to 1800, a delivery", broadcast, Trial.generator("broadcast", 1800));
    Trial bulk = Trial.pinned("keep", 8 * MEGABYTE);
    compare(report, "Bulk, 8 MB each way", bulk, bulk.wrk(1));
    Trial file = Trial.pinned("file", MEGABYTE);
    compare(report, "File of 1 MB", file, file.wrk(8));
    compare(report, "UDP echo", Trial.pinned("udp", 0), Trial.generator("udp", 4));
    Trial secure = small.withTls().warmedFor(TLS_WARM_UP_SECONDS);
    compare(report, "TLS small request", secure, secure.wrk(256));
    Trial secureBulk = Trial.pinned("keep", MEGABYTE).withTls().warmedFor(TLS_WARM_UP_SECONDS);
    compare(report, "TLS 1 MB each way", secureBulk, secureBulk.wrk(8));
    compare(
        report,
        "TLS handshake",
        churn.withTls().warmedFor(TLS_WARM_UP_SECONDS),
        Trial.generator("handshake", 8));
  }

  private static void compare(Report report, String workload, Trial trial, Trial.Load load)
      throws IOException, InterruptedException {
    Contender heddle = trial.heddle("onRequest");
    trial.compare(report, workload, load, heddle, heddle.withAgent(), trial.netty(), trial.go());
  }

  private static void idleMemory(Report report, Trial trial, int connections)
      throws IOException, InterruptedException {
    String workload = "Idle connection, bytes, at " + connections;
    if (!report.wants(workload)) {
      return;
    }
    var figures = new ArrayList<Figure>();
    for (Contender java :
        List.of(
            trial.heddle("onRequest"), trial.netty(), trial.jdk(), trial.heddle("onConnection"))) {
      Contender tracked = java.withFlags("-XX:NativeMemoryTracking=summary");
      figures.add(new Figure(java.name(), bytesEach(trial, tracked, connections)));
    }
    figures.add(new Figure("Go", bytesEach(trial, trial.go(), connections)));
    report.cost(workload, figures);
  }

  private static double bytesEach(Trial trial, Contender contender, int connections)
      throws IOException, InterruptedException {
    // The load is a Go program too.
    if (trial.go().isMissing()) {
      return Double.NaN;
    }
    var holders = new ArrayList<Process>();
    try (RunningServer server = trial.start(contender)) {
      hold(server, FIRST_CONNECTIONS, holders);
      // The first reading loads the classes that take it.
      var unused = server.memory();
      long before = server.memory();
      hold(server, connections, holders);
      return (server.memory() - before) / (double) connections;
    } finally {
      holders.forEach(Process::destroyForcibly);
    }
  }

  /** Opens connections, each of which makes one request and then stays silent. */
  private static void hold(RunningServer server, int count, List<Process> holders)
      throws IOException, InterruptedException {
    Process holder =
        Trial.generator("idle", count).on(server.address, LONGEST_HOLD_SECONDS).start();
    holders.add(holder);
    if (holder.inputReader().readLine() == null) {
      throw new IOException("could not open " + count + " connections");
    }
  }
}
