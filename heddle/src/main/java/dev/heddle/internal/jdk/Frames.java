package dev.heddle.internal.jdk;

import java.util.Set;

/** Tells whose code a stack frame is in. */
public final class Frames {
  private static final Set<String> API_PACKAGES =
      Set.of("dev.heddle", "dev.heddle.net", "dev.heddle.diag");

  /** What the JDK's code on a stack can show that its thread is doing. */
  public enum Sign {
    SOCKET_WAIT("sun.nio.ch.Poller", "poll", "pollSelector"),
    SLEEP("java.lang.Thread", "sleep"),
    JOIN("java.lang.Thread", "join"),
    MONITOR_WAIT("java.lang.Object", "wait"),
    /** It is one of the virtual threads with which the JDK polls its sockets. */
    POLLING("sun.nio.ch.Poller", "subPollerLoop");

    private final String type;

    @SuppressWarnings("ImmutableEnumChecker") // Set.of makes an immutable one.
    private final Set<String> methods;

    Sign(String type, String... methods) {
      this.type = type;
      this.methods = Set.of(methods);
    }

    /** Whether the frame shows it. */
    public boolean isIn(StackTraceElement frame) {
      return frame.getClassName().equals(type) && methods.contains(frame.getMethodName());
    }
  }

  private Frames() {}

  /** Whether the frame is in one of Heddle's public packages. */
  public static boolean isApi(StackTraceElement frame) {
    String type = frame.getClassName();
    return API_PACKAGES.contains(type.substring(0, Math.max(type.lastIndexOf('.'), 0)));
  }

  /** Whether the frame is in any part of Heddle. */
  public static boolean isHeddles(StackTraceElement frame) {
    return frame.getClassName().startsWith("dev.heddle.internal.")
        || frame.getClassName().equals(Bridge.NAME)
        || isApi(frame);
  }

  /** Whether a thread with this stack is loading or initialising a class, under the JVM's locks. */
  public static boolean loadsAClass(StackTraceElement[] stack) {
    for (StackTraceElement frame : stack) {
      String method = frame.getMethodName();
      if (method.equals("<clinit>") || method.equals("loadClass") || method.equals("defineClass")) {
        return true;
      }
    }
    return false;
  }
}
