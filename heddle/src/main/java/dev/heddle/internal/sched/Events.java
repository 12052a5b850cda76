package dev.heddle.internal.sched;

import dev.heddle.internal.sched.EventSink.Mark;
import org.jspecify.annotations.Nullable;

/** The way from the scheduler to the {@link EventSink}. Without one, an event is a single read. */
public final class Events {
  /** Written by whoever starts or stops a trace. */
  private static volatile @Nullable EventSink sink;

  private Events() {}

  /** Sends events to {@code receiver} from now on, beginning with each worker's present task. */
  public static void connect(EventSink receiver) {
    sink = receiver;
    for (SchedulerCore core : Schedulers.live()) {
      for (Worker worker : core.workforce.workers()) {
        receiver.switched(worker);
      }
    }
  }

  /** Sends no more events, apart from those under way. */
  public static void disconnect() {
    sink = null;
  }

  static void switched(Worker worker) {
    EventSink receiver = sink;
    if (receiver != null) {
      receiver.switched(worker);
    }
  }

  /** Marks the track of {@code thread}, if that is a worker. */
  static void mark(Thread thread, Mark mark) {
    EventSink receiver = sink;
    if (receiver != null && thread instanceof Worker worker) {
      receiver.marked(worker, mark);
    }
  }
}
