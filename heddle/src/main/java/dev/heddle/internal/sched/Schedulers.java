package dev.heddle.internal.sched;

import dev.heddle.internal.sched.observe.Carrier;
import dev.heddle.internal.sched.observe.EventSink;
import dev.heddle.internal.sched.observe.Events;
import java.util.ArrayList;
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

  /** Sends events to {@code receiver} from now on, beginning with each worker's present task. */
  public static void connect(EventSink receiver) {
    Events.connect(receiver);
    for (Carrier worker : workers()) {
      receiver.switched(worker);
    }
  }

  /** The workers of every scheduler. */
  public static List<Carrier> workers() {
    var workers = new ArrayList<Carrier>();
    for (SchedulerCore core : live()) {
      workers.addAll(core.workers.all());
    }
    return workers;
  }

  /** Whether a virtual thread with this scheduler is a goroutine. */
  public static boolean isHeddle(Executor scheduler) {
    return scheduler instanceof ForkJoinFacade;
  }

  /** Whether this is the sysmon thread of a scheduler. */
  public static boolean isSysmon(Object thread) {
    return thread instanceof Sysmon.Host;
  }

  static void enter(SchedulerCore core) {
    LIVE.add(core);
  }

  static void leave(SchedulerCore core) {
    LIVE.remove(core);
  }
}
