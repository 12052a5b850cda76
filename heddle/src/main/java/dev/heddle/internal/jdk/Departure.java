package dev.heddle.internal.jdk;

import java.util.Objects;

/** Why a virtual thread is not mounted, as its private state tells. */
public enum Departure {
  ENDED("TERMINATED"),
  YIELDED("YIELDED"),
  PARKED("PARKED", "UNPARKED"),
  PARKED_WITH_TIMEOUT("TIMED_PARKED"),
  MONITOR_ENTRY(withMonitors("BLOCKED", "UNBLOCKED")),
  MONITOR_WAIT(withMonitors("WAIT", "TIMED_WAIT")),
  /** It is mounted, is on its way on or off a carrier, or has never run. */
  NONE;

  private static final Departure[] ALL = values();

  static {
    var unused =
        of(
            Objects.requireNonNull(
                Tasks.threadOf(
                    Tasks.SAMPLE))); // Links the read, which a worker must not have to do.
  }

  @SuppressWarnings("ImmutableEnumChecker") // It is never changed or handed out.
  private final int[] states;

  Departure(String... stateNames) {
    states = new int[stateNames.length];
    for (int index = 0; index < states.length; index++) {
      states[index] =
          Internals.intConstant(Internals.type("java.lang.VirtualThread"), stateNames[index]);
    }
  }

  /** Where monitors pin, a thread never unmounts for one, and the JDK has no such states. */
  private static String[] withMonitors(String... stateNames) {
    return Release.CURRENT.monitorsPin() ? new String[0] : stateNames;
  }

  /** Reads a virtual thread's state. Unlike {@link Thread#getState}, it takes no lock. */
  public static Departure of(Thread virtual) {
    return ofState((int) Tasks.STATE.getVolatile(virtual));
  }

  static Departure ofState(int state) {
    for (Departure departure : ALL) {
      for (int candidate : departure.states) {
        if (candidate == state) {
          return departure;
        }
      }
    }
    return NONE;
  }
}
