package dev.heddle.internal.sched;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;

/** The schedulers of this process. Each one's sysmon threads add and remove it. */
public final class Schedulers {
  /** A scheduler is here once for each of its sysmon threads, so until it is closed and drained. */
  private static final Queue<SchedulerCore> LIVE = new ConcurrentLinkedQueue<>();

  private Schedulers() {}

  /** The schedulers that are open or still have a worker, oldest first. */
  public static List<SchedulerCore> live() {
    return List.copyOf(new LinkedHashSet<>(LIVE));
  }

  /** Whether a virtual thread with this scheduler is a goroutine. */
  public static boolean isHeddle(Executor scheduler) {
    return scheduler instanceof ForkJoinFacade;
  }

  static void enter(SchedulerCore core) {
    LIVE.add(core);
  }

  static void leave(SchedulerCore core) {
    LIVE.remove(core);
  }
}
