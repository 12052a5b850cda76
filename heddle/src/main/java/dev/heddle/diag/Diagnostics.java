package dev.heddle.diag;

import dev.heddle.Feature;
import dev.heddle.internal.diag.dump.Deadlock;
import dev.heddle.internal.diag.dump.Dump;
import dev.heddle.internal.diag.dump.Features;
import dev.heddle.internal.diag.trace.Trace;
import dev.heddle.internal.jdk.ThreadInspection;
import dev.heddle.internal.sched.SchedulerCore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * Dumps, traces and the switch for preemption, from code. They cover every scheduler of the JVM,
 * and {@code bin/heddle} and {@link DiagnosticsMXBean} offer the same from outside.
 *
 * <p>Where {@link dev.heddle.Go#mode} is {@code UNAVAILABLE}, the methods throw {@link
 * IllegalStateException}.
 */
public final class Diagnostics {
  private Diagnostics() {}

  /**
   * About a page of text: which features are on, any deadlocks, the culprits, the goroutines
   * grouped by stack with what they wait for, those that may never wake, and each processor and
   * worker. It runs on the caller, so on a platform thread it works while every processor is stuck.
   * It watches new waits on channels for a quarter of a second.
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
   * The threads, virtual or not, that wait with no timeout in a cycle of monitors and {@code
   * java.util.concurrent} locks. {@link #dump} shows the locks and the stacks. It takes time in
   * proportion to the number of threads, and pauses the JVM briefly if any is blocked on a monitor.
   */
  public static List<Thread> findDeadlockedThreads() {
    SchedulerCore.requireAvailable();
    return Deadlock.findThreads();
  }

  /**
   * How many virtual threads of the whole JVM have been started and have not ended, whether they
   * run, wait to run or are parked. It counts them one by one, so that starting one costs no more.
   */
  public static long countVirtualThreads() {
    SchedulerCore.requireAvailable();
    return ThreadInspection.countVirtualThreads();
  }

  /**
   * Which of the agent's patches and kinds of preemption are active, and why the others are not.
   */
  public static List<Feature> features() {
    SchedulerCore.requireAvailable();
    return Features.all();
  }

  /**
   * Switches preemption on or off for the whole process. While it is off no goroutine is stopped,
   * and one that computes for long only loses its processor. Those that were stopped go on, all at
   * once unless memory is short.
   *
   * @throws IllegalStateException unless {@link dev.heddle.Go#mode} is {@code AGENT}
   */
  public static void setPreemptionEnabled(boolean enabled) {
    SchedulerCore.requireAvailable();
    Features.setPreemptionEnabled(enabled);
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
