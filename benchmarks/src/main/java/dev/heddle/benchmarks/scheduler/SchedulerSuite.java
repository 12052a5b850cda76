package dev.heddle.benchmarks.scheduler;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Suite;

/** The scheduler in library mode and under the agent, beside the JDK's and Go's. */
public final class SchedulerSuite implements Suite {
  @Override
  public void run(Report report) throws Exception {
    compare(report, "Spawn and finish, batches of 10, ns", "spawn", 10);
    compare(report, "Spawn and finish, batches of 1,000, ns", "spawn", 1_000);
    compare(report, "Spawn and finish, batches of 1,000,000, ns", "spawn", 1_000_000);
    compare(report, "Spawn from a platform thread, ns", "outside", 1_000);
    compare(report, "Task on newExecutor, ns", "executor", 1_000);
    compare(report, "Task on newPool (peers start a thread each), ns", "pool", 1_000);
    compare(report, "Task of a WaitGroup, ns", "wait-group", 1_000);
    compare(report, "Task of an ErrGroup, 8 at a time, ns", "err-group", 8);
    compare(report, "Task of an ErrGroup, 1,000 at a time, ns", "err-group", 1_000);
    compare(report, "Yield among 100, ns", "yield", 100);
    compare(report, "Yield among 10,000, ns", "yield", 10_000);
    compare(report, "Tick of 1 ms among 10,000 tickers, CPU ns", "tickers", 10_000);
    compare(report, "Sleep of 1 ms among 10,000, CPU ns", "sleepers", 10_000);
    compare(report, "Sleep of 1 ms among 100,000, CPU ns", "sleepers", 100_000);
    compare(report, "Lateness of a lone 200 µs sleep, p99 µs", "lateness", 200);
    report.compare(
        "Idle process with a listener, CPU ms a minute",
        1,
        Contender.library("Heddle", Idle.class, "heddle"),
        Contender.jdk("JDK", Idle.class, "jdk"));
  }

  private static void compare(Report report, String title, String workload, int size)
      throws Exception {
    if (report.wants(title)) {
      String count = Integer.toString(size);
      var heddle = Contender.library("Heddle", Workloads.class, workload, count, "heddle");
      report.compare(
          title,
          3,
          heddle,
          heddle.withAgent(),
          Contender.jdk("JDK", Workloads.class, workload, count, "jdk"),
          Contender.go("scheduler", workload, count));
    }
  }
}
