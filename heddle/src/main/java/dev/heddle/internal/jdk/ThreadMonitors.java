package dev.heddle.internal.jdk;

import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The monitors of a thread at one moment. JDK 21 cannot tell them in this way.
 *
 * <p>JDK 25 crashes if, while they are read, a virtual thread mounts or unmounts, or a platform
 * thread ends. So there and on 26 a virtual thread is read only while it is unmounted, and kept so
 * by the flag in its state with which the JDK keeps it so while reading its stack. A platform
 * thread is read under its own monitor, which it needs in order to end.
 *
 * @param awaited the monitor that it is blocked on, if it is
 * @param held those that it owns
 */
public record ThreadMonitors(@Nullable Object awaited, List<Object> held) {
  /** Looks at a virtual thread. Returns null if it has ended, or cannot safely be looked at. */
  public static @Nullable ThreadMonitors ofVirtual(Thread virtual) {
    if (Release.CURRENT.monitorsPin()) {
      return null;
    }
    Object snapshot =
        Release.CURRENT.readsMonitorsInAnyState()
            ? HeldLocks.Snapshots.create(virtual)
            : Suspension.snapshotIfUnmounted(virtual);
    return snapshot == null ? null : Fields.read(snapshot);
  }

  /**
   * Looks at a platform thread that carries no virtual ones, and whose monitor the caller holds.
   * Returns null if it has ended, or cannot safely be looked at.
   */
  public static @Nullable ThreadMonitors ofPlatform(Thread platform) {
    if (!Thread.holdsLock(platform)) {
      throw new IllegalMonitorStateException("the thread could end while it is read");
    }
    Object snapshot = Release.CURRENT.monitorsPin() ? null : HeldLocks.Snapshots.create(platform);
    return snapshot == null ? null : Fields.read(snapshot);
  }

  /** Whether a thread is a carrier of the JDK's own scheduler, which must not be looked at. */
  public static boolean isJdkCarrier(Thread thread) {
    return thread.getClass().getName().equals("jdk.internal.misc.CarrierThread");
  }

  private static final class Suspension {
    private static final int SUSPENDED =
        Internals.intConstant(Internals.type("java.lang.VirtualThread"), "SUSPENDED");

    static {
      HeldLocks.Snapshots.create(Thread.currentThread()); // Links it while nobody is kept waiting.
    }

    static @Nullable Object snapshotIfUnmounted(Thread virtual) {
      int state = (int) Tasks.STATE.getVolatile(virtual);
      Departure departure = Departure.ofState(state);
      StackRoom.requireForNativeCall();
      if (departure == Departure.NONE
          || departure == Departure.ENDED
          || !Tasks.STATE.compareAndSet(virtual, state, state | SUSPENDED)) {
        return null;
      }
      try {
        return HeldLocks.Snapshots.create(virtual);
      } finally {
        Tasks.STATE.setVolatile(virtual, state);
        // A wake-up that met the flag is still owed. Reading the stack has the JDK deliver it.
        var unused = virtual.getStackTrace();
      }
    }
  }

  private static final class Fields {
    private static final Class<?> SNAPSHOT = HeldLocks.Snapshots.SNAPSHOT;
    private static final Class<?> LOCK = Internals.initialise(SNAPSHOT.getName() + "$ThreadLock");
    private static final VarHandle STATUS = Internals.field(SNAPSHOT, "threadStatus");
    private static final VarHandle BLOCKER = Internals.field(SNAPSHOT, "blockerObject");
    private static final VarHandle BLOCKER_KIND = Internals.field(SNAPSHOT, "blockerTypeOrdinal");
    private static final VarHandle LOCK_KIND = Internals.field(LOCK, "typeOrdinal");
    private static final VarHandle LOCK_OBJECT = Internals.field(LOCK, "obj");

    /** JVMTI's bit for a thread that waits to enter a monitor. */
    private static final int BLOCKED = 0x400;

    /** The kind of a blocker that was passed to {@code LockSupport.park}, and so is no monitor. */
    private static final int PARKED_ON = 0;

    /** The kind of a lock that the compiler has not optimised away. */
    private static final int LOCKED = 0;

    static ThreadMonitors read(Object snapshot) {
      Object blocker = (int) BLOCKER_KIND.get(snapshot) == PARKED_ON ? null : BLOCKER.get(snapshot);
      var held = new ArrayList<Object>();
      if ((Object) HeldLocks.Snapshots.LOCKS.get(snapshot) instanceof Object[] locks) {
        for (Object lock : locks) {
          Object monitor = LOCK_OBJECT.get(lock);
          // A thread in Object.wait has let go of the monitor that its frames still list.
          if ((int) LOCK_KIND.get(lock) == LOCKED && monitor != null && monitor != blocker) {
            held.add(monitor);
          }
        }
      }
      return new ThreadMonitors(((int) STATUS.get(snapshot) & BLOCKED) != 0 ? blocker : null, held);
    }
  }
}
