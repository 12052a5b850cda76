package dev.heddle.internal.sched;

import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.timer.Clock;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;

/**
 * A scheduler in the only shape to which the JDK's virtual threads give their timed waits, and from
 * which its {@code VirtualThreadSchedulerMXBean} reads. It forwards; no fork/join worker starts.
 */
final class ForkJoinFacade extends ForkJoinPool {
  private final SchedulerCore core;

  ForkJoinFacade(SchedulerCore core) {
    super(1);
    this.core = core;
    super.shutdown(); // Takes the empty pool out of thread dumps.
  }

  @Override
  public void execute(Runnable task) {
    core.submit(task);
  }

  /** Called by a worker for the goroutine that has just begun a timed wait on it. */
  @Override
  public ScheduledFuture<?> schedule(Runnable command, long delay, TimeUnit unit) {
    long deadline = Clock.after(unit.toNanos(delay));
    while (true) {
      try {
        var timeout = new Timeout(command, deadline);
        Timers.start(timeout, deadline);
        return timeout;
      } catch (OutOfMemoryError full) {
        Warnings.survive(full); // To fail would leave the goroutine half parked for ever.
      }
    }
  }

  @Override
  public int getParallelism() {
    return core.idle.procs();
  }

  @Override
  public int setParallelism(int size) {
    int previous = core.idle.procs();
    core.setProcs(size);
    return previous;
  }

  @Override
  public int getPoolSize() {
    return core.workers.size();
  }

  @Override
  public int getActiveThreadCount() {
    return core.snapshot().runningGoroutines();
  }

  @Override
  public long getQueuedTaskCount() {
    return core.snapshot().queuedGoroutines();
  }

  @Override
  public int getQueuedSubmissionCount() {
    return 0;
  }
}
