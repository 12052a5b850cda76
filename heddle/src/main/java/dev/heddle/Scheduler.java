package dev.heddle;

import dev.heddle.internal.config.Settings;
import dev.heddle.internal.pool.GoroutinePool;
import dev.heddle.internal.sched.SchedulerCore;
import dev.heddle.internal.sched.Schedulers;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A set of processors, with the threads, timers and poller that serve them. Most programs need only
 * the {@linkplain #global global} one. Virtual threads that a goroutine starts run on its
 * scheduler.
 */
public final class Scheduler implements AutoCloseable {
  private static final AtomicReference<@Nullable Scheduler> GLOBAL = new AtomicReference<>();

  private final SchedulerCore core;

  /** Whether its name is reserved for it. Cleared by the first {@link #close}. */
  private final AtomicBoolean holdsName;

  private Scheduler(SchedulerCore core, boolean holdsName) {
    this.core = core;
    this.holdsName = new AtomicBoolean(holdsName);
  }

  /**
   * The scheduler that {@link Go#go} uses outside any goroutine, set up by the {@code heddle.*}
   * system properties.
   *
   * @throws IllegalStateException if {@link Go#mode} is {@link Mode#UNAVAILABLE}
   * @throws IllegalArgumentException if a property has a bad value
   */
  public static Scheduler global() {
    Scheduler made;
    while ((made = GLOBAL.get()) == null) {
      GLOBAL.compareAndSet(null, new Scheduler(SchedulerCore.global(), false));
    }
    return made;
  }

  /** A builder that starts from the {@code heddle.*} system properties. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * The name that its OS threads, diagnostics and metrics bear. The global scheduler's is {@code
   * heddle}.
   */
  public String name() {
    return core.name();
  }

  /** Starts a goroutine here. What it throws goes to its uncaught exception handler. */
  public Thread go(Task task) {
    return core.start(null, Go.asRunnable(task));
  }

  /** Makes unstarted goroutines of this scheduler. */
  public ThreadFactory threadFactory() {
    return core.threadFactory();
  }

  /** An executor that starts a goroutine for each task. */
  public ExecutorService newExecutor() {
    return Executors.newThreadPerTaskExecutor(threadFactory());
  }

  /**
   * An executor that reuses finished goroutines, and queues tasks without limit while {@code
   * maxGoroutines} are busy. Thread-locals, interrupts and thread names never pass from one task to
   * the next, nor from the submitter. Goroutines left unused for a few seconds end.
   *
   * @throws IllegalArgumentException unless {@code maxGoroutines} is positive
   */
  public ExecutorService newPool(int maxGoroutines) {
    return new GoroutinePool(core, maxGoroutines);
  }

  /** The counters and gauges as of now. */
  public Stats stats() {
    return Stats.of(core.snapshot());
  }

  /**
   * The stats of every scheduler that is open or still runs goroutines, by name and oldest first.
   * The global one is named {@code heddle}. A closed one is left out if an open one has its name.
   */
  public static Map<String, Stats> allStats() {
    var all = new LinkedHashMap<String, Stats>();
    for (SchedulerCore live : Schedulers.live()) {
      if (!live.isClosed() || !all.containsKey(live.name())) {
        all.put(live.name(), Stats.of(live.snapshot()));
      }
    }
    return all;
  }

  /**
   * Lets this scheduler's OS threads and poller go as soon as they are unused, without waiting.
   * Goroutines and sockets that outlive the call keep working. The global scheduler ignores it.
   */
  @Override
  public void close() {
    core.close();
    if (holdsName.compareAndSet(true, false)) {
      SchedulerNames.release(core.name());
    }
  }

  /** Sets up a scheduler. */
  public static final class Builder {
    private Settings settings = SchedulerCore.defaultSettings();

    private @Nullable String name;

    private Builder() {}

    /**
     * Sets the name that the scheduler's OS threads, diagnostics and metrics bear. By default it is
     * {@code heddle} and a number.
     *
     * @throws IllegalArgumentException unless {@code name} has 1 to 64 letters, digits, dots,
     *     underscores and hyphens, and is not {@code heddle}, with or without a number
     */
    public Builder name(String name) {
      this.name = SchedulerNames.checked(name);
      return this;
    }

    /**
     * Sets how many goroutines may run at once, from 1 to 4,096. By default it follows the
     * processors that the machine or container allows.
     */
    public Builder procs(int procs) {
      settings = settings.withProcs(procs);
      return this;
    }

    /**
     * Caps the worker threads. At the cap goroutines wait for one. By default it is 10,000, and
     * threads past 256 come slowly.
     */
    public Builder maxThreads(int maxThreads) {
      settings = settings.withMaxThreads(maxThreads);
      return this;
    }

    /**
     * Sets the turn of a goroutine that computes for long, 10 ms by default. Anything under a
     * millisecond means a millisecond.
     */
    public Builder slice(Duration slice) {
      settings = settings.withSlice(slice);
      return this;
    }

    /**
     * Makes the scheduler.
     *
     * @throws IllegalStateException if {@link Go#mode} is {@link Mode#UNAVAILABLE}, or a scheduler
     *     of the same {@linkplain #name name} is open
     */
    public Scheduler build() {
      String chosen = name;
      if (chosen == null) {
        return new Scheduler(new SchedulerCore(settings), false);
      }
      SchedulerNames.reserve(chosen);
      try {
        return new Scheduler(new SchedulerCore(settings, chosen), true);
      } catch (RuntimeException | Error notMade) {
        SchedulerNames.release(chosen);
        throw notMade;
      }
    }
  }
}
