package dev.heddle.diag;

import dev.heddle.internal.diag.dump.Dump;
import dev.heddle.internal.diag.trace.Trace;
import dev.heddle.internal.sched.SchedulerCore;
import java.io.IOException;
import java.nio.file.Path;

/**
 * Dumps and traces from code. They cover every scheduler of the JVM, and {@code bin/heddle} and
 * {@link DiagnosticsMXBean} offer the same from outside.
 *
 * <p>Where {@link dev.heddle.Go#mode} is {@code UNAVAILABLE}, the methods throw {@link
 * IllegalStateException}.
 */
public final class Diagnostics {
  private Diagnostics() {}

  /**
   * About a page of text: the culprits, the goroutines grouped by stack with what they wait for,
   * those that may never wake, and each processor and worker. It runs on the caller, so on a
   * platform thread it works while every processor is stuck. It watches new waits on channels for a
   * quarter of a second.
   */
  public static String dump() {
    return take().toText(false);
  }

  /** As {@link #dump}, with every group, frame, processor and worker. */
  public static String dumpAll() {
    return take().toText(true);
  }

  /** As {@link #dumpAll}, in JSON. */
  public static String dumpJson() {
    return take().toJson();
  }

  private static Dump take() {
    SchedulerCore.requireAvailable();
    return Dump.take();
  }

  /**
   * Starts writing Trace Event JSON, which Perfetto opens, replacing {@code file}. The trace ends
   * at {@link #stopTrace}, when the JVM exits, or at the size in {@code heddle.traceLimit}.
   *
   * @throws IOException if the file cannot be written
   * @throws IllegalStateException if a trace is being written
   */
  public static void startTrace(Path file) throws IOException {
    SchedulerCore.requireAvailable();
    Trace.start(file, true);
  }

  /**
   * Ends the latest trace, if it has not ended, and waits until its file is complete.
   *
   * @return a sentence that says how many events were written and dropped
   * @throws IOException if writing failed; the file holds what came before
   * @throws IllegalStateException if no trace was ever started
   */
  public static String stopTrace() throws IOException, InterruptedException {
    return Trace.stop();
  }

  /**
   * Registers the {@link DiagnosticsMXBean} now, unless it is registered. Otherwise that happens
   * within a second of a goroutine running, once something else has made the platform MBean server.
   */
  public static void registerMBean() {
    SchedulerCore.requireAvailable();
    Management.register();
  }
}
