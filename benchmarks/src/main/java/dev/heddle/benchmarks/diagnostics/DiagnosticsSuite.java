package dev.heddle.benchmarks.diagnostics;

import dev.heddle.Chan;
import dev.heddle.Go;
import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Suite;
import dev.heddle.benchmarks.channels.Workloads;
import dev.heddle.diag.Diagnostics;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;

/** Switching while a trace is written, beside the same with none; and the time of a dump. */
public final class DiagnosticsSuite implements Suite {
  @Override
  public void run(Report report) throws Exception {
    Path trace = Path.of("benchmarks/target/trace.json");
    report.compare(
        "Ping-pong while tracing, ns a round trip",
        3,
        Contender.library("Heddle", Workloads.class, "Heddle", "ping-pong")
            .withFlags("-Dheddle.trace=" + trace, "-Dheddle.traceLimit=2g"),
        Contender.library("not tracing", Workloads.class, "Heddle", "ping-pong"));
    Files.deleteIfExists(trace);
    for (String count : new String[] {"1000", "100000"}) {
      report.compare(
          "First dump of " + count + " goroutines, ms",
          1,
          Contender.library("Heddle", DiagnosticsSuite.class, count));
    }
  }

  /** Parks so many goroutines on channels, and prints how long a dump of them takes. */
  public static void main(String[] arguments) throws InterruptedException {
    var started = new CountDownLatch(Integer.parseInt(arguments[0]));
    for (long left = started.getCount(); left > 0; left--) {
      Go.go(
          () -> {
            started.countDown();
            Chan.unbuffered().receive();
          });
    }
    started.await();
    long start = System.nanoTime();
    Diagnostics.dump();
    System.out.println((System.nanoTime() - start) / 1e6);
  }
}
