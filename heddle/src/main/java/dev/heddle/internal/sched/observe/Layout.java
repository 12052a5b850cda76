package dev.heddle.internal.sched.observe;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Each processor and worker of one scheduler, read one after another while they run.
 *
 * @param globalQueue goroutines in the queues that all workers share
 * @param longQueue preempted goroutines
 */
public record Layout(
    String name,
    Snapshot totals,
    int globalQueue,
    int longQueue,
    List<ProcessorView> processors,
    List<WorkerView> workers) {

  /** A processor; {@code holder} is null while it is idle. */
  public record ProcessorView(int index, @Nullable Thread holder, int queued, int timers) {}

  /**
   * A worker.
   *
   * @param processor its processor's index, or -1
   * @param runNanos for how long sysmon has seen it run {@code task}, or 0
   * @param watching whether it has the turn to wait for sockets and timers
   */
  public record WorkerView(
      Thread thread, int processor, @Nullable Runnable task, long runNanos, boolean watching) {}

  /** The sum of the queues as they are shown. */
  public long queued() {
    return processors.stream().mapToLong(ProcessorView::queued).sum() + globalQueue + longQueue;
  }
}
