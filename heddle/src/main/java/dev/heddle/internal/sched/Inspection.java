package dev.heddle.internal.sched;

import dev.heddle.internal.sched.observe.Counters;
import dev.heddle.internal.sched.observe.Layout;
import dev.heddle.internal.sched.observe.Snapshot;
import dev.heddle.internal.timer.Clock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** Reads a scheduler's state. It needs nothing of the workers, so it works while they are stuck. */
public final class Inspection {
  private Inspection() {}

  /** The counters and gauges as of now. */
  public static Snapshot snapshot(SchedulerCore core) {
    int running = 0;
    long queued = (long) core.global.size() + core.backlog.size() + core.longRuns.stopped;
    for (Worker worker : core.workers.all()) {
      queued += worker.queue.size() + worker.yielded.size();
      running += worker.current == null || worker.isPreempted() ? 0 : 1;
    }
    long timers = 0;
    for (Processor processor : core.idle.processors()) {
      timers += processor.timers.size();
    }
    Counters totals = core.workers.totals();
    int procs = core.idle.procs();
    return new Snapshot(
        procs,
        Math.max(procs - core.idle.busyProcessors(), 0),
        core.workers.size(),
        core.idle.idleWorkers(),
        core.idle.spinners(),
        running,
        queued,
        timers,
        core.watch.descriptors(),
        totals.dispatches,
        totals.steals,
        totals.polls,
        totals.preemptions + core.longRuns.pauses,
        totals.voluntaryHandOffs + core.sysmon.retaker.handOffs,
        Arrays.stream(totals.delays).boxed().toList(),
        totals.delaySeconds,
        core.holds.read());
  }

  /** Each processor and worker. */
  public static Layout layout(SchedulerCore core) {
    var processors = new ArrayList<Layout.ProcessorView>();
    for (Processor processor : core.idle.processors()) {
      Worker holder = processor.holder;
      int timers = processor.timers.size();
      if (holder != null || timers > 0 || processor.index < core.idle.procs()) {
        int queued = holder == null ? 0 : holder.queue.size();
        processors.add(new Layout.ProcessorView(processor.index, holder, queued, timers));
      }
    }
    List<Layout.WorkerView> workers =
        core.workers.all().stream()
            .sorted(Comparator.comparingLong(Thread::threadId))
            .map(Inspection::view)
            .toList();
    int shared = core.global.size() + core.backlog.size();
    return new Layout(
        core.name, snapshot(core), shared, core.longRuns.stopped, processors, workers);
  }

  private static Layout.WorkerView view(Worker worker) {
    Runnable task = worker.current;
    boolean seen = task != null && worker.stall.progress == worker.progress;
    long runNanos = seen ? Math.max(Clock.now() - worker.stall.since, 0) : 0;
    return new Layout.WorkerView(worker, worker.heldIndex(), task, runNanos, worker.isWatching());
  }
}
