package dev.heddle.internal.diag.tool;

import dev.heddle.Histogram;
import dev.heddle.internal.diag.Text;
import dev.heddle.internal.diag.dump.Culprits;
import dev.heddle.internal.diag.dump.Deadlock;
import dev.heddle.internal.diag.dump.Dump;
import dev.heddle.internal.diag.dump.Features;
import dev.heddle.internal.diag.dump.Holds;
import dev.heddle.internal.diag.dump.Stack;
import dev.heddle.internal.jdk.ThreadInspection;
import dev.heddle.internal.sched.observe.Layout;
import dev.heddle.internal.sched.observe.Snapshot;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes one screen of {@code heddle top}. */
final class Top {
  private static final int SCHEDULERS = 3;
  private static final int QUEUES = 16;
  private static final int ROWS = 5;
  private static final long LONG_RUN_NANOS = 10_000_000;

  private Top() {}

  static String screen(List<Interval> intervals, CpuSampler.Usage usage) {
    var out = new StringBuilder();
    out.append(
        Text.format(
            "Heddle top of process %d at %s, JDK %s\n",
            ProcessHandle.current().pid(),
            Instant.now().truncatedTo(ChronoUnit.SECONDS),
            Runtime.version()));
    out.append(Features.describe(Features.all()));
    out.append(Text.count(ThreadInspection.countVirtualThreads(), "live virtual thread"))
        .append('\n');
    deadlocks(out);
    intervals.stream()
        .sorted(Comparator.comparingLong(interval -> -interval.layout().queued()))
        .limit(SCHEDULERS)
        .forEach(interval -> scheduler(interval, out));
    if (intervals.size() > SCHEDULERS) {
      out.append("... and ")
          .append(Text.count(intervals.size() - SCHEDULERS, "more scheduler"))
          .append('\n');
    }
    list("CPU of long runs by method", heaviest(usage.byMethod(), usage.nanos()), out);
    list("CPU of long runs by goroutine", heaviest(usage.byGoroutine(), usage.nanos()), out);
    list("Longest on a worker now", longRuns(intervals), out);
    list(
        "Culprits",
        Culprits.worstFirst().stream()
            .limit(ROWS)
            .map(culprit -> culprit.headline() + ", " + Text.time(culprit.nanosAgo()) + " ago")
            .toList(),
        out);
    return out.toString();
  }

  private static void deadlocks(StringBuilder out) {
    List<Thread> threads = Deadlock.findThreads();
    if (!threads.isEmpty()) {
      out.append(
          Text.format(
              "Deadlocked: %s%s. `heddle dump PID` shows the locks.\n",
              threads.stream().limit(ROWS).map(Text::label).collect(Collectors.joining(", ")),
              threads.size() > ROWS ? Text.format(" and %,d more", threads.size() - ROWS) : ""));
    }
  }

  /** The greatest users of CPU time, each with its share of one core. */
  private static List<String> heaviest(Map<String, Long> cpuNanos, long sampledNanos) {
    return cpuNanos.entrySet().stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .limit(ROWS)
        .map(
            user ->
                Text.format(
                    "%4.0f%%  %7s  %s",
                    100.0 * user.getValue() / sampledNanos,
                    Text.time(user.getValue()),
                    user.getKey()))
        .toList();
  }

  private static void scheduler(Interval interval, StringBuilder out) {
    Layout layout = interval.layout();
    Snapshot now = layout.totals();
    Histogram delay = interval.delay();
    out.append(
        Text.format(
            "\nScheduler %s: %d of %d Ps busy, %s, %s, %s\n",
            Text.escape(layout.name()),
            now.procs() - now.idleProcs(),
            now.procs(),
            Text.count(now.threads(), "worker"),
            Text.count(now.descriptors(), "socket"),
            Text.count(now.timers(), "timer")));
    out.append(
        Text.format(
            "  run queues  global %,d  preempted %,d  local %s\n",
            layout.globalQueue(), layout.longQueue(), interval.localQueues(QUEUES)));
    out.append("  delay       ");
    out.append(
        delay.count() == 0
            ? "nothing was scheduled\n"
            : Text.format(
                "p50 <= %s  p99 <= %s  max <= %s\n",
                Text.time(delay.quantile(0.5)),
                Text.time(delay.quantile(0.99)),
                Text.time(delay.quantile(1))));
    out.append(
        Text.format(
            "  per second  runs %,d  steals %,d  polls %,d  preemptions %,d  hand-offs %,d\n",
            interval.perSecond(Snapshot::dispatches),
            interval.perSecond(Snapshot::steals),
            interval.perSecond(Snapshot::polls),
            interval.perSecond(Snapshot::preemptions),
            interval.perSecond(Snapshot::handOffs)));
    out.append("  held back   ").append(Holds.describe(now.hold())).append('\n');
  }

  private static List<String> longRuns(List<Interval> intervals) {
    return intervals.stream()
        .flatMap(interval -> interval.layout().workers().stream())
        .filter(worker -> worker.runNanos() >= LONG_RUN_NANOS)
        .sorted(Comparator.comparingLong(worker -> -worker.runNanos()))
        .limit(ROWS)
        .flatMap(worker -> Stream.ofNullable(longRun(worker)))
        .toList();
  }

  /** Describes a worker's run, or returns null if it has ended. */
  private static @Nullable String longRun(Layout.WorkerView worker) {
    Thread goroutine = Dump.goroutineOn(worker);
    String state = Dump.stateOf(worker);
    StackTraceElement[] frames =
        goroutine == null ? null : ThreadInspection.mountedStack(goroutine);
    return goroutine == null || frames == null
        ? null
        : Text.format(
            "%s: %s for %s, %s",
            Text.escape(Stack.of(frames).blamedMethod()),
            state,
            Text.time(worker.runNanos()),
            Text.label(goroutine));
  }

  private static void list(String title, List<String> lines, StringBuilder out) {
    out.append('\n').append(title).append(lines.isEmpty() ? ": none\n" : "\n");
    lines.forEach(line -> out.append("  ").append(line).append('\n'));
  }
}
