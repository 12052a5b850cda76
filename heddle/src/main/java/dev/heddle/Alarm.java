package dev.heddle;

import dev.heddle.internal.sched.Timers;
import dev.heddle.internal.timer.Clock;
import dev.heddle.internal.timer.Timer;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A channel that delivers, once and never early, the time at which it went off, as Go's Timer does.
 * It is never closed. One that is dropped without {@link #stop} is simply collected.
 */
public final class Alarm extends ChannelReceiver<Instant> implements Receiver<Instant> {
  /** The channel of every alarm that has a task. Nothing is ever sent on it. */
  private static final Channel SILENT = new TimerChannel("Alarm");

  private final @Nullable TaskTimer task;

  private Alarm(Duration delay, @Nullable TaskTimer task) {
    super(task == null ? new TimerChannel("Alarm") : SILENT);
    this.task = task;
    reset(delay);
  }

  /** An alarm that goes off after {@code delay}. */
  public static Alarm after(Duration delay) {
    return new Alarm(delay, null);
  }

  /**
   * An alarm that delivers nothing, and runs {@code task} in a new goroutine when it goes off, as
   * Go's AfterFunc does. With no JVM flag the task gets an ordinary virtual thread.
   */
  public static Alarm after(Duration delay, Task task) {
    return new Alarm(delay, new TaskTimer(Go.asRunnable(task)));
  }

  /**
   * Stops the alarm, after which nothing can be received from it. Returns false if its time had
   * already been received, its task started, or it was stopped. It does not wait for the task.
   */
  public boolean stop() {
    return task != null ? task.stop() : ((TimerChannel) channel).stop();
  }

  /** As {@link #stop}, and sets the alarm to go off after {@code delay}, in one step. */
  public boolean reset(Duration delay) {
    long nanos = Wait.nanos(delay);
    return task != null ? task.start(nanos) : ((TimerChannel) channel).start(nanos, 0);
  }

  /**
   * The timer of an alarm that has a task. Its monitor keeps a stop out of the middle of a reset.
   * Firing does not take the monitor.
   */
  private static final class TaskTimer extends Timer {
    static {
      Callbacks.preload();
    }

    private final Runnable body;

    TaskTimer(Runnable body) {
      this.body = body;
    }

    synchronized boolean start(long nanos) {
      boolean pending = cancel();
      Timers.start(this, Clock.after(nanos));
      return pending;
    }

    synchronized boolean stop() {
      return cancel();
    }

    @Override
    protected void fire() {
      Callbacks.start(body);
    }
  }
}
