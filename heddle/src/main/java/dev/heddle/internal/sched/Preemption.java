package dev.heddle.internal.sched;

import dev.heddle.internal.os.ThreadProbe;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Where the scheduler meets the checks that the agent inserts. Without the agent it is inert. */
public final class Preemption {
  /** The agent's side. Both methods are called by sysmon and workers, and must not block. */
  public interface Checks {
    /** Adds to the flag that every check reads; checks call {@link #reached} unless it is zero. */
    void countRequest(int delta);

    /** Reports a goroutine that was asked to yield while others wait, and has not. */
    void escalate(Straggler straggler);
  }

  /** One run of a goroutine that has not answered a request to yield. */
  public static final class Straggler {
    private final Worker worker;
    private final long progress;

    Straggler(Worker worker, long progress) {
      this.worker = worker;
      this.progress = progress;
    }

    /** Whether both stand for the same run. */
    public boolean isSameRun(Straggler other) {
      return worker == other.worker && progress == other.progress;
    }

    /** What the JDK submitted for the goroutine, or null once this run has ended. */
    public @Nullable Runnable task() {
      Runnable task = worker.current;
      return worker.progress == progress ? task : null;
    }

    /** The {@link ThreadProbe#cpuTime} of the thread that carries the run. */
    public long cpuTime() {
      ThreadProbe probe = worker.probe;
      return probe == null ? 0 : probe.cpuTime();
    }

    /** Whether a request to yield stands. Sysmon withdraws those that have no effect. */
    public boolean isAsked() {
      return worker.slice.isRequested();
    }

    /** Asks it to yield once more. */
    public void askAgain() {
      worker.slice.request(progress);
      worker.core.sysmon.wake();
    }
  }

  /** Written by the agent, before any goroutine exists. */
  private static volatile @Nullable Checks checks;

  private Preemption() {}

  /** Turns preemption on for every scheduler, or with null, off again. */
  public static void install(@Nullable Checks installed) {
    checks = installed;
  }

  /** Whether the agent has made Heddle the scheduler of every virtual thread. */
  public static boolean isInstalled() {
    return checks != null;
  }

  /** The slow path of a check: yields if the caller is a goroutine that has been asked to. */
  public static void reached() {
    reached(null);
  }

  /** As {@link #reached()}, but if {@code isSafe} says no, it waits to be asked again. */
  public static void reached(@Nullable BooleanSupplier isSafe) {
    Worker worker = Worker.carrier();
    if (worker != null && worker.slice.isRequested() && Thread.currentThread() != worker) {
      worker.slice.yieldIfRequested(isSafe);
    }
  }

  static void countRequest(int delta) {
    Checks installed = checks;
    if (installed != null) {
      installed.countRequest(delta);
    }
  }

  static void escalate(Worker worker, long progress) {
    Checks installed = checks;
    if (installed != null) {
      installed.escalate(new Straggler(worker, progress));
    }
  }
}
