package dev.heddle.internal.poll;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.SpinLock;
import dev.heddle.internal.jdk.Unparker;
import dev.heddle.internal.os.Errno;
import dev.heddle.internal.os.Syscall;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Waits on, reads and writes descriptors that the JDK owns. The JDK's locks give each direction one
 * waiter at most, and keep a descriptor's number while it has one.
 */
public final class JdkDescriptors {
  /** Where a descriptor that waits for the first time gets its poller. */
  @FunctionalInterface
  public interface Leaser {
    /** An epoll poller, with one lease taken. */
    Poller lease() throws IOException;
  }

  private final Leaser leaser;

  public JdkDescriptors(Leaser leaser) {
    this.leaser = leaser;
  }

  /**
   * Parks the caller, whose system call has just found {@code descriptor} not ready, until it may
   * be. It also returns on {@link #wake}, on an interrupt, whose flag it leaves, and spuriously.
   *
   * @param nanos the longest wait, or zero or less for no limit
   * @param isOpen asked once the wait is published; whoever makes it false calls {@link #wake} next
   */
  public void await(int descriptor, boolean write, long nanos, BooleanSupplier isOpen)
      throws IOException {
    Registration registration =
        DescriptorTable.get(descriptor) instanceof Registration known
            ? known
            : register(descriptor);
    PollSlot slot = registration.slot(write);
    SkippedRead skipped = !write && registration.drained && nanos <= 0 ? new SkippedRead() : null;
    if (!write) {
      registration.drained = false; // The wait consumes readiness, so a real read must follow.
    }
    if (!slot.prepare()) {
      return;
    }
    try {
      Errno.check(registration.watch());
      Runnable waiter = skipped != null ? skipped : Thread.currentThread();
      if (isOpen.getAsBoolean() && !registration.ended && slot.commit(waiter)) {
        if (skipped != null) {
          skipped.park(registration);
        } else if (nanos > 0) {
          LockSupport.parkNanos(registration, nanos);
        } else {
          LockSupport.park(registration);
        }
      }
    } finally {
      slot.finish();
    }
  }

  /** Whether the descriptor has waited here, and so does not block. */
  public static boolean isRegistered(int descriptor) {
    return DescriptorTable.get(descriptor) instanceof Registration;
  }

  /**
   * Reads a registered stream straight into the heap, for a caller that will {@link #await} with no
   * timeout if there is nothing. After a short read it makes no system call to learn that: whatever
   * came since has left or will leave a signal. A reader with a park permit is not spared the call,
   * since a wait would use that up. Returns a count, or minus {@code errno} for {@code EAGAIN} and
   * {@code ECONNRESET}.
   */
  public static int receive(int descriptor, byte[] bytes, int offset, int length)
      throws IOException {
    var registration = (Registration) Objects.requireNonNull(DescriptorTable.get(descriptor));
    Thread reader = Thread.currentThread();
    if (registration.drained
        && !registration.sawMoreThanData
        && reader.isVirtual()
        && !reader.isInterrupted()
        && !JdkThreads.hasPermit(reader)) {
      return Errno.EAGAIN;
    }
    int result = Syscall.RECVFROM.transfer(descriptor, bytes, offset, length, 0);
    registration.drained = result > 0 && result < length;
    return result == Errno.EAGAIN || result == Errno.ECONNRESET ? result : Errno.check(result);
  }

  /** Writes to a registered stream straight from the heap. Returns a count, or {@code EAGAIN}. */
  public static int send(int descriptor, byte[] bytes, int offset, int length) throws IOException {
    int result =
        Syscall.SENDTO.transfer(descriptor, bytes, offset, length, EpollSocket.MSG_NOSIGNAL);
    return result == Errno.EAGAIN ? result : Errno.check(result);
  }

  /** Ends the wait in one direction, if there is one. */
  public static void wake(int descriptor, boolean write) {
    if (DescriptorTable.get(descriptor) instanceof Registration registration) {
      registration.slot(write).signal(false);
    }
  }

  /** Precedes the closing or replacing of any descriptor. An unknown one costs two reads. */
  public static void forget(int descriptor) {
    if (DescriptorTable.get(descriptor) instanceof Registration registration) {
      registration.end();
    }
  }

  private Registration register(int descriptor) throws IOException {
    var fresh = new Registration((EpollPoller) leaser.lease(), descriptor);
    while (!DescriptorTable.replace(descriptor, null, fresh)) {
      DescriptorTable.Entry other = DescriptorTable.get(descriptor);
      if (other instanceof Registration fromOtherDirection) {
        fresh.poller.release();
        return fromOtherDirection;
      }
      DescriptorTable.replace(descriptor, other, null);
    }
    int result = fresh.watch();
    if (result < 0) {
      fresh.end();
      throw Errno.failure(result);
    }
    return fresh;
  }

  /**
   * The wait that follows a read which {@link #receive} skipped. The data may have been there all
   * along, and then the JDK would not have parked, so this wait must cost the reader no permit that
   * the program gives it. The poller wakes the reader without using a permit up. A wait that ends
   * in any other way leaves one behind, which at worst makes a later park return early.
   */
  private static final class SkippedRead implements Runnable {
    private final Thread reader = Thread.currentThread();

    /**
     * Written by whoever signals the slot. If the reader sees it set and the signaller then clears
     * it, the signaller's unpark is still to come, and leaves the permit instead.
     */
    private volatile boolean keptPermit;

    void park(Object blocker) {
      LockSupport.park(blocker);
      if (!keptPermit) {
        LockSupport.unpark(reader);
      }
    }

    /** Wakes the reader. */
    @Override
    public void run() {
      keptPermit = true;
      if (!Unparker.resumeKeepingPermit(reader)) {
        keptPermit = false;
        LockSupport.unpark(reader);
      }
    }
  }

  /**
   * One descriptor's slots and lease. It is <i>watched</i> by epoll from a wait until events keep
   * coming that nobody takes, as when a platform thread has become its reader, and at last
   * <i>ended</i>. The lock orders joining epoll and leaving it.
   *
   * <p>A waiter announces itself in its slot and then reads {@link #watched}. The polling thread
   * clears that and then reads the slots, so no waiter is left unwatched.
   */
  private static final class Registration extends SpinLock implements DescriptorTable.Entry {
    private static final int MOST_IDLE_EVENTS = 8;

    final EpollPoller poller;
    private final int descriptor;
    private final PollSlot reading = new PollSlot();
    private final PollSlot writing = new PollSlot();

    /** Set under the lock, before the slots are signalled. */
    volatile boolean ended;

    /** Whether a read was short, with no wait since. Guarded by the JDK's lock on reading. */
    boolean drained;

    /** Set for good by a thread that has polled, before it signals. */
    volatile boolean sawMoreThanData;

    /** Written under the lock. */
    private volatile boolean watched;

    /** How many events in a row were of no use to anybody: a hint that pollers write. */
    private int idleEvents;

    Registration(EpollPoller poller, int descriptor) {
      this.poller = poller;
      this.descriptor = descriptor;
    }

    PollSlot slot(boolean write) {
      return write ? writing : reading;
    }

    /** Joins epoll if need be, which reports the present state. Returns 0 or an error. */
    int watch() {
      if (watched) {
        return 0;
      }
      lock();
      try {
        int result = ended || watched ? 0 : poller.epoll.add(descriptor);
        watched = result == 0;
        return result;
      } finally {
        locked = false;
      }
    }

    private void unwatch() {
      lock();
      try {
        boolean wasWatched = watched;
        watched = false;
        if (ended || reading.isAwaited() || writing.isAwaited()) {
          watched = wasWatched;
        } else {
          poller.epoll.remove(descriptor);
        }
      } finally {
        locked = false;
      }
    }

    void end() {
      lock();
      try {
        if (ended) {
          return;
        }
        poller.epoll.remove(descriptor);
        DescriptorTable.replace(descriptor, this, null);
        ended = true;
      } finally {
        locked = false;
      }
      poller.release();
      reading.signal(false);
      writing.signal(false);
    }

    @Override
    public @Nullable PollSlot onEvent(int flags) {
      if ((flags & EpollSocket.UNUSUAL) != 0) {
        sawMoreThanData = true;
      }
      boolean idle = reading.isReady() && !writing.isAwaited();
      PollSlot woken = EpollPoller.signal(flags, reading, writing);
      idleEvents = idle ? idleEvents + 1 : 0;
      if (idleEvents >= MOST_IDLE_EVENTS) {
        idleEvents = 0;
        unwatch();
      }
      return woken;
    }

    @Override
    public String toString() {
      return "socket descriptor " + descriptor;
    }
  }
}
