package dev.heddle.diag;

import dev.heddle.Stats;
import java.io.IOException;
import java.util.Map;

/** {@link Diagnostics} and each scheduler's {@link Stats}, in the platform MBean server. */
public interface DiagnosticsMXBean {
  /** The bean's object name. */
  String NAME = "dev.heddle:type=Diagnostics";

  /** The stats of each live scheduler by its name, which for the global one is {@code heddle}. */
  Map<String, Stats> getSchedulers();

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
