package dev.heddle.internal.sched.observe;

import dev.heddle.internal.sched.observe.EventSink.Mark;
import org.jspecify.annotations.Nullable;

/** The way from the scheduler to the {@link EventSink}. Without one, an event is a single read. */
public final class Events {
  /** Written by whoever starts or stops a trace. */
  private static volatile @Nullable EventSink sink;

  private Events() {}

  /** Sends events to {@code receiver} from now on. */
  public static void connect(EventSink receiver) {
    sink = receiver;
  }

  /** Sends no more events, apart from those under way. */
  public static void disconnect() {
    sink = null;
  }

  /** Passes on {@link EventSink#switched}. */
  public static void switched(Carrier worker) {
    EventSink receiver = sink;
    if (receiver != null) {
      receiver.switched(worker);
    }
  }

  /** Passes on {@link EventSink#causeOf}, and returns null if there is no sink. */
  static @Nullable Object causeOf(Runnable task) {
    EventSink receiver = sink;
    return receiver == null ? null : receiver.causeOf(task);
  }

  /** Passes on {@link EventSink#caused}, if there is a cause. */
  public static void caused(Carrier worker, @Nullable Object cause) {
    EventSink receiver = sink;
    if (receiver != null && cause != null) {
      receiver.caused(worker, cause);
    }
  }

  /** Marks the track of {@code thread}, if that is a worker. */
  public static void mark(Thread thread, Mark mark) {
    EventSink receiver = sink;
    if (receiver != null && thread instanceof Carrier worker) {
      receiver.marked(worker, mark);
    }
  }
}
