package dev.heddle.internal.diag.dump;

import dev.heddle.Feature;
import dev.heddle.Go;
import dev.heddle.internal.diag.Json;
import dev.heddle.internal.jdk.ThreadInspection;
import dev.heddle.internal.sched.observe.HoldClock;
import dev.heddle.internal.sched.observe.Layout;
import dev.heddle.internal.sched.observe.Snapshot;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Writes a dump for programs, with every group and every frame. */
final class DumpJson {
  private DumpJson() {}

  static String of(Dump dump) {
    return new Json()
            .put("pid", ProcessHandle.current().pid())
            .put("time", dump.time())
            .put("mode", Go.mode().name().toLowerCase(Locale.ROOT))
            .put("jdk", Runtime.version())
            .put("features", dump.features().stream().map(DumpJson::feature).toList())
            .put("virtualThreads", dump.virtualThreads())
            .put("goroutines", dump.goroutines())
            .put("tracksAllThreads", ThreadInspection.tracksAll())
            .put("deadlocked", dump.isAllAsleep())
            .put(
                "deadlocks",
                dump.deadlocks().stream()
                    .map(deadlock -> deadlock.links().stream().map(DumpJson::link).toList())
                    .toList())
            .put("deadlockBlindSpot", dump.blindSpot())
            .put("culprits", dump.culprits().stream().map(DumpJson::culprit).toList())
            .put("groups", dump.groups().stream().map(group -> group(dump, group)).toList())
            .put("schedulers", dump.schedulers().stream().map(DumpJson::scheduler).toList())
        + "\n";
  }

  private static Json feature(Feature feature) {
    return new Json()
        .put("name", feature.name())
        .put("active", feature.active())
        .put("detail", feature.detail());
  }

  private static Json link(Deadlock.Link link) {
    return new Json()
        .put("thread", thread(link.waiter()))
        .put("virtual", link.waiter().isVirtual())
        .put("lock", link.lock().identity)
        .put("monitor", link.lock().isMonitor)
        .put("holder", thread(link.holder()))
        .put("stack", link.stack().lines());
  }

  private static Json hold(HoldClock.Reading hold) {
    var totals = new Json();
    hold.totalNanos().forEach((bound, nanos) -> totals.put(Holds.nameOf(bound), nanos / 1_000_000));
    return new Json()
        .put("reason", hold.bound() == null ? null : Holds.nameOf(hold.bound()))
        .put("millis", hold.nanos() / 1_000_000)
        .put("totalMillis", totals);
  }

  private static Json culprit(Culprit culprit) {
    return new Json()
        .put("method", culprit.stack().blamedMethod())
        .put("offence", culprit.offence())
        .put("samples", culprit.samples())
        .put("longestMillis", millis(culprit.longestNanos()))
        .put("lastSeenMillisAgo", millis(culprit.nanosAgo()))
        .put("lastGoroutine", culprit.goroutine())
        .put("stack", culprit.stack().lines());
  }

  private static Json group(Dump dump, Group group) {
    return new Json()
        .put("count", group.size())
        .put("activity", group.key.activity())
        .put("method", group.key.stack().blamedMethod())
        .put("timed", group.key.timed())
        .put("pinned", group.key.pinned())
        .put("platform", group.key.platform())
        .put("longestMillis", millis(group.longestNanos))
        .put("stuck", group.stuck)
        .put("suspicion", dump.suspicion(group))
        .put(
            "examples", group.members.stream().limit(Group.EXAMPLES).map(DumpJson::thread).toList())
        .put("awaitedCount", group.awaitedCount())
        .put("awaited", group.awaitedExamples(Group.EXAMPLES))
        .put("stack", group.key.stack().lines());
  }

  private static Json scheduler(Layout scheduler) {
    Snapshot totals = scheduler.totals();
    return new Json()
        .put("name", scheduler.name())
        .put("queued", scheduler.queued())
        .put("globalQueue", scheduler.globalQueue())
        .put("preemptedQueue", scheduler.longQueue())
        .put("timers", totals.timers())
        .put("sockets", totals.descriptors())
        .put("preemptions", totals.preemptions())
        .put("handOffs", totals.handOffs())
        .put("holdback", hold(totals.hold()))
        .put("processors", scheduler.processors().stream().map(DumpJson::processor).toList())
        .put("workers", scheduler.workers().stream().map(DumpJson::worker).toList());
  }

  private static Json processor(Layout.ProcessorView processor) {
    return new Json()
        .put("index", processor.index())
        .put("worker", thread(processor.holder()))
        .put("queued", processor.queued())
        .put("timers", processor.timers());
  }

  private static Json worker(Layout.WorkerView worker) {
    return new Json()
        .put("thread", thread(worker.thread()))
        .put("state", Dump.stateOf(worker))
        .put("processor", worker.processor() < 0 ? null : worker.processor())
        .put("goroutine", thread(Dump.goroutineOn(worker)))
        .put("runMillis", millis(worker.runNanos()));
  }

  private static @Nullable Json thread(@Nullable Thread thread) {
    return thread == null
        ? null
        : new Json().put("id", thread.threadId()).put("name", thread.getName());
  }

  /** Null stands for a time that is not known. */
  private static @Nullable Double millis(long nanos) {
    return nanos <= 0 ? null : Math.round(nanos / 1e3) / 1e3;
  }
}
