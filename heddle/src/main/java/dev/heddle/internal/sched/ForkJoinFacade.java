package dev.heddle.internal.sched;

import dev.heddle.internal.config.Settings;
import dev.heddle.internal.jdk.SchedulerPool;
import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.timer.Clock;
import java.util.concurrent.ScheduledFuture;

/** A scheduler as the JDK's virtual threads, its scheduler MXBean and {@code jcmd} see it. */
final class ForkJoinFacade extends SchedulerPool {
  private final SchedulerCore core;

  ForkJoinFacade(SchedulerCore core) {
    this.core = core;
  }

  @Override
  public void execute(Runnable task) {
    core.submit(task);
  }

  @Override
  protected ScheduledFuture<?> startTimeout(Runnable wake, long nanos) {
    long deadline = Clock.after(nanos);
    while (true) {
      try {
        var timeout = new Timeout(wake, deadline);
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
    core.setProcs(size <= MOST_PARALLELISM ? Math.min(size, Settings.MAX_PROCS) : size);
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
}
