package dev.heddle;

import dev.heddle.internal.sched.observe.WaitReason;
import dev.heddle.testing.Await;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * A test's threads, of several kinds in rotation. Closing joins them and reports their failures.
 */
final class Crew implements AutoCloseable {
  private final Scheduler scheduler;
  private final List<ThreadFactory> kinds;
  private final AtomicInteger started = new AtomicInteger();
  private final List<FutureTask<?>> results = new CopyOnWriteArrayList<>();

  /** A started thread and what it returns. */
  record Member<T>(Thread thread, FutureTask<T> result) {
    T get() throws Exception {
      return result.get();
    }

    /** Returns once the thread is parked on a channel. */
    Member<T> blocked() throws Exception {
      Await.until("the thread blocks", () -> reason() != null);
      return this;
    }

    WaitReason reason() {
      return LockSupport.getBlocker(thread) instanceof WaitReason reason ? reason : null;
    }
  }

  private Crew(Scheduler scheduler, List<ThreadFactory> kinds) {
    this.scheduler = scheduler;
    this.kinds = kinds;
  }

  static Crew ofGoroutines(int procs) {
    Scheduler scheduler = Scheduler.builder().procs(procs).build();
    return new Crew(scheduler, List.of(scheduler.threadFactory()));
  }

  /** Two goroutines, a virtual thread of the JDK's scheduler, a platform thread, and so on. */
  static Crew mixed(int procs) {
    Scheduler scheduler = Scheduler.builder().procs(procs).build();
    ThreadFactory goroutines = scheduler.threadFactory();
    return new Crew(scheduler, List.of(goroutines, virtual(), goroutines, platform()));
  }

  /** Needs no JVM flag. */
  static Crew withoutGoroutines() {
    return new Crew(null, List.of(virtual(), platform()));
  }

  private static ThreadFactory virtual() {
    return Thread.ofVirtual().factory();
  }

  private static ThreadFactory platform() {
    return Thread.ofPlatform().daemon().factory();
  }

  <T> Member<T> call(Callable<T> body) {
    var result = new FutureTask<>(body);
    Thread thread = kinds.get(started.getAndIncrement() % kinds.size()).newThread(result);
    results.add(result);
    thread.start();
    return new Member<>(thread, result);
  }

  Member<Void> run(Task body) {
    return call(
        () -> {
          body.run();
          return null;
        });
  }

  @Override
  public void close() {
    try {
      Await.until(
          "every thread ends",
          () -> {
            for (FutureTask<?> result : results) {
              if (result.isDone()) {
                result.get();
              }
            }
            return results.stream().allMatch(each -> each.state() == FutureTask.State.SUCCESS);
          });
    } catch (Exception failure) {
      throw new AssertionError(failure);
    } finally {
      if (scheduler != null) {
        scheduler.close();
      }
    }
  }
}
