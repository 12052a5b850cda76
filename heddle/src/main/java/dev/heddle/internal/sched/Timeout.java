package dev.heddle.internal.sched;

import dev.heddle.internal.timer.Clock;
import dev.heddle.internal.timer.Timer;
import java.util.concurrent.Delayed;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;

/** The timer behind one timed wait of a virtual thread. The JDK only ever cancels it. */
final class Timeout extends Timer implements ScheduledFuture<Object> {
  private final Runnable wake;
  private final long deadline;

  Timeout(Runnable wake, long deadline) {
    this.wake = wake;
    this.deadline = deadline;
  }

  @Override
  protected void fire() {
    wake.run();
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    return cancel();
  }

  @Override
  public boolean isDone() {
    return !isPending();
  }

  @Override
  public long getDelay(TimeUnit unit) {
    return unit.convert(deadline - Clock.now(), TimeUnit.NANOSECONDS);
  }

  @Override
  public int compareTo(Delayed other) {
    return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
  }

  @Override
  public boolean isCancelled() {
    throw noOutcome();
  }

  @Override
  public Object get() {
    throw noOutcome();
  }

  @Override
  public Object get(long timeout, TimeUnit unit) {
    throw noOutcome();
  }

  private static UnsupportedOperationException noOutcome() {
    return new UnsupportedOperationException("the timeout of a virtual thread keeps no outcome");
  }
}
