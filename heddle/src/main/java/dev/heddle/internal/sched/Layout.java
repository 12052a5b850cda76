package dev.heddle.internal.sched;

import dev.heddle.internal.timer.Clock;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Each processor and worker of one scheduler, read one after another while they run.
 *
 * @param globalQueue goroutines in the queue that all workers share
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

  /** Looks at {@code core}. It needs nothing of the workers, so it works while they are stuck. */
  public static Layout of(SchedulerCore core) {
    var processors = new ArrayList<ProcessorView>();
    for (Processor processor : core.idle.processors()) {
      Worker holder = processor.holder;
      int timers = processor.timers.size();
      if (holder != null || timers > 0 || processor.index < core.idle.procs()) {
        int queued = holder == null ? 0 : holder.queue.size();
        processors.add(new ProcessorView(processor.index, holder, queued, timers));
      }
    }
    List<WorkerView> workers =
        core.workforce.workers().stream()
            .sorted(Comparator.comparingLong(Thread::threadId))
            .map(Layout::view)
            .toList();
    return new Layout(
        core.name, core.snapshot(), core.global.size(), core.longQueue.size(), processors, workers);
  }

  /** The sum of the queues as they are shown. */
  public long queued() {
    return processors.stream().mapToLong(ProcessorView::queued).sum() + globalQueue + longQueue;
  }

  private static WorkerView view(Worker worker) {
    Processor held = worker.processor();
    Stall stall = held != null ? held.stall : worker.detachedRun;
    Runnable task = worker.current;
    boolean seen =
        task != null
            && stall != null
            && stall.worker == worker
            && stall.progress == worker.progress;
    long runNanos = stall != null && seen ? Math.max(Clock.now() - stall.since, 0) : 0;
    return new WorkerView(
        worker, held == null ? -1 : held.index, task, runNanos, worker.isWatching());
  }
}
