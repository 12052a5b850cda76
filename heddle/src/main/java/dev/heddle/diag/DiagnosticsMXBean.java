package dev.heddle.diag;

import dev.heddle.Feature;
import dev.heddle.Stats;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** {@link Diagnostics} and each scheduler's {@link Stats}, in the platform MBean server. */
public interface DiagnosticsMXBean {
  /** The bean's object name. */
  String NAME = "dev.heddle:type=Diagnostics";

  /** The stats of each live scheduler by its name, which for the global one is {@code heddle}. */
  Map<String, Stats> getSchedulers();

  /** The version of the JDK that the process runs on. */
  String getJdkVersion();

  /** See {@link Diagnostics#features}. */
  List<Feature> getFeatures();

  /** See {@link Diagnostics#countVirtualThreads}. */
  long getLiveVirtualThreads();

  /** The ids of the threads that {@link Diagnostics#findDeadlockedThreads} finds. */
  long[] findDeadlockedThreads();

  /** Switches preemption off. See {@link Diagnostics#setPreemptionEnabled}. */
  void disablePreemption();

  /** Switches preemption on again. */
  void enablePreemption();

  /** See {@link Diagnostics#dump}. */
  String dump();

  /** See {@link Diagnostics#dumpAll}. */
  String dumpAll();

  /** See {@link Diagnostics#dumpJson}. */
  String dumpJson();

  /** See {@link Diagnostics#startTrace}. The path is one of the observed process. */
  void startTrace(String file) throws IOException;

  /** See {@link Diagnostics#stopTrace}. */
  String stopTrace() throws IOException, InterruptedException;
}
