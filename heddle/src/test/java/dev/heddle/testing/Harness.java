package dev.heddle.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.Scheduler;
import dev.heddle.Stats;
import dev.heddle.Task;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * A scheduler for one test. Closing it joins the goroutines started through it, rethrows their
 * failures, and checks that the scheduler comes to rest with no task or processor unaccounted for.
 */
public final class Harness implements AutoCloseable {
  public final Scheduler scheduler;
  private final Queue<Thread> started = new ConcurrentLinkedQueue<>();
  private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();

  /** Turns true on closing, to end goroutines that loop. */
  public volatile boolean stopping;

  public Harness(int procs) {
    this(Scheduler.builder().procs(procs));
  }

  public Harness(Scheduler.Builder builder) {
    scheduler = builder.build();
  }

  public Thread go(Task task) {
    Thread goroutine =
        scheduler.go(
            () -> {
              try {
                task.run();
              } catch (Throwable failure) {
                failures.add(failure);
              }
            });
    started.add(goroutine);
    return goroutine;
  }

  public List<Thread> go(int count, Task task) {
    var goroutines = new ArrayList<Thread>();
    for (int index = 0; index < count; index++) {
      goroutines.add(go(task));
    }
    return goroutines;
  }

  /** Runs one goroutine to its end. */
  public void run(Task task) throws InterruptedException {
    join(List.of(go(task)));
  }

  public void join(Iterable<Thread> goroutines) throws InterruptedException {
    for (Thread goroutine : goroutines) {
      if (!goroutine.join(Duration.ofSeconds(40))) {
        throw new AssertionError(goroutine + " did not end: " + scheduler.stats());
      }
    }
  }

  @Override
  public void close() throws Exception {
    stopping = true;
    try (scheduler) {
      for (Thread goroutine; (goroutine = started.poll()) != null; ) {
        join(List.of(goroutine));
      }
      assertThat(failures).isEmpty();
      Await.until("the scheduler is at rest", () -> isAtRest(scheduler.stats()));
    }
  }

  private static boolean isAtRest(Stats stats) {
    return stats.idleProcs() == stats.procs()
        && stats.idleThreads() == stats.threads()
        && stats.spinningThreads() == 0
        && stats.queuedGoroutines() == 0;
  }
}
