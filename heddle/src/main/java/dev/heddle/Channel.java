package dev.heddle;

import dev.heddle.internal.jdk.Handles;
import dev.heddle.internal.jdk.Unparker;
import dev.heddle.internal.sched.observe.WaitReason;
import dev.heddle.internal.timer.Clock;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * The one mechanism beneath channels, contexts, timers and wait groups (Go's hchan). It is
 * <i>open</i>, then <i>closed</i> for good. All but {@link #send} and {@link #receive} may be
 * called on a carrier, that is, by a worker between two goroutines or by sysmon.
 *
 * <p>Invariants while open, under the lock: a live receiver waits only while the buffer is empty, a
 * live sender only while it is full, and both at once only if they belong to one select. A waiter
 * is <i>live</i> until its {@link Wait} is settled; whoever meets a dead one drops it.
 *
 * <p>Whoever settles a wait has already made its transfer, so no newcomer can take the value first,
 * and unparks the thread after unlocking. Unlike Go's, no operation holds two channels' locks: see
 * {@link Select}.
 */
class Channel extends ChannelBuffer {
  /** Stands for a value that was not there in time. */
  static final Object NOTHING = new Object();

  private static final VarHandle EPOCHS =
      Handles.field(MethodHandles.lookup(), "epochs", long.class);

  // Guarded by the lock. Each queue is a ring, known by its oldest waiter.
  private @Nullable Waiter senders;
  private @Nullable Waiter receivers;
  private boolean closed;

  /**
   * Two counters, the high one for sending and the low one for receiving: see {@link #epoch}.
   * Written by {@link #updateEpochs} alone, plainly: the unlock that follows is the fence.
   */
  private long epochs;

  static {
    Unparker.prepare();
  }

  Channel(int capacity) {
    super(capacity);
    if (capacity > 0) {
      epochs = 1L << 32;
    }
  }

  /**
   * How often one direction has changed between ready and not. While it is even, that operation
   * would have to wait. While it is odd, the operation can proceed unless the waiters that it would
   * meet are all dead.
   */
  int epoch(boolean sending) {
    long both = (long) EPOCHS.getVolatile(this);
    return (int) (sending ? both >>> 32 : both);
  }

  static boolean isReady(int epoch) {
    return (epoch & 1) != 0;
  }

  /**
   * Brings the epochs up to date. Every change that may affect them ends with this, under the lock.
   */
  final void updateEpochs() {
    long before = epochs;
    int receiving = (int) before;
    int sending = (int) (before >>> 32);
    receiving += (receiving ^ (count > 0 || senders != null || closed ? 1 : 0)) & 1;
    sending += (sending ^ (count < capacity || receivers != null || closed ? 1 : 0)) & 1;
    long after = (long) sending << 32 | (receiving & 0xffff_ffffL);
    if (after != before) {
      epochs = after;
    }
  }

  /** Sends within {@code nanos}, or returns false. */
  final boolean send(Object value, long nanos) throws InterruptedException {
    Object result = put(value, nanos > 0, prepareCaller(true, nanos));
    if (result != null) {
      result = awaitIfQueued(result, nanos);
    }
    if (result != null && result != NOTHING) {
      throw new ChanClosedException();
    }
    return result == null;
  }

  /** As {@link #poll}, waiting up to {@code nanos}. */
  @Nullable Object receive(long nanos) throws InterruptedException {
    return awaitIfQueued(take(nanos > 0, prepareCaller(false, nanos)), nanos);
  }

  /** Sends without waiting, or returns false. */
  final boolean offer(Object value) {
    Object result = isReady(epoch(true)) ? put(value, false, null) : NOTHING;
    if (result == value) {
      throw new ChanClosedException();
    }
    return result == null;
  }

  /** Receives without waiting: a value, null if the channel is drained, or {@link #NOTHING}. */
  final @Nullable Object poll() {
    return isReady(epoch(false)) ? take(false, null) : NOTHING;
  }

  /**
   * Begins an interruptible operation. Returns a virtual caller, whose flag is to be read once the
   * lock is taken: on aarch64 an earlier read stalls behind the last unlock, which adds a third to
   * a buffered operation. A platform thread is checked here, as its {@code isInterrupted} may be
   * user code.
   */
  private @Nullable Thread prepareCaller(boolean sending, long nanos) throws InterruptedException {
    Thread caller = Thread.currentThread();
    if (caller.isVirtual()) {
      return caller;
    }
    if (nanos > 0 && canStream() && !isReady(epoch(sending))) {
      backOff(); // A queued platform thread would cost its partner an unpark for each value.
    }
    Wait.throwIfInterrupted();
    return null;
  }

  /**
   * Passes on what {@link #put} or {@link #take} returned, or if that is a queued waiter, waits and
   * returns its item. It returns {@link #NOTHING} on a timeout, and throws on an interrupt.
   */
  final @Nullable Object awaitIfQueued(@Nullable Object result, long nanos)
      throws InterruptedException {
    if (result instanceof Waiter waiter) {
      if (waiter.park(nanos == Clock.NEVER ? nanos : Clock.after(nanos)) != Wait.ABANDONED) {
        return waiter.item;
      }
      withdraw(waiter);
      result = NOTHING;
    }
    if (result == NOTHING) {
      Wait.throwIfInterrupted();
    }
    return result;
  }

  /**
   * Returns null if {@code value} was sent, the value itself if the channel is closed, a queued
   * waiter if {@code mayWait}, or {@link #NOTHING}, as it does when {@code caller} is interrupted.
   */
  private @Nullable Object put(Object value, boolean mayWait, @Nullable Thread caller) {
    Object result = null;
    Thread receiver;
    lock();
    try {
      if (caller != null && caller.isInterrupted()) {
        return NOTHING;
      }
      if (closed) {
        return value;
      }
      if (count > 0 && count < capacity - 1) {
        reserve();
        push(value);
        return null; // No live waiter can be queued, and no epoch changes.
      }
      receiver = giveToReceiver(value);
      if (receiver == null && !tryBuffer(value)) {
        result = mayWait ? enqueue(new Waiter(this, value)) : NOTHING;
      }
      updateEpochs();
    } finally {
      locked = false;
    }
    Unparker.unpark(receiver);
    return result;
  }

  /**
   * Returns a value, null if the channel is drained, a queued waiter if {@code mayWait}, or {@link
   * #NOTHING}, as it does when {@code caller} is interrupted.
   */
  private @Nullable Object take(boolean mayWait, @Nullable Thread caller) {
    Object value = null;
    Thread woken = null;
    lock();
    try {
      if (caller != null && caller.isInterrupted()) {
        return NOTHING;
      }
      if (count > 1 && count < capacity) {
        return pop(); // No live waiter can be queued, and no epoch changes.
      }
      for (Waiter sender; woken == null && (sender = senders) != null && !closed; ) {
        if (capacity > 0) {
          reserve();
        }
        senders = sender.leave(sender);
        Object offered = sender.item;
        sender.item = null;
        if (offered != null && sender.claim()) {
          woken = sender.thread;
          if (capacity > 0) {
            push(offered);
          } else {
            value = offered;
          }
        }
      }
      if (count > 0) {
        value = pop();
      } else if (value == null && !closed) {
        value = mayWait ? enqueue(new Waiter(this, null)) : NOTHING;
      }
      updateEpochs();
    } finally {
      locked = false;
    }
    Unparker.unpark(woken);
    return value;
  }

  private Waiter enqueue(Waiter waiter) {
    if (waiter.sending) {
      senders = waiter.join(senders);
    } else {
      receivers = waiter.join(receivers);
    }
    return waiter;
  }

  /**
   * Gives {@code value} to the oldest live receiver and returns its thread. The caller holds the
   * lock.
   */
  final @Nullable Thread giveToReceiver(@Nullable Object value) {
    for (Waiter receiver; (receiver = receivers) != null; ) {
      receivers = receiver.leave(receiver);
      receiver.item = value;
      if (receiver.claim()) {
        return receiver.thread;
      }
    }
    return null;
  }

  /** Buffers {@code value} if there is room. The caller holds the lock. */
  final boolean tryBuffer(Object value) {
    if (count == capacity) {
      return false;
    }
    reserve();
    push(value);
    return true;
  }

  /** Queues {@code waiter}, or returns false because its operation can proceed after all. */
  boolean tryEnqueue(Waiter waiter) {
    lock();
    try {
      boolean buffers = waiter.sending ? count < capacity : count > 0;
      if (closed || buffers || waiter.hasPartnerIn(waiter.sending ? receivers : senders)) {
        return false;
      }
      enqueue(waiter);
      updateEpochs();
      return true;
    } finally {
      locked = false;
    }
  }

  /** Removes a dead waiter if it is still queued. Afterwards no other thread touches it. */
  void withdraw(Waiter waiter) {
    lock();
    try {
      if (waiter.isQueued()) {
        if (waiter.sending) {
          senders = waiter.leave(senders);
        } else {
          receivers = waiter.leave(receivers);
        }
        updateEpochs();
      }
    } finally {
      locked = false;
    }
  }

  /** Closes the channel and ends every wait, taking the lock anew for each. */
  final void close() {
    while (true) {
      Thread woken;
      lock();
      try {
        closed = true;
        updateEpochs();
        woken = giveToReceiver(null);
        for (Waiter sender; woken == null && (sender = senders) != null; ) {
          senders = sender.leave(sender);
          woken = sender.claim() ? sender.thread : null;
        }
      } finally {
        locked = false;
      }
      if (woken == null) {
        return;
      }
      Unparker.unpark(woken);
    }
  }

  final boolean isClosed() {
    lock();
    try {
      return closed;
    } finally {
      locked = false;
    }
  }

  final int size() {
    lock();
    try {
      return count;
    } finally {
      locked = false;
    }
  }

  /** Whether any receiver is queued. The caller holds the lock. */
  final boolean hasReceivers() {
    return receivers != null;
  }

  /** What a dump says that a receiver on this channel is waiting for. */
  WaitReason.Kind receiveKind() {
    return WaitReason.Kind.CHANNEL_RECEIVE;
  }

  /** Whether time alone will make receiving ready. */
  boolean isTimed() {
    return false;
  }

  /** The simple name of the public type that this channel serves. */
  String role() {
    return "Chan";
  }

  @Override
  public final String toString() {
    return role() + "@" + Integer.toHexString(System.identityHashCode(this));
  }
}
