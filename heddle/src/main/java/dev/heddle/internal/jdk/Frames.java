package dev.heddle.internal.jdk;

import java.util.Set;

/** Tells whose code a stack frame is in. */
public final class Frames {
  private static final Set<String> API_PACKAGES =
      Set.of("dev.heddle", "dev.heddle.net", "dev.heddle.diag");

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
