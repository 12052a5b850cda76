package dev.heddle.internal.diag.dump;

import dev.heddle.internal.jdk.Frames.Sign;
import dev.heddle.internal.poll.Poller;
import dev.heddle.internal.pool.GoroutinePool;
import dev.heddle.internal.sched.observe.WaitReason;
import java.util.Locale;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;
import org.jspecify.annotations.Nullable;

/** What a goroutine is doing, or waits for. */
public enum Activity {
  RUNNING,
  NATIVE_CALL,
  RUNNABLE,
  CHANNEL_RECEIVE,
  CHANNEL_SEND,
  SELECT,
  WAIT_GROUP,
  SOCKET,
  TIMER,
  LOCK,
  JOIN,
  MONITOR_WAIT,
  /** It is parked on a condition, a queue, a latch or a future, or with no blocker at all. */
  PARKED,
  IDLE_IN_POOL;

  private final String words = name().toLowerCase(Locale.ROOT).replace('_', ' ');

  /** The activity of a thread that is not runnable. */
  static Activity ofWait(Thread.State state, @Nullable Object blocker, Stack stack) {
    Activity known = state == Thread.State.BLOCKED ? LOCK : ofBlocker(blocker);
    if (known != PARKED) {
      return known;
    } else if (stack.shows(Sign.SOCKET_WAIT)) {
      return SOCKET;
    } else if (stack.shows(Sign.SLEEP)) {
      return TIMER;
    } else if (stack.shows(Sign.JOIN)) {
      return JOIN;
    }
    return stack.shows(Sign.MONITOR_WAIT) ? MONITOR_WAIT : PARKED;
  }

  /** The activity of a parked thread, as far as the object that it parked on tells. */
  public static Activity ofBlocker(@Nullable Object blocker) {
    if (blocker instanceof WaitReason reason) {
      return switch (reason.kind()) {
        case CHANNEL_RECEIVE -> CHANNEL_RECEIVE;
        case CHANNEL_SEND -> CHANNEL_SEND;
        case SELECT -> SELECT;
        case WAIT_GROUP -> WAIT_GROUP;
        case TIMER -> TIMER;
      };
    }
    Class<?> host = blocker == null ? Object.class : blocker.getClass().getNestHost();
    if (host == GoroutinePool.class) {
      return IDLE_IN_POOL;
    } else if (host == ReentrantLock.class
        || host == ReentrantReadWriteLock.class
        || host == StampedLock.class) {
      return LOCK;
    }
    return isSocket(blocker) ? SOCKET : PARKED;
  }

  /** Whether a park blocker is one of the netpoller's. */
  public static boolean isSocket(@Nullable Object blocker) {
    return blocker != null
        && blocker.getClass().getPackageName().equals(Poller.class.getPackageName());
  }

  /** Whether it holds a worker, or wants one. */
  boolean isActive() {
    return this == RUNNING || this == NATIVE_CALL || this == RUNNABLE;
  }

  @Override
  public String toString() {
    return words;
  }
}
