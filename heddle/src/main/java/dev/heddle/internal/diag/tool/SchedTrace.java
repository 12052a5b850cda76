package dev.heddle.internal.diag.tool;

import dev.heddle.Histogram;
import dev.heddle.internal.diag.Text;
import dev.heddle.internal.os.RuntimeThread;
import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.sched.observe.Layout;
import dev.heddle.internal.sched.observe.Snapshot;
import dev.heddle.internal.timer.Clock;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Prints a line about each scheduler each period, for {@code heddle.schedtrace}. */
public final class SchedTrace {
  private SchedTrace() {}

  /** Starts a thread that prints until the process ends. */
  public static void start(Duration period) {
    new RuntimeThread("heddle-schedtrace", () -> run(period)).start();
  }

  private static void run(Duration period) {
    long start = Clock.now();
    var meter = new Interval.Meter();
    while (true) {
      Thread.interrupted(); // A stray interrupt would turn the wait into a spin.
      LockSupport.parkNanos(TimeUnit.NANOSECONDS.convert(period));
      try {
        for (Interval interval : meter.next()) {
          Warnings.print(line(Clock.now() - start, interval));
        }
      } catch (OutOfMemoryError full) {
        Warnings.survive(full);
      }
    }
  }

  private static String line(long elapsedNanos, Interval interval) {
    Layout layout = interval.layout();
    Snapshot now = layout.totals();
    Histogram delay = interval.delay();
    return Text.format(
        "sched %dms %s: procs=%d idleprocs=%d threads=%d spinning=%d idlethreads=%d global=%d"
            + " preempted=%d local=%s timers=%d sockets=%d runs=%d steals=%d preemptions=%d"
            + " handoffs=%d delay_p50=%dus delay_p99=%dus",
        elapsedNanos / 1_000_000,
        layout.name(),
        now.procs(),
        now.idleProcs(),
        now.threads(),
        now.spinningThreads(),
        now.idleThreads(),
        layout.globalQueue(),
        layout.longQueue(),
        interval.localQueues(Integer.MAX_VALUE),
        now.timers(),
        now.descriptors(),
        interval.count(Snapshot::dispatches),
        interval.count(Snapshot::steals),
        interval.count(Snapshot::preemptions),
        interval.count(Snapshot::handOffs),
        delay.quantile(0.5).toNanos() / 1000,
        delay.quantile(0.99).toNanos() / 1000);
  }
}
