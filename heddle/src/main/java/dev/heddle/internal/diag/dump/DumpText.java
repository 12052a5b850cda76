package dev.heddle.internal.diag.dump;

import dev.heddle.Go;
import dev.heddle.Mode;
import dev.heddle.internal.diag.Text;
import dev.heddle.internal.jdk.ThreadInspection;
import dev.heddle.internal.sched.observe.Layout;
import dev.heddle.internal.sched.observe.Snapshot;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Writes a dump for people: cut to a page however many goroutines there are, or else whole. */
final class DumpText {
  private static final int DEADLOCKS = 3;
  private static final int THREADS_OF_A_DEADLOCK = 4;
  private static final int FRAMES_OF_A_DEADLOCK = 3;
  private static final int CULPRITS = 3;
  private static final int GROUPS_OF_A_SORT = 4;
  private static final int FRAMES = 5;
  private static final int SCHEDULERS = 4;
  private static final int ROWS = 8;

  private final Dump dump;
  private final boolean whole;
  private final StringBuilder out = new StringBuilder();
  private boolean cut;

  private DumpText(Dump dump, boolean whole) {
    this.dump = dump;
    this.whole = whole;
  }

  static String of(Dump dump, boolean whole) {
    return new DumpText(dump, whole).write();
  }

  private String write() {
    summary();
    section("Deadlocks", dump.deadlocks(), DEADLOCKS, "deadlock", this::deadlock);
    section("Culprits", dump.culprits(), CULPRITS, "culprit", this::culprit);
    // Each sort has its own allowance, so that a crowd of one cannot hide the others.
    List<Group> groups = dump.groups();
    section(
        "On workers",
        groups.stream().filter(Group::holdsWorkers).toList(),
        GROUPS_OF_A_SORT,
        "group",
        this::group);
    List<Group> waiting = groups.stream().filter(group -> !group.holdsWorkers()).toList();
    section(
        "May never wake",
        waiting.stream().filter(group -> group.stuck > 0).toList(),
        GROUPS_OF_A_SORT,
        "group",
        this::group);
    section(
        "Waiting",
        waiting.stream().filter(group -> group.stuck == 0).toList(),
        GROUPS_OF_A_SORT,
        "group",
        this::group);
    rows(dump.schedulers(), SCHEDULERS, "scheduler", this::scheduler);
    if (cut) {
      out.append("\nCut to a page. `heddle dump PID --all` and the JSON form have everything.\n");
    }
    return out.toString();
  }

  private void summary() {
    out.append(
        Text.format(
            "Heddle dump of process %d at %s, %s mode, JDK %s\n",
            ProcessHandle.current().pid(),
            dump.time(),
            Go.mode().name().toLowerCase(Locale.ROOT),
            Runtime.version()));
    out.append(Features.describe(dump.features()));
    var counts = new EnumMap<Activity, Integer>(Activity.class);
    for (Group group : dump.groups()) {
      if (!group.key.platform()) {
        counts.merge(group.key.activity(), group.size(), Integer::sum);
      }
    }
    out.append(Text.count(dump.goroutines(), "goroutine")).append(counts.isEmpty() ? "" : ": ");
    out.append(
        counts.entrySet().stream()
            .map(entry -> Text.format("%,d %s", entry.getValue(), entry.getKey()))
            .collect(Collectors.joining(", ")));
    out.append('\n');
    if (!ThreadInspection.tracksAll() || Go.mode() != Mode.AGENT) {
      out.append(Text.count(dump.virtualThreads(), "live virtual thread"))
          .append(" in the whole JVM\n");
    }
    for (Layout scheduler : dump.schedulers()) {
      if (scheduler.totals().hold().bound() != null) {
        out.append(
            Text.format(
                "Scheduler %s holds work back %s\n",
                Text.escape(scheduler.name()), Holds.describe(scheduler.totals().hold())));
      }
    }
    if (dump.blindSpot() != null) {
      out.append(dump.blindSpot()).append('\n');
    }
    if (!ThreadInspection.tracksAll()) {
      out.append(
          "With jdk.trackAllThreads=false, only goroutines that executors started are listed.\n");
    }
    if (dump.isAllAsleep()) {
      out.append("Likely deadlock: every thread of the program waits with no timeout.\n");
    }
  }

  private <T> void section(
      String title, List<T> items, int most, String noun, Consumer<T> printer) {
    if (!items.isEmpty()) {
      out.append("\n== ").append(title).append('\n');
      rows(items, most, noun, printer);
    }
  }

  private <T> void rows(List<T> items, int most, String noun, Consumer<T> printer) {
    int shown = whole ? items.size() : Math.min(items.size(), most);
    items.subList(0, shown).forEach(printer);
    if (shown < items.size()) {
      cut = true;
      out.append("... and ").append(Text.count(items.size() - shown, "more " + noun)).append('\n');
    }
  }

  private void deadlock(Deadlock deadlock) {
    int size = deadlock.links().size();
    out.append(
        size == 1
            ? "1 thread waits for its own lock\n"
            : size + " threads wait for each other's locks\n");
    rows(deadlock.links(), THREADS_OF_A_DEADLOCK, "thread", this::link);
  }

  private void link(Deadlock.Link link) {
    out.append(
        Text.format(
            "  %s thread %s waits for %s, held by %s\n",
            link.waiter().isVirtual() ? "virtual" : "platform",
            Text.label(link.waiter()),
            link.lock().name(),
            Text.label(link.holder())));
    stack(link.stack(), FRAMES_OF_A_DEADLOCK);
  }

  private void culprit(Culprit culprit) {
    out.append(culprit.headline()).append('\n');
    out.append(
        Text.format("    last %s, %s ago\n", culprit.goroutine(), Text.time(culprit.nanosAgo())));
    stack(culprit.stack(), FRAMES);
  }

  private void group(Group group) {
    group.printHeading(out);
    String suspicion = dump.suspicion(group);
    if (suspicion != null) {
      String share = group.stuck < group.size() ? Text.format(" (%,d of them)", group.stuck) : "";
      out.append("    ! ").append(suspicion).append(share).append('\n');
    }
    stack(group.key.stack(), FRAMES);
  }

  private void stack(Stack stack, int frames) {
    if (whole) {
      stack.printAll(out);
    } else {
      stack.printExcerpt(out, frames);
    }
  }

  private void scheduler(Layout scheduler) {
    Snapshot totals = scheduler.totals();
    out.append("\n== Scheduler ").append(Text.escape(scheduler.name())).append('\n');
    out.append(
        Text.format(
            "queued %,d (global %,d, preempted %,d), timers %,d, sockets %,d, preemptions %,d, hand-offs %,d\n",
            scheduler.queued(),
            scheduler.globalQueue(),
            scheduler.longQueue(),
            totals.timers(),
            totals.descriptors(),
            totals.preemptions(),
            totals.handOffs()));
    out.append("held back ").append(Holds.describe(totals.hold())).append('\n');
    rows(scheduler.processors(), ROWS, "processor", this::processor);
    List<Layout.WorkerView> workers =
        scheduler.workers().stream()
            .sorted(
                Comparator.comparing((Layout.WorkerView worker) -> worker.task() == null)
                    .thenComparingLong(worker -> -worker.runNanos()))
            .toList();
    rows(workers, ROWS, "worker", this::worker);
  }

  private void processor(Layout.ProcessorView processor) {
    Thread holder = processor.holder();
    out.append(
        Text.format(
            "P%d %s, queued %,d, timers %,d\n",
            processor.index(),
            holder == null ? "idle" : "on " + Text.escape(holder.getName()),
            processor.queued(),
            processor.timers()));
  }

  private void worker(Layout.WorkerView worker) {
    out.append("M ")
        .append(Text.escape(worker.thread().getName()))
        .append(": ")
        .append(Dump.stateOf(worker));
    Thread goroutine = Dump.goroutineOn(worker);
    if (goroutine != null) {
      out.append(' ').append(Text.label(goroutine));
      out.append(worker.runNanos() > 0 ? " for " + Text.time(worker.runNanos()) : "");
      out.append(worker.processor() < 0 ? ", with no P" : ", on P" + worker.processor());
    }
    out.append('\n');
  }
}
