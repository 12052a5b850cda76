package dev.heddle.internal.poll;

import dev.heddle.internal.jdk.Handles;
import dev.heddle.internal.jdk.Unparker;
import dev.heddle.internal.os.Syscall;
import dev.heddle.internal.timer.Timer;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.net.StandardProtocolFamily;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * What the two pollers share: they open sockets, and they are woken only while they wait.
 *
 * <p>States: <i>awake</i>; <i>waiting</i>, inside an {@link #await} that may wait; <i>woken</i>,
 * from {@link #wakeUp} until the end of the present or next such call.
 */
public abstract class SocketPoller extends Poller {
  private static final VarHandle STATE = Handles.field(MethodHandles.lookup(), "state", int.class);
  private static final int AWAKE = 0;
  private static final int WAITING = 1;
  private static final int WOKEN = 2;

  private static final long MILLISECOND = 1_000_000;
  private static final long NAP_NANOS = 50_000;

  private final ObjLongConsumer<Timer> timers;

  /** Set to WOKEN by any thread, and otherwise by the polling one. */
  private volatile int state;

  SocketPoller(ObjLongConsumer<Timer> timers) {
    this.timers = timers;
  }

  /**
   * Opens a poller.
   *
   * @param epoll whether to prefer epoll to the portable back end
   * @param timers starts a timer with a deadline
   */
  public static SocketPoller open(boolean epoll, ObjLongConsumer<Timer> timers) throws IOException {
    SocketPoller poller =
        epoll && Syscall.supportsEpoll() ? new EpollPoller(timers) : new NioPoller(timers);
    poller.preload();
    return poller;
  }

  /** Loads and links what polling needs, which a carrier must never have to wait for. */
  private void preload() {
    Unparker.prepare();
    var slot = new PollSlot();
    slot.prepare();
    slot.commit(() -> {});
    signal(slot, true, slot, true);
    endWait();
    await(MILLISECOND);
    var batch = new EventBatch();
    claim(batch);
    batch.dispatch();
    wakeUp();
    await(1);
  }

  /**
   * Opens a socket, which takes over one of the caller's leases if it succeeds.
   *
   * @throws UnsupportedOperationException if the system lacks the family
   */
  public abstract Socket openSocket(Socket.Kind kind, StandardProtocolFamily family)
      throws IOException;

  /** {@link #await}, except that it need not honour fractions of a millisecond. */
  abstract boolean collect(long timeoutNanos);

  /** Whether {@link #collect} honours them all the same. */
  abstract boolean isPrecise();

  /** Ends the {@link #collect} in progress, or else the next. */
  abstract void endWait();

  final void start(Timer timer, long deadline) {
    timers.accept(timer, deadline);
  }

  /** Takes a further lease, for a caller that has one. */
  final void addLease() {
    if (!tryLease()) {
      throw new AssertionError("a leased poller was shut");
    }
  }

  @Override
  public final boolean await(long timeoutNanos) {
    if (timeoutNanos <= 0) {
      return collect(0);
    }
    try {
      if (!STATE.compareAndSet(this, AWAKE, WAITING)) {
        return collect(0);
      }
      if (timeoutNanos >= MILLISECOND || isPrecise()) {
        return collect(timeoutNanos);
      }
      // Timers stay precise and sockets stay prompt if the last millisecond passes in naps.
      boolean found = collect(0);
      if (!found && state == WAITING) {
        LockSupport.parkNanos(this, Math.min(timeoutNanos, NAP_NANOS));
      }
      return found;
    } finally {
      state = AWAKE;
    }
  }

  /** Passes on one event. Returns the reading slot if that woke somebody. */
  static @Nullable PollSlot signal(
      PollSlot reading, boolean input, PollSlot writing, boolean output) {
    try {
      return input && reading.signal(true) ? reading : null;
    } finally {
      if (output) {
        writing.signal(true);
      }
    }
  }

  @Override
  public final void wakeUp() {
    if (state != WOKEN && (int) STATE.getAndSet(this, WOKEN) == WAITING) {
      endWait();
    }
  }
}
