package dev.heddle.internal.jdk;

import java.lang.invoke.VarHandle;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * A scheduler in the only shape that the JDK takes for its default, and to which its virtual
 * threads give their timed waits. However a release submits a task, it arrives at {@link #execute}.
 * No fork/join worker starts.
 */
public abstract class SchedulerPool extends ForkJoinPool {
  /** The largest parallelism that the JDK's own pool accepts. */
  protected static final int MOST_PARALLELISM = 32_767;

  protected SchedulerPool() {
    super(1);
    super.shutdown(); // Takes the empty pool out of thread dumps.
  }

  /** Takes the task that resumes a virtual thread. */
  @Override
  public abstract void execute(Runnable task);

  /** Starts the timeout of the virtual thread that is beginning a wait on the calling carrier. */
  protected abstract ScheduledFuture<?> startTimeout(Runnable wake, long nanos);

  /** Takes a task as JDK 26 and later submit it: in an adapter, whose result nobody waits for. */
  @Override
  public final <T> ForkJoinTask<T> submit(ForkJoinTask<T> adapter) {
    execute((Runnable) Adapter.TASK.get(adapter));
    return adapter;
  }

  @Override
  public final ScheduledFuture<?> schedule(Runnable wake, long delay, TimeUnit unit) {
    return startTimeout(wake, unit.toNanos(delay));
  }

  @Override
  public final int getQueuedSubmissionCount() {
    return 0;
  }

  /** What {@code jcmd Thread.vthread_scheduler} prints, in the words of the JDK's own pool. */
  @Override
  public final String toString() {
    return "Heddle[Running, parallelism = "
        + getParallelism()
        + ", size = "
        + getPoolSize()
        + ", active = "
        + getActiveThreadCount()
        + ", tasks = "
        + getQueuedTaskCount()
        + "]";
  }

  /** This scheduler's timers, in the shape that a release with one executor for timeouts needs. */
  final ScheduledExecutorService asTimeoutExecutor() {
    return new ScheduledThreadPoolExecutor(0) {
      {
        shutdown(); // Takes the empty executor out of thread dumps.
      }

      @Override
      public ScheduledFuture<?> schedule(Runnable wake, long delay, TimeUnit unit) {
        return startTimeout(wake, unit.toNanos(delay));
      }
    };
  }

  private static final class Adapter {
    static final VarHandle TASK =
        Internals.field(
            Internals.type(ForkJoinTask.class.getName() + "$AdaptedRunnableAction"), "runnable");
  }
}
