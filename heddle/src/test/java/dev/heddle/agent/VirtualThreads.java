package dev.heddle.agent;

import dev.heddle.internal.sched.SchedulerCore;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.FutureTask;

/** Starts virtual threads through the JDK's API alone, and joins them on closing. */
final class VirtualThreads implements AutoCloseable {
  /** What the JDK's scheduler bean, which JDK 21 lacks, reads and resizes. */
  static final ForkJoinPool SCHEDULER = SchedulerCore.global().asForkJoinPool();

  interface Body {
    void run() throws Exception;
  }

  /** A started thread and its outcome. */
  record Running<T>(Thread thread, FutureTask<T> result) {
    T get() throws Exception {
      try {
        return result.get();
      } catch (ExecutionException failed) {
        throw failed.getCause() instanceof Exception cause ? cause : failed;
      }
    }

    /** Returns once the thread has parked. */
    Running<T> parked() throws InterruptedException {
      while (thread.getState() == Thread.State.RUNNABLE) {
        Thread.sleep(1);
      }
      return this;
    }
  }

  private final List<Running<?>> started = new ArrayList<>();
  volatile boolean stopping;

  VirtualThreads(int procs) {
    SCHEDULER.setParallelism(procs);
  }

  static <T> Running<T> call(Callable<T> body) {
    var result = new FutureTask<>(body);
    return new Running<>(Thread.startVirtualThread(result), result);
  }

  static Running<Void> run(Body body) {
    return call(
        () -> {
          body.run();
          return null;
        });
  }

  void start(int count, Body body) {
    for (int index = 0; index < count; index++) {
      started.add(run(body));
    }
  }

  @Override
  public void close() throws Exception {
    stopping = true;
    for (Running<?> running : started) {
      running.get();
    }
  }
}
