package dev.heddle.benchmarks;

/** A group of workloads. */
public interface Suite {
  /** Measures each workload that {@code report} wants, and adds its rows. */
  void run(Report report) throws Exception;
}
