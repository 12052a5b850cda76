package dev.heddle.internal.diag.dump;

import dev.heddle.Feature;
import dev.heddle.internal.jdk.Tasks;
import dev.heddle.internal.jdk.ThreadInspection;
import dev.heddle.internal.os.RuntimeThread;
import dev.heddle.internal.sched.Inspection;
import dev.heddle.internal.sched.SchedulerCore;
import dev.heddle.internal.sched.Schedulers;
import dev.heddle.internal.sched.observe.Carrier;
import dev.heddle.internal.sched.observe.Layout;
import dev.heddle.internal.sched.observe.WaitReason;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every goroutine, processor and worker. It is taken on the caller's thread while the program runs,
 * and waits for no goroutine and none of the program's locks.
 *
 * @param virtualThreads how many are alive, goroutines or not
 * @param deadlocks the cycles of locks
 * @param blindSpot what the search for those could not see, if anything
 * @param groups the goroutines, and the platform threads that wait on channels
 * @param isAllAsleep whether some wait on channels and no thread is left that could wake them
 */
public record Dump(
    Instant time,
    List<Feature> features,
    long virtualThreads,
    List<Deadlock> deadlocks,
    @Nullable String blindSpot,
    List<Group> groups,
    boolean isAllAsleep,
    List<Culprit> culprits,
    List<Layout> schedulers) {

  /** Looks at the whole process now. */
  public static Dump take() {
    Instant time = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    // The queues are measured first, because reading the stack of a queued goroutine makes the JDK
    // queue it again.
    List<Layout> schedulers = layouts();
    Map<Thread, Long> runs = runNanos(schedulers);
    List<Thread> threads = ThreadInspection.allThreads();
    long virtualThreads = ThreadInspection.countVirtualThreads();
    threads.sort(Comparator.comparingLong(Thread::threadId));

    var grouping = new Grouping();
    var stuckWaits = new StuckWaits();
    boolean allAsleep = ThreadInspection.tracksAll();
    for (Thread thread : threads) {
      boolean listed =
          ThreadSample.isGoroutine(thread) || LockSupport.getBlocker(thread) instanceof WaitReason;
      boolean mayWake = allAsleep && isTheProgram(thread);
      ThreadSample seen = listed || mayWake ? ThreadSample.of(thread) : null;
      if (seen != null && listed) {
        Group group = grouping.add(seen);
        group.noteDuration(runs.getOrDefault(thread, 0L));
        stuckWaits.consider(seen, group);
      }
      if (seen != null && mayWake) {
        allAsleep = isAsleep(seen);
      }
    }
    List<Group> groups = grouping.groups();
    var locks = new LockGraph(threads);
    List<Deadlock> deadlocks = Deadlock.findIn(locks);
    locks.findMonitorHolders(virtualThreadsByStack(threads, groups));
    groups.forEach(group -> group.nameLocks(locks));
    stuckWaits.confirm();
    return new Dump(
        time,
        Features.all(),
        virtualThreads,
        deadlocks,
        locks.blindSpot(),
        groups,
        allAsleep && isAllStuck(groups) && isAtRestSince(schedulers),
        Culprits.worstFirst(),
        schedulers);
  }

  /** The goroutines by group, and each virtual thread of another scheduler by itself. */
  private static List<List<Thread>> virtualThreadsByStack(
      List<Thread> threads, List<Group> groups) {
    return Stream.concat(
            groups.stream().filter(group -> !group.key.platform()).map(group -> group.members),
            threads.stream()
                .filter(thread -> thread.isVirtual() && !ThreadSample.isGoroutine(thread))
                .map(List::of))
        .toList();
  }

  /**
   * The processors and workers of each live scheduler. The open ones come first, since a dump that
   * is cut to a page should lose those that are winding down.
   */
  public static List<Layout> layouts() {
    Map<Boolean, List<SchedulerCore>> byClosed =
        Schedulers.live().stream().collect(Collectors.partitioningBy(SchedulerCore::isClosed));
    return Stream.of(false, true)
        .flatMap(closed -> byClosed.getOrDefault(closed, List.of()).stream())
        .map(Inspection::layout)
        .toList();
  }

  /** The goroutine on a worker, if any. */
  public static @Nullable Thread goroutineOn(Layout.WorkerView worker) {
    Runnable task = worker.task();
    return task == null ? null : Tasks.threadOf(task);
  }

  /** What a worker is doing, in a word or two. */
  public static String stateOf(Layout.WorkerView worker) {
    if (worker.task() != null) {
      Thread goroutine = goroutineOn(worker);
      boolean pinned =
          goroutine != null
              && goroutine.getState() != Thread.State.RUNNABLE
              && ThreadInspection.carrierOf(goroutine) == worker.thread();
      if (worker.thread() instanceof Carrier carrier && carrier.isPreempted()) {
        return "preempted";
      }
      return pinned ? "pinned" : ThreadSample.activityOn(worker.thread()).toString();
    }
    return worker.processor() >= 0 ? "searching" : worker.watching() ? "polling" : "idle";
  }

  private static Map<Thread, Long> runNanos(List<Layout> schedulers) {
    var runs = new IdentityHashMap<Thread, Long>();
    for (Layout scheduler : schedulers) {
      for (Layout.WorkerView worker : scheduler.workers()) {
        Thread goroutine = goroutineOn(worker);
        if (goroutine != null) {
          runs.put(goroutine, worker.runNanos());
        }
      }
    }
    return runs;
  }

  /** Whether a thread runs the program's code, and is not one of the JVM's or Heddle's own. */
  private static boolean isTheProgram(Thread thread) {
    ThreadGroup group = thread.getThreadGroup();
    return group != null
        && group.getParent() != null
        && !(thread instanceof RuntimeThread)
        && !thread.getClass().getName().startsWith("jdk.internal.");
  }

  private static boolean isAsleep(ThreadSample seen) {
    if (seen.activity().isActive()) {
      // The launcher's thread has no frames while it waits for the others to end.
      return !seen.thread().isVirtual() && seen.stack().frames().isEmpty();
    }
    return seen.belongsToRuntime() || !(seen.timed() || seen.activity() == Activity.SOCKET);
  }

  private static boolean isAllStuck(List<Group> groups) {
    return groups.stream().anyMatch(group -> group.stuck > 0)
        && groups.stream().allMatch(group -> group.stuck == 0 || group.stuck == group.size());
  }

  /** Whether no goroutine has run since {@code before}, and no timer or socket can start one. */
  private static boolean isAtRestSince(List<Layout> before) {
    List<Layout> after = layouts();
    return dispatches(before) == dispatches(after)
        && after.stream()
            .map(Layout::totals)
            .allMatch(now -> now.timers() == 0 && now.descriptors() == 0);
  }

  private static long dispatches(List<Layout> schedulers) {
    return schedulers.stream().mapToLong(scheduler -> scheduler.totals().dispatches()).sum();
  }

  /** The dump for people, either {@code whole} or cut to about a page. */
  public String toText(boolean whole) {
    return DumpText.of(this, whole);
  }

  /** The whole dump for programs. */
  public String toJson() {
    return DumpJson.of(this);
  }

  long goroutines() {
    return groups.stream().filter(group -> !group.key.platform()).mapToLong(Group::size).sum();
  }

  /** Why a group may never wake, or null if nothing suggests that. */
  @Nullable String suspicion(Group group) {
    Activity activity = group.key.activity();
    if (group.stuck == 0) {
      return null;
    } else if (group.awaitedCount() == 0) {
      return "never wakes: the select has no case";
    } else if (isAllAsleep) {
      return "deadlock: no thread, timer or socket is left to wake it";
    } else if (activity == Activity.CHANNEL_SEND) {
      return "possible leak or deadlock: no timeout, and nobody is receiving";
    } else if (activity == Activity.WAIT_GROUP) {
      return "possible leak or deadlock: no timeout, and the count has not reached zero";
    } else if (group.awaitedCount() < group.size()) {
      return "possible leak, or idle workers: no timeout, and their shared channel is silent";
    }
    return "possible leak or deadlock: no timeout, and nobody is on the other end";
  }
}
